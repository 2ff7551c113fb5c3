# Flink options of the photo job, on top of those of the job for the text.

# A checkpoint waits for the links in flight and for a batch of photos, which on a CPU can take minutes.
execution.checkpointing.timeout: 1 h
# A bundle ends only when its slowest link has answered, so short ones would fetch one event at a time.
python.fn-execution.bundle.time: 500
