"""What an operator declares, and the checks and helpers that all families share."""
