"""The operators of camera front ends and detection heads, which no model file has."""
