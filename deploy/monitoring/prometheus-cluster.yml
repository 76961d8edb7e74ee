# For a cluster: each replica's SLIPWAY_METRICS_LISTEN, which needs no token. The gateways' ports
# also give the shared queues. See docs/monitoring.md for discovery under Compose and Kubernetes.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: slipway
    static_configs:
      # The ports of the units in deploy/systemd. List them for each machine.
      - targets: ['127.0.0.1:7600', '127.0.0.1:7601', '127.0.0.1:7602', '127.0.0.1:7603']
