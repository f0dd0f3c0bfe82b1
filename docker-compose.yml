# The whole platform. `make stack` runs this same file as native processes; see docs/deployment.md.
name: grape

# Every container runs as this user, which owns the volumes. PostgreSQL's image knows it as `postgres`.
x-container: &container
  user: "999:999"
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-settings: &settings
  GRAPE_HOME: /state/home
  GRAPE_SECRETS: /state/secrets
  GRAPE_DATABASE_URL: postgresql://grape@postgres:5432/grape
  GRAPE_BLOBS_URL: http://grape@minio:9000/grape
  GRAPE_BROKER_URL: redis://redis:6379/0
  GRAPE_POLICY_URL: http://policy:8001
  GRAPE_SCORER_URL: http://scorer:8002
  GRAPE_HOSTS: api,policy,scorer,trainer,trainer-gpu,${GRAPE_HOSTS:-}
  GRAPE_TOKEN: ${GRAPE_TOKEN:-}
  GRAPE_ROBOT_TOKEN: ${GRAPE_ROBOT_TOKEN:-}
  GRAPE_SUITES: ${GRAPE_SUITES:-}
  GRAPE_BASES: ${GRAPE_BASES:-}
  GRAPE_LEASE: ${GRAPE_LEASE:-}
  GRAPE_MAX_LOADED: ${GRAPE_MAX_LOADED:-}
  HF_TOKEN: ${HF_TOKEN:-}

x-grape: &grape
  <<: *container
  build: {context: ., dockerfile: infra/Dockerfile}
  environment: *settings
  volumes: ["secrets:/state/secrets:ro", "home:/state/home"]
  depends_on:
    migrate: {condition: service_completed_successfully}

x-checks: &checks
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 120s

x-after-secrets: &after-secrets
  secrets: {condition: service_completed_successfully}

x-trainer: &trainer
  <<: *grape
  expose: ["8003"]
  healthcheck:
    <<: *checks
    test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8003/health"]
  stop_grace_period: 15s
  depends_on:
    redis: {condition: service_healthy}
    policy: {condition: service_healthy}
    scorer: {condition: service_healthy}

