# Kafka, a Flink cluster and Prometheus on one machine. See docs/operations.md.
# Nothing here asks for a password, so ports are published on loopback only.
name: quadwatch

x-flink: &flink
  image: quadwatch
  restart: unless-stopped
  environment:
    JOB_MANAGER_RPC_ADDRESS: jobmanager
    FLINK_PROPERTIES: |
      execution.checkpointing.dir: file:///var/lib/quadwatch/checkpoints
      execution.checkpointing.savepoint-dir: file:///var/lib/quadwatch/savepoints
  volumes:
    - state:/var/lib/quadwatch

services:
  kafka:
    image: apache/kafka:4.2.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data

  jobmanager:
    <<: *flink
    build:
      context: ..
      dockerfile: flink-conf/Dockerfile
    command: jobmanager
    ports:
      - 127.0.0.1:8081:8081

  taskmanager:
    <<: *flink
    pull_policy: never
    command: taskmanager
    # One for the text, and one for the photo job.
    scale: 2
    depends_on:
      - jobmanager

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yaml:/etc/prometheus/alerts.yaml:ro

volumes:
  kafka:
  state:
