"""How good a model is on a user's data: against its labels, and against another model."""
