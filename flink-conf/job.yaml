# Flink options that every Quadwatch job needs, wherever it runs. They travel with the job.

# Python timers fire out of order in BATCH mode.
execution.runtime-mode: STREAMING
execution.checkpointing.mode: EXACTLY_ONCE
execution.checkpointing.storage: filesystem

# Refuse a graph in which any operator lacks a stable uid.
pipeline.auto-generate-uids: false
# Fixed, since a savepoint can be resumed only with the same number of key groups.
pipeline.max-parallelism: 128
# No operator keeps a record, and without this every batch is copied at each step of a chain.
pipeline.object-reuse: true

table.local-time-zone: UTC
# A first phase would only gather each batch twice.
table.optimizer.agg-phase-strategy: ONE_PHASE

# A Python operator holds back the watermark until its bundle ends, and nothing else slows its input.
# Short bundles are what keeps only a few batches in memory.
python.fn-execution.bundle.time: 50
pipeline.auto-watermark-interval: 50 ms
# Entries, two for each key: a worldwide stream has thousands of tiles.
python.state.cache-size: 20000
