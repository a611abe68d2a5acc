"""What the kernels for mixed layers share. layers.py says which those are."""
