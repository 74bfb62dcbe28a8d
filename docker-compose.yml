# All of Moot on one machine: `docker compose up`. See docs/compose.md.
name: moot

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: local # rotates, which the default does not
  depends_on: &after-secrets
    secrets: {condition: service_completed_successfully}

x-checked: &checked
  interval: 3s
  timeout: 10s
  retries: 5
  start_period: 2m

x-service: &service
  <<: *confined
  pull_policy: build
  networks: [default, store]
  tmpfs: ["/tmp:exec,mode=1777"] # an agent's bundle may hold programs
  healthcheck:
    <<: *checked
    test: [CMD, python, -Sc, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:3000/readyz')"]

x-settings: &settings
  AUTH_API_KEYS_FILE: /secrets/api-key
  REDIS_URL_FILE: /secrets/redis-url
  # A name without a value is taken from your shell or from .env.
  CORS_ORIGIN:
  LOG_LEVEL:
  OTEL_EXPORTER_OTLP_ENDPOINT:

services:
  secrets:
    <<: *confined
    image: python:3.11-slim # for its openssl
    command: [sh, /make-secrets.sh]
    cap_add: [CHOWN]
    restart: "no"
    depends_on: {}
    network_mode: none
    volumes:
      - ./deploy/compose/make-secrets.sh:/make-secrets.sh:ro
      - secrets:/secrets
      - signing-key:/signing-key
      - receipt-key:/receipt-key

  catalog:
    <<: *service
    image: moot-catalog:${MOOT_TAG:-0.1.0}
    build: {context: ., target: catalog}
    environment:
      <<: *settings
      PACKS_DIR: /packs
      COMPILER_URL: http://compiler:3000
    volumes:
      - secrets:/secrets:ro
      - type: bind
        source: ${PACKS_DIR:-./packs}
        target: /packs
        read_only: true
        bind: {create_host_path: false}

  compiler:
    <<: *service
    image: moot-compiler:${MOOT_TAG:-0.1.0}
    build: {context: ., target: compiler}
    environment:
      <<: *settings
      CATALOG_URL: http://catalog:3000
    volumes: ["secrets:/secrets:ro"]

  hosting:
    <<: *service
    image: moot-hosting:${MOOT_TAG:-0.1.0}
    build: {context: ., target: hosting}
    depends_on:
      <<: *after-secrets
      redis: {condition: service_healthy}
      runtime: {condition: service_healthy}
    stop_grace_period: 45s # longer than MOOT_DRAIN_SECONDS and stopping the agents
    environment:
      <<: *settings
      COMPILER_URL: http://compiler:3000
      MACP_RUNTIME_ADDRESS: runtime:50051
      MACP_RUNTIME_TLS: "false"
      MACP_RUNTIME_ALLOW_INSECURE: "true"
      MOOT_SIGNING_KEY_FILE: /signing-key/key.pem
      MOOT_RUN_SLOTS:
      MOOT_QUEUE_LIMIT:
      MOOT_LEASE_MS:
      MOOT_RETENTION_HOURS:
      MOOT_WARM:
      MOOT_PUBLIC_URL:
      MOOT_MODEL_URL:
      MOOT_MODEL:
      MOOT_MODEL_API_KEY:
    volumes: ["secrets:/secrets:ro", "signing-key:/signing-key:ro"]

  redis:
    <<: *confined
    image: redis:7
    user: "999:999"
    command: [redis-server, /secrets/redis.conf, --appendonly, "yes", --appendfsync, always, --save, "", --maxmemory-policy, noeviction]
    networks: [store]
    volumes: ["secrets:/secrets:ro", "redis:/data"]
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cut -d' ' -f2 /secrets/redis.conf) redis-cli ping | grep -q PONG"]

  runtime:
    <<: *confined
    image: ghcr.io/multiagentcoordinationprotocol/macp-runtime:0.13.0
    user: "1000:1000"
    environment:
      MACP_ALLOW_INSECURE: "1" # no TLS inside this network; tokens are still checked
      MACP_AUTH_ISSUER: moot
      MACP_AUTH_JWKS_URL: http://hosting:3000/.well-known/jwks.json
      MACP_COMPACT_TERMINAL_LOGS: "0" # an ended session can still be read and replayed
      MACP_MAX_CONCURRENT_STREAMS: "1024"
      MACP_SHUTDOWN_DRAIN_SECS: "1" # hosting's streams never end by themselves
      # These count per sender name, and every run of a scenario uses the same names.
      MACP_SESSION_START_LIMIT_PER_MINUTE: ${MACP_SESSION_START_LIMIT_PER_MINUTE:-100000}
      MACP_MESSAGE_LIMIT_PER_MINUTE: ${MACP_MESSAGE_LIMIT_PER_MINUTE:-1000000}
      MACP_SESSION_DISK_RETENTION_SECS:
      MACP_RECEIPT_SIGNING_KEY_PATH: /receipt-key/key.pem
      MACP_RECEIPT_SIGNING_KID: compose
      MACP_RUNTIME_ID: ${MACP_RUNTIME_ID:-moot-compose}
    volumes: ["receipt-key:/receipt-key:ro", "runtime:/home/macp/.macp-data"]
    healthcheck:
      <<: *checked
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/50051"]

  front:
    <<: *confined
    image: nginx:stable
    user: "101:101"
    depends_on:
      catalog: {condition: service_started}
      compiler: {condition: service_started}
      hosting: {condition: service_started}
    ports: ["127.0.0.1:${MOOT_PORT-3000}:8080"]
    tmpfs: ["/tmp:mode=1777"]
    volumes: ["./deploy/compose/nginx.conf:/etc/nginx/nginx.conf:ro"]
    healthcheck:
      <<: *checked
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8080"]

networks:
  store:
    internal: true

volumes:
  secrets:
  signing-key:
  receipt-key:
  redis:
  runtime:
