# Flink options for the machines of a cluster. Append this file to Flink's own conf/config.yaml, and add the
# addresses, execution.checkpointing.dir and execution.checkpointing.savepoint-dir.

jobmanager.memory.process.size: 1280m
# One slot: a Python worker uses about one core, and a TaskManager that fails takes only one with it.
taskmanager.numberOfTaskSlots: 1
taskmanager.memory.process.size: 4g
# Managed memory is RocksDB's and the Python worker's. Flink sets the worker's share aside, but does not
# hold the worker to it.
taskmanager.memory.managed.size: 2g
taskmanager.memory.managed.consumer-weights: OPERATOR:10,STATE_BACKEND:20,PYTHON:70
# Few, large records travel, and more buffers would only make a checkpoint wait behind them.
taskmanager.memory.network.max: 64m

# A dead TaskManager is noticed after two heartbeats fail.
heartbeat.interval: 3 s
# Jobs come from `quadwatch submit`, which does not need the web page's upload of jars.
web.submit.enable: false

metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
# Each process on a machine takes the first that is free.
metrics.reporter.prometheus.port: 9249-9269
# These change at every restart, and would each time start new series.
metrics.reporter.prometheus.scope.variables.excludes: task_attempt_id;task_attempt_num;tm_id
