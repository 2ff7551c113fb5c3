"""From a run's updates to signed webhook messages: rules, stories, and a durable outbox."""
