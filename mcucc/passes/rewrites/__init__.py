"""The optional passes, which make a model faster or smaller and change no result."""
