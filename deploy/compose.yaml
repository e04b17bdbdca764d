# See docs/deploy.md. The three secrets come from a file named .env beside this one.
name: stride

x-stride: &stride
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 40s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on: [redis, jaeger]

x-settings: &settings
  STRIDE_REDIS_URL: redis://default:${REDIS_PASSWORD:?set it in .env, to letters and digits}@redis:6379
  STRIDE_PUBLIC_URL: http://127.0.0.1:8480
  STRIDE_LOG_FORMAT: json
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  OTEL_METRICS_EXPORTER: none

services:
  redis:
    image: redis:8
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAXMEMORY:-1gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env, to letters and digits}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, to letters and digits} # for backups
    volumes: ["redis:/data"]

  scheduler:
    <<: *stride
    command: [scheduler]
    env_file: [{path: scheduler.env, required: false}] # the archive, OpenID Connect
    environment:
      <<: *settings
      STRIDE_LISTEN: 0.0.0.0:8480
      STRIDE_METRICS_LISTEN: 0.0.0.0:8481
      STRIDE_ADMIN_TOKEN: ${STRIDE_ADMIN_TOKEN:?set it in .env}
      STRIDE_JAEGER_URL: http://127.0.0.1:16686
    ports: ["127.0.0.1:8480:8480"]

  worker:
    <<: *stride
    command: [worker]
    env_file: [{path: worker.env, required: false}] # endpoints and channels
    environment:
      <<: *settings
      STRIDE_LISTEN: 0.0.0.0:8481

  jaeger:
    image: jaegertracing/jaeger:2.12.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/stride/dashboard.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/stride.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/stride.yaml:ro
      - ./grafana/dashboard.json:/etc/stride/dashboard.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes:
  redis:
  prometheus:
  grafana:
