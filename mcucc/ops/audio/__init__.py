"""The operators that only an audio front end and its detector use."""
