"""Fuzzes the readers and the compiler. docs/fuzzing.md gives the command."""
