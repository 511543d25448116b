"""One task, split over several roles."""
