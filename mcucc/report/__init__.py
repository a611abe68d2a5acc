"""What `mcucc inspect` knows about a model, as one value, and its terminal, JSON and HTML views."""
