"""Plans trials, runs them, and keeps them in a run folder."""
