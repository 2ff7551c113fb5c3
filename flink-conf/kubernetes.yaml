# Quadwatch under the Flink Kubernetes Operator. Set the image, the broker and the storage class, and see
# docs/operations.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: quadwatch
data:
  settings.yaml: |
    kafka:
      brokers: kafka:9092
      topic: posts
    job:
      parallelism: 2
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quadwatch-state
spec:
  # Every pod reads and writes the same checkpoints.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
---
# One document, so that the second deployment can repeat the first.
apiVersion: v1
kind: List
items:
  - apiVersion: flink.apache.org/v1beta1
    kind: FlinkDeployment
    metadata:
      name: quadwatch
    spec: &deployment
      image: quadwatch
      flinkVersion: v2_2
      serviceAccount: flink
      job: &job
        jarURI: local:///opt/flink/opt/flink-python-2.2.1.jar
        entryClass: org.apache.flink.client.python.PythonDriver
        args: [--pyModule, quadwatch.jobs.application, --config, /etc/quadwatch/settings.yaml, --wait-for-kafka]
        # The operator demands one. The job takes its own from the settings, so keep the two equal.
        parallelism: 2
        upgradeMode: savepoint
      jobManager:
        # It also runs Python, to build the job.
        resource: {cpu: 1, memory: 2g}
      taskManager:
        resource: {cpu: 2, memory: 4g}

      # The operator hides the image's conf folder, so cluster.yaml and log4j-console.properties are repeated here.
      flinkConfiguration:
        execution.checkpointing.dir: file:///var/lib/quadwatch/checkpoints
        execution.checkpointing.savepoint-dir: file:///var/lib/quadwatch/savepoints
        high-availability.type: kubernetes
        high-availability.storageDir: file:///var/lib/quadwatch/high-availability
        jobmanager.memory.jvm-overhead.min: 768m
        taskmanager.numberOfTaskSlots: "1"
        taskmanager.memory.managed.size: 2g
        taskmanager.memory.managed.consumer-weights: OPERATOR:10,STATE_BACKEND:20,PYTHON:70
        taskmanager.memory.network.max: 64m
        heartbeat.interval: 3 s
        web.submit.enable: "false"
        metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
        metrics.reporter.prometheus.port: 9249-9269
        metrics.reporter.prometheus.scope.variables.excludes: task_attempt_id;task_attempt_num;tm_id
      logConfiguration:
        log4j-console.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.out.ref = Out
          logger.environments.name = org.apache.beam.runners.fnexecution.control.DefaultJobBundleFactory
          logger.environments.level = OFF
          logger.kafka.name = org.apache.flink.kafka.shaded.org.apache.kafka
          logger.kafka.level = WARN
          logger.metrics.name = org.apache.flink.metrics.MetricGroup
          logger.metrics.level = ERROR
          appender.out.type = Console
          appender.out.name = Out
          appender.out.layout.type = PatternLayout
          appender.out.layout.pattern = %d{ISO8601} %-5p %c{1} - %m%n

      podTemplate:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9249"
        spec:
          securityContext:
            runAsNonRoot: true
            fsGroup: 9999
          containers:
            - name: flink-main-container
              envFrom:
                # Variables for ${env:NAME} in kafka.properties, and QUADWATCH_PRIVACY_KEY.
                - secretRef: {name: quadwatch, optional: true}
              volumeMounts:
                - {name: settings, mountPath: /etc/quadwatch}
                - {name: state, mountPath: /var/lib/quadwatch}
          volumes:
            - name: settings
              configMap: {name: quadwatch}
            - name: state
              persistentVolumeClaim: {claimName: quadwatch-state}

  # The photo job. For a GPU, add the options of gpu.yaml to a copy of flinkConfiguration.
  - apiVersion: flink.apache.org/v1beta1
    kind: FlinkDeployment
    metadata:
      name: quadwatch-photos
    spec:
      <<: *deployment
      job:
        <<: *job
        args:
          [--pyModule, quadwatch.jobs.application, --config, /etc/quadwatch/settings.yaml, --wait-for-kafka,
           --photo-job]
        parallelism: 1
---
# Flink's ports and those of its Python workers ask for no password, and whoever reaches them can run code.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: quadwatch
spec:
  podSelector:
    matchExpressions: &ours
      - {key: app, operator: In, values: [quadwatch, quadwatch-photos]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: *ours
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/name: flink-kubernetes-operator}
      ports:
        - port: 8081
    - ports:
        - port: 9249
