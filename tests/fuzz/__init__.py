"""Fuzzes the readers and the compiler. docs/internals/fuzzing.md gives the command."""
