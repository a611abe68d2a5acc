"""Terminal, JSON and HTML views of a compiled model."""
