"""Options, budgets and the order of the stages. It builds a model and runs it."""
