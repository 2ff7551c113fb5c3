# Prometheus in compose.yaml.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: flink
    # By DNS, which lists every container of a service that has been scaled.
    dns_sd_configs:
      - names: [jobmanager, taskmanager]
        type: A
        port: 9249
