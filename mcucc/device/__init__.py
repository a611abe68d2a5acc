"""The serial protocol, its transports, and flashers."""
