"""A run's events as tables, counts and a report."""
