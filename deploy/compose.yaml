# See docs/deploy.md. The three secrets come from a file named .env beside this one.
name: stride

x-checked: &checked
  check-secrets: {condition: service_completed_successfully}

x-stride: &stride
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 40s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    <<: *checked
    redis: {condition: service_started}
    jaeger: {condition: service_started}

services:
  check-secrets:
    image: redis:8 # for its shell
    entrypoint: [bash, /etc/stride/check-secrets.sh]
    env_file: [{path: .env, required: false, format: raw}]
    network_mode: none
    volumes: ["./compose/check-secrets.sh:/etc/stride/check-secrets.sh:ro"]

  redis:
    image: redis:8
    restart: unless-stopped
    depends_on: *checked
    entrypoint: [bash, /etc/stride/redis.sh, docker-entrypoint.sh]
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --aof-load-truncated
      - "no"
      - --maxmemory
      - ${REDIS_MAXMEMORY:-1gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env, to letters and digits}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, to letters and digits} # for backups
    volumes: ["redis:/data", "./compose/redis.sh:/etc/stride/redis.sh:ro"]

  scheduler:
    <<: *stride
    command: [scheduler]
    env_file:
      - compose/defaults.env
      - compose/scheduler-defaults.env
      - {path: scheduler.env, required: false, format: raw} # the archive, OpenID Connect
    environment: # these override every file, as the ports and Prometheus rely on them
      STRIDE_LISTEN: 0.0.0.0:8480
      STRIDE_METRICS_LISTEN: 0.0.0.0:8481
    ports: ["127.0.0.1:8480:8480"]

  worker:
    <<: *stride
    command: [worker]
    env_file:
      - compose/defaults.env
      - {path: worker.env, required: false, format: raw} # endpoints and channels
    environment:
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
    depends_on: *checked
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
