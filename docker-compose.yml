# Put POSTGRES_PASSWORD and SOURCEDESK_ADMIN_PASSWORD in .env, then: docker compose up --detach --scale worker=2
name: sourcedesk

x-environment: &environment
  SOURCEDESK_DATABASE_URL: postgresql://sourcedesk@database/sourcedesk
  # Apart from the URL, so that the password may hold any character.
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}

x-sourcedesk: &sourcedesk
  image: sourcedesk:local
  pull_policy: never
  init: true
  # Any other setting, such as SOURCEDESK_RETENTION_DAYS, goes in .env too.
  env_file:
    - {path: .env, required: false}
  environment: *environment
  volumes:
    - data:/data
    - models:/models
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    configs:
      - {source: first-start, target: /docker-entrypoint-initdb.d/sourcedesk.sql}
    # PostgreSQL would otherwise write the statement and row of a failed write, trace text included, to its log.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since during first set-up a temporary server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sourcedesk]
      interval: 5s
      retries: 12

  migrate:
    <<: *sourcedesk
    # The others use this image too. Services that build one tag at the same time fail.
    build: .
    command: [sourcedesk, migrate]
    depends_on:
      database: {condition: service_healthy}

  models:
    <<: *sourcedesk
    command: [sourcedesk, download-models]

  server:
    <<: *sourcedesk
    command: [sourcedesk, serve, --host, 0.0.0.0, --no-worker, --no-browser]
    restart: unless-stopped
    environment:
      <<: *environment
      SOURCEDESK_ADMIN_PASSWORD: ${SOURCEDESK_ADMIN_PASSWORD:?Set SOURCEDESK_ADMIN_PASSWORD in .env}
      # The name by which other containers call the API.
      SOURCEDESK_ALLOWED_HOSTS: ${SOURCEDESK_ALLOWED_HOSTS:-server}
    ports:
      - 127.0.0.1:${SOURCEDESK_PORT:-8501}:8501
    depends_on:
      migrate: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, sourcedesk, probe, server]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *sourcedesk
    command: [sourcedesk, worker]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      migrate: {condition: service_completed_successfully}
      models: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, sourcedesk, probe, worker]
      interval: 30s
      timeout: 20s
      start_period: 120s

configs:
  first-start:
    # Sourcedesk owns its database and nothing else. The superuser is left with the container's own socket.
    content: |
      \getenv password POSTGRES_PASSWORD
      CREATE ROLE sourcedesk LOGIN PASSWORD :'password';
      CREATE DATABASE sourcedesk OWNER sourcedesk;
      ALTER ROLE postgres PASSWORD NULL;

volumes:
  database:
  data:
  models:
