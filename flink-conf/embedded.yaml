# Flink options for a run on the embedded cluster, on top of job.yaml and, for Kafka, live.yaml.

# A checkpoint waits behind the batches in flight, which a slow machine must be given time for.
execution.checkpointing.timeout: 1 h
python.metric.enabled: false
# RocksDB's caches and write buffers, outside the heap. One key's state can be megabytes.
taskmanager.memory.managed.size: 512 mb

# Every part is in this one JVM: a missed heartbeat means a suspended laptop, not a lost machine.
heartbeat.timeout: 1 d
pekko.ask.timeout: 10 min

rest.bind-address: localhost
rest.bind-port: 0
web.submit.enable: false
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
taskmanager.host: localhost
