"""What the kernels of all instruction sets share: layers as plain numbers, their arithmetic and its bounds."""
