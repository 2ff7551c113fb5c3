# Prometheus rules for Quadwatch's jobs. The waits suit a feed that brings at least a post every few minutes.
groups:
  - name: quadwatch
    rules:
      - record: quadwatch:posts_per_second
        expr: sum by (job_name) (rate(flink_taskmanager_job_task_operator_stage_read{stage="clock"}[5m]))

      - record: quadwatch:rejected_per_second
        expr: sum by (job_name, reason) (rate(flink_taskmanager_job_task_operator_stage_reason_rejected[5m]))

      - record: quadwatch:stage_cores
        expr: sum by (job_name, stage) (rate(flink_taskmanager_job_task_operator_stage_cpu_microseconds[5m])) / 1e6

      # A watermark is hugely negative until the first batch.
      - record: quadwatch:watermark_lag_seconds
        expr: >-
          time() - min by (job_name)
          (flink_taskmanager_job_task_operator_currentInputWatermark{operator_name="track"} > 0) / 1000

      - alert: QuadwatchFeedSilent
        expr: quadwatch:posts_per_second == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job_name }} has read no post for 15 minutes: check the producer and the broker"

      # A job that restarts over and over completes none either.
      - alert: QuadwatchJobStalled
        expr: >-
          sum by (job_name) (changes(flink_jobmanager_job_numberOfCompletedCheckpoints[5m])) == 0
          and on (job_name) flink_jobmanager_job_numberOfCompletedCheckpoints
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job_name }} completes no checkpoints, so no update reaches its readers"

      - alert: QuadwatchJobGone
        expr: >-
          count by (job_name) (last_over_time(quadwatch:posts_per_second[1d]))
          unless on (job_name) flink_jobmanager_job_numberOfCompletedCheckpoints
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job_name }} ran within the last day, and no JobManager reports it now"

      - alert: QuadwatchFallingBehind
        expr: quadwatch:watermark_lag_seconds > 600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job_name }} is {{ $value | humanizeDuration }} behind the wall clock"

      - alert: QuadwatchRejectingPosts
        expr: quadwatch:rejected_per_second / on (job_name) group_left quadwatch:posts_per_second > 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job_name }} rejects {{ $value | humanizePercentage }} of posts as {{ $labels.reason }}"
