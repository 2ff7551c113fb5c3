"""What a user runs: the command line, the Flink job and the tools around it."""
