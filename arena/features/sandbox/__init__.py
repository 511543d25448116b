"""Where tools run, and what the model's code can reach."""
