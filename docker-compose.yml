# PostgreSQL, any number of each of the four services, and one port in front of the gateways.
# It has no default for any secret: see docs/deployment.md.
name: slipway

x-hardening: &hardening
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *hardening
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  healthcheck:
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/7600 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && head -n 1 <&3 | grep -q ' 200 '
    interval: 10s
    start_period: 30s

x-control-service: &control-service
  <<: *service
  user: "10001:10001"
  read_only: true
  networks: [database, default]
  depends_on:
    postgres:
      condition: service_healthy

x-settings: &settings
  SLIPWAY_LOG_FORMAT: ${SLIPWAY_LOG_FORMAT:-text}
  SLIPWAY_METRICS_LISTEN: 0.0.0.0:7600

x-control-settings: &control-settings
  <<: *settings
  SLIPWAY_BUS_SECRET: ${SLIPWAY_BUS_SECRET:?make the secrets first, as docs/deployment.md shows}
  SLIPWAY_DATABASE_URL: postgresql://slipway@postgres/slipway
  PGPASSWORD: &database-password ${SLIPWAY_DATABASE_PASSWORD:?make the secrets first, as docs/deployment.md shows}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    command: [postgres, --max_connections=300]
    environment:
      POSTGRES_USER: slipway
      POSTGRES_PASSWORD: *database-password
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=slipway]
      interval: 2s
      retries: 30

  # Several gateways cannot publish one port, so this does, and spreads the requests over them.
  proxy:
    <<: *hardening
    image: nginx:1.28
    command: [nginx, -c, /run/proxy/compose.conf, -e, stderr]
    user: "101:101"
    read_only: true
    tmpfs: [/tmp]
    volumes: ["./deploy/proxy:/run/proxy:ro"]
    ports: ["${SLIPWAY_LISTEN:-127.0.0.1:7400}:7400"]
    depends_on: [gateway]

  gateway:
    <<: *control-service
    command: [slipway-gateway]
    environment:
      <<: *control-settings
      SLIPWAY_LISTEN: 0.0.0.0:7400
      SLIPWAY_ALLOWED_HOSTS: ${SLIPWAY_ALLOWED_HOSTS:-}
      SLIPWAY_OPERATOR_TOKEN: ${SLIPWAY_OPERATOR_TOKEN:?make the secrets first, as docs/deployment.md shows}

  workflow-engine:
    <<: *control-service
    command: [slipway-workflow-engine]
    environment:
      <<: *control-settings
      SLIPWAY_BUS_LISTEN: 0.0.0.0:7500
      SLIPWAY_CREDENTIALS_DIR: /run/credentials
      SLIPWAY_GITHUB_API_URL: ${SLIPWAY_GITHUB_API_URL:-https://api.github.com}
      SLIPWAY_GITHUB_TOKEN: ${SLIPWAY_GITHUB_TOKEN:-}
      SLIPWAY_RESTORED: ${SLIPWAY_RESTORED:-}
    volumes: ["./credentials:/run/credentials:ro"]

  error-projector:
    <<: *control-service
    command: [slipway-error-projector]
    environment:
      <<: *control-settings
      SLIPWAY_BUS_LISTEN: 0.0.0.0:7500

  # Agents run here. It has no secret but the one for joining, and no route to the database.
  launcher:
    <<: *service
    command: [launcher-in-free-folder, /home/launcher/launchers]
    user: "10002:10002"
    working_dir: /home/launcher
    environment:
      <<: *settings
      SLIPWAY_ENGINES: workflow-engine:7500
      SLIPWAY_JOIN_TOKEN: ${SLIPWAY_JOIN_TOKEN:?make the secrets first, as docs/deployment.md shows}
      SLIPWAY_LAUNCHER_LABELS: ${SLIPWAY_LAUNCHER_LABELS:-}
      SLIPWAY_LAUNCHER_SLOTS: ${SLIPWAY_LAUNCHER_SLOTS:-}
      SLIPWAY_SHUTDOWN_GRACE_S: 300
    volumes: ["launchers:/home/launcher"]
    stop_grace_period: 330s
    # So that it stops first: it needs an engine to report the end of its turns.
    depends_on: [workflow-engine, gateway]

networks:
  database:
    internal: true

volumes:
  database:
  launchers:
