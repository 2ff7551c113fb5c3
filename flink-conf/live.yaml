# Flink options of a job that reads Kafka, on top of job.yaml. They travel with the job.

state.backend.type: rocksdb
# A key's state is megabytes long and is replaced every minute, so compressing it took most of the JVM's time.
state.backend.rocksdb.compression.per.level: NO_COMPRESSION
execution.checkpointing.incremental: true
# A job that is cancelled or has failed can be resumed from its last checkpoint.
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
execution.checkpointing.num-retained: 3

# Restart for ever: an outage of the broker or of a machine ends, and the job should then go on unaided.
restart-strategy.type: exponential-delay
restart-strategy.exponential-delay.initial-backoff: 1 s
restart-strategy.exponential-delay.max-backoff: 1 min

python.metric.enabled: true
# Entries of the clock's held posts, each of up to a megabyte.
python.map-state.read-cache-size: 200
