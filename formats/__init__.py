"""Reading posts and writing events."""
