"""Learning from labelled groups of posts."""
