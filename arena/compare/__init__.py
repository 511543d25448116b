"""What differs between two runs, and between a run and what was expected of it."""
