global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: stride
    dns_sd_configs: # a service's name gives the address of each of its containers
      - {names: [scheduler, worker], type: A, port: 8481, refresh_interval: 15s}
