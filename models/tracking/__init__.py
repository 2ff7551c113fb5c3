"""From candidates to clusters, and from clusters to events with a stable id."""
