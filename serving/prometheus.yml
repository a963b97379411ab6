# For a Prometheus on the same host as the server.
scrape_configs:
  - job_name: tf-serving
    scrape_interval: 15s
    metrics_path: /monitoring/prometheus/metrics
    static_configs:
      - targets: ["127.0.0.1:8501"]