services:
  # It mounts every volume first, so that each takes its owner from our image.
  secrets:
    <<: *grape
    command: [grape, secrets]
    restart: "no"
    volumes: ["secrets:/state/secrets", "home:/state/home", "postgres:/state/postgres", "minio:/state/minio"]
    depends_on: {}

  postgres:
    <<: *container
    image: ${POSTGRES_IMAGE:-postgres:18-bookworm}
    entrypoint: [sh, /infra/postgres.sh, /state/secrets/postgres]
    command: [-c, listen_addresses=0.0.0.0, -p, "5432", -c, "unix_socket_directories=", -c, max_connections=300]
    environment:
      PGDATA: /state/postgres/data
    volumes: ["secrets:/state/secrets:ro", "postgres:/state/postgres", "./infra:/infra:ro"]
    expose: ["5432"]
    shm_size: 256mb
    stop_signal: SIGINT
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -p, "5432", -U, grape]
    depends_on: *after-secrets

  # It keeps nothing: jobs whose messages are lost are sent again.
  redis:
    <<: *container
    image: ${REDIS_IMAGE:-redis:7.2-bookworm}
    command: [redis-server, /state/secrets/redis.conf, --bind, 0.0.0.0, --port, "6379", --save, ""]
    volumes: ["secrets:/state/secrets:ro"]
    expose: ["6379"]
    healthcheck:
      <<: *checks
      test: [CMD, sh, -c, 'REDISCLI_AUTH=$$(cat "$$0") redis-cli -p 6379 ping | grep -q PONG', /state/secrets/redis]
    depends_on: *after-secrets

  minio:
    <<: *container
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}
    command: [minio, server, /state/minio, --address, "0.0.0.0:9000", --certs-dir, /state/minio/.certs, --quiet]
    environment:
      MINIO_ROOT_USER: grape
      MINIO_ROOT_PASSWORD_FILE: /state/secrets/minio
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["secrets:/state/secrets:ro", "minio:/state/minio"]
    expose: ["9000"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:9000/minio/health/cluster"]
    depends_on: *after-secrets

  migrate:
    <<: *grape
    command: [grape, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      minio: {condition: service_healthy}

  api:
    <<: *grape
    command: [grape, serve, api, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${GRAPE_PORT:-8000}:8000"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8000/api/health"]

  policy:
    <<: *grape
    command: [grape, serve, policy, --host, 0.0.0.0, --port, "8001"]
    environment:
      <<: *settings
      GRAPE_VLLM_URL: ${GRAPE_VLLM_URL:-}
      GRAPE_VLLM_KEY: ${GRAPE_VLLM_KEY:-}
      GRAPE_VLLM_FOLDER: ${GRAPE_VLLM_FOLDER:-}
      GRAPE_VLLM_KEEP: ${GRAPE_VLLM_KEEP:-}
      OMP_NUM_THREADS: ${GRAPE_POLICY_THREADS:-1}
      # Otherwise glibc hands each batch's activations back to the system, and faults them in again.
      MALLOC_TOP_PAD_: "67108864"
      MALLOC_MMAP_THRESHOLD_: "33554432"
    ports: ["127.0.0.1:${GRAPE_POLICY_PORT:-8001}:8001"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8001/health"]

  scorer:
    <<: *grape
    command: [grape, serve, scorer, --host, 0.0.0.0, --port, "8002"]
    environment:
      <<: *settings
      GRAPE_LLM: ${GRAPE_LLM:-}
      GRAPE_VLM: ${GRAPE_VLM:-}
      GRAPE_MODELS_URL: ${GRAPE_MODELS_URL:-}
      GRAPE_MODELS_KEY: ${GRAPE_MODELS_KEY:-}
      GRAPE_MODELS_TIMEOUT: ${GRAPE_MODELS_TIMEOUT:-}
    expose: ["8002"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8002/health"]

  trainer:
    <<: *trainer
    command: [grape, serve, trainer, --host, 0.0.0.0, --port, "8003", --queues, "${GRAPE_QUEUES:-cpu,gpu}"]
    deploy:
      replicas: ${GRAPE_WORKERS:-2}

  trainer-gpu:
    <<: *trainer
    profiles: [gpu]
    command: [grape, serve, trainer, --host, 0.0.0.0, --port, "8003", --queues, gpu]
    deploy:
      replicas: ${GRAPE_GPU_WORKERS:-1}
      resources: &gpu
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  vllm: &vllm
    <<: *container
    profiles: [gpu]
    image: ${VLLM_IMAGE:-vllm/vllm-openai:v0.33.0}
    user: "999:0" # Its home is writable by group 0.
    entrypoint: [sh, -c, 'VLLM_API_KEY=$$(cat /state/secrets/vllm) exec vllm serve "$$@"', vllm]
    command: ["${VLLM_MODEL:-Qwen/Qwen2.5-VL-7B-Instruct}", --port, "8004"]
    environment: &vllm-settings
      HOME: /home/vllm
      USER: vllm
      HF_HOME: /state/home/huggingface
      HF_TOKEN: ${HF_TOKEN:-}
    volumes: ["secrets:/state/secrets:ro", "home:/state/home"]
    expose: ["8004"]
    shm_size: 8gb
    deploy:
      resources: *gpu
    healthcheck:
      <<: *checks
      start_period: 30m
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8004/health')"]
    depends_on: *after-secrets

  # OpenVLA for the policy service; see docs/vllm.md. Its development routes take no key: never publish it.
  vllm-policy:
    <<: *vllm
    profiles: [vllm-policy]
    command:
      - ${VLLM_POLICY_MODEL:-openvla/openvla-7b}
      - --port=8004
      - --dtype=float32
      - --logprobs-mode=processed_logprobs
      - --enable-scale-out
      - --enable-trace-replay
    environment:
      <<: *vllm-settings
      VLLM_SERVER_DEV_MODE: "1"

volumes:
  secrets:
  home:
  postgres:
  minio:
