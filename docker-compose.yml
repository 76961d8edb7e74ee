# PostgreSQL and the four services, which find each other's sockets on a shared volume.
# It needs two secrets and has no default for either: see docs/running.md.
name: slipway

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-control-service: &control-service
  <<: *service
  user: slipway
  read_only: true
  networks: [database]
  volumes: ["ipc:/run/slipway"]
  depends_on:
    postgres:
      condition: service_healthy

x-control-settings: &control-settings
  SLIPWAY_BUS_DIR: /run/slipway
  SLIPWAY_DATABASE_URL: postgresql://slipway@postgres/slipway
  PGPASSWORD: &database-password ${SLIPWAY_DATABASE_PASSWORD:?set it to a new random secret}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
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

  gateway:
    <<: *control-service
    command: [slipway-gateway]
    environment:
      <<: *control-settings
      SLIPWAY_LISTEN: 0.0.0.0:7400
      SLIPWAY_OPERATOR_TOKEN: ${SLIPWAY_OPERATOR_TOKEN:?set it to a new random secret}
    networks: [database, default]
    ports: ["${SLIPWAY_LISTEN:-127.0.0.1:7400}:7400"]

  workflow-engine:
    <<: *control-service
    # The launcher's group must be able to write to the socket behind its door.
    command: [sh, -c, umask 007 && exec slipway-workflow-engine]
    environment:
      <<: *control-settings
      SLIPWAY_GITHUB_API_URL: ${SLIPWAY_GITHUB_API_URL:-https://api.github.com}
      SLIPWAY_GITHUB_TOKEN: ${SLIPWAY_GITHUB_TOKEN:-}
    # The second network is its way to GitHub.
    networks: [database, default]

  error-projector:
    <<: *control-service
    command: [slipway-error-projector]
    environment: *control-settings

  # Agents run here. It has no database credentials, and no route to the database.
  launcher:
    <<: *service
    command: [slipway-launcher]
    user: launcher
    working_dir: /home/launcher
    environment:
      SLIPWAY_BUS_DIR: /run/slipway
      SLIPWAY_GATEWAY_URL: http://gateway:7400
      SLIPWAY_LAUNCHER_DIR: /home/launcher/slipway
    volumes: ["ipc:/run/slipway", "launcher:/home/launcher"]
    stop_grace_period: 20s
    # So that it stops first: it needs an engine to report the end of its agents.
    depends_on: [workflow-engine]

networks:
  database:
    internal: true

volumes:
  database:
  ipc:
  launcher:
