"""The TFLite and Circle formats as data."""
