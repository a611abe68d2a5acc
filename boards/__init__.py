"""Board files, the C layer of each chip family, and the harness firmware."""
