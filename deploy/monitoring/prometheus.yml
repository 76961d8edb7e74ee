# For `slipway up`: one scrape of the gateway gives every service. See docs/monitoring.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: slipway
    authorization:
      # The secret that `slipway token create prometheus --role oncall` prints.
      credentials_file: slipway-token
    static_configs:
      - targets: ['127.0.0.1:7400']
