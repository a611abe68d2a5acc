"""The layers of neural networks: convolutions, matrix products, pools, normalisation and reductions."""
