# The server profile. Copy .env.example to .env first; docs/deployment.md has the rest.
name: ragchat

x-ragchat: &ragchat
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database: {condition: service_healthy}
    redis: {condition: service_healthy}
  volumes:
    - data:/data
    - models:/cache
  environment:
    DATABASE_URL: postgresql://ragchat:${POSTGRES_PASSWORD:?set it in .env, see .env.example}@database/ragchat
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, see .env.example}@redis/0
    RAGCHAT_MASTER_KEY: ${RAGCHAT_MASTER_KEY:?set it in .env, see .env.example}
    # Without a URL, a server that listens on every address would answer to any host name.
    RAGCHAT_URL: ${RAGCHAT_URL:-http://localhost:${RAGCHAT_PORT:-8000}}
    # These are passed on from .env or the shell, if they are set there.
    AWS_REQUEST_CHECKSUM_CALCULATION:
    HF_ENDPOINT:
    HF_HUB_DISABLE_XET:
    HF_HUB_OFFLINE:
    HF_TOKEN:
    HTTPS_PROXY:
    NO_PROXY:
    SSL_CERT_FILE:
    OPENAI_API_KEY:
    OPENAI_BASE_URL:
    OPENAI_MODEL:
    RAGCHAT_ALLOWED_HOSTS:
    RAGCHAT_ANSWER_TOKENS:
    RAGCHAT_APPROVAL_SECONDS:
    RAGCHAT_CONTEXT_TOKENS:
    RAGCHAT_CRAWL_NETWORKS:
    RAGCHAT_DATABASE_POOL:
    RAGCHAT_DEBUG:
    RAGCHAT_EMBEDDER:
    RAGCHAT_EMBEDDER_API_KEY:
    RAGCHAT_EMBEDDER_BASE_URL:
    RAGCHAT_EMBEDDER_QUERY_INSTRUCTION:
    RAGCHAT_JUDGE_API_KEY:
    RAGCHAT_JUDGE_BASE_URL:
    RAGCHAT_JUDGE_MODEL:
    RAGCHAT_LEASE_SECONDS:
    RAGCHAT_LEDGER_DIR:
    RAGCHAT_LOG_FORMAT:
    RAGCHAT_MAX_TOKENS_PARAMETER:
    RAGCHAT_MEMORY_CACHE_MB:
    RAGCHAT_METRICS_TOKEN:
    RAGCHAT_MODEL_CLASS:
    RAGCHAT_MODEL_DEADLINE_SECONDS:
    RAGCHAT_MODEL_SILENCE_SECONDS:
    RAGCHAT_MODEL_STARTS_IN_REASONING:
    RAGCHAT_OIDC_ADMINS:
    RAGCHAT_OIDC_CLIENT_ID:
    RAGCHAT_OIDC_CLIENT_SECRET:
    RAGCHAT_OIDC_GROUPS_CLAIM:
    RAGCHAT_OIDC_GROUP_NAMES:
    RAGCHAT_OIDC_ISSUER:
    RAGCHAT_OIDC_LINKED_ONLY:
    RAGCHAT_OIDC_NAME:
    RAGCHAT_OIDC_ROLES_CLAIM:
    RAGCHAT_OIDC_SCOPES:
    RAGCHAT_OIDC_STAFF:
    RAGCHAT_ONE_PROVIDER:
    RAGCHAT_PROMPT_TOKENS:
    RAGCHAT_RATE_LIMIT:
    RAGCHAT_READING_PAUSE_SECONDS:
    RAGCHAT_REASONING_EFFORT:
    RAGCHAT_RERANKER:
    RAGCHAT_WHISPER:
    RAGCHAT_REWRITE_MODEL:
    RAGCHAT_REWRITE_SECONDS:
    RAGCHAT_SMTP_FROM:
    RAGCHAT_SMTP_HOST:
    RAGCHAT_SMTP_PASSWORD:
    RAGCHAT_SMTP_PORT:
    RAGCHAT_SMTP_SECURITY:
    RAGCHAT_SMTP_USERNAME:
    RAGCHAT_SOURCE_ROOTS:
    RAGCHAT_STORAGE:
    RAGCHAT_STORAGE_OPTIONS:
    RAGCHAT_SUMMARY_THRESHOLD:
    RAGCHAT_SUMMARY_TOKENS:
    RAGCHAT_TEMPERATURE:
    RAGCHAT_TOOL_SECONDS:
    RAGCHAT_TRUSTED_PROXIES:
    RAGCHAT_WINDOW_TOKENS:
    RAGCHAT_WINDOW_TURNS:
    RAGCHAT_WORKER_THREADS:

services:
  web:
    <<: *ragchat
    command: ragchat serve --host 0.0.0.0 --port ${RAGCHAT_PORT:-8000}
    ports:
      - ${RAGCHAT_BIND:-127.0.0.1}:${RAGCHAT_PORT:-8000}:${RAGCHAT_PORT:-8000}
    healthcheck:
      # The image has no curl, and urllib would go through any HTTP_PROXY.
      test:
        - CMD
        - python
        - -c
        - |
          import http.client, sys
          web = http.client.HTTPConnection("127.0.0.1", ${RAGCHAT_PORT:-8000}, timeout=12)
          web.request("GET", "/healthz")
          sys.exit(web.getresponse().status != 200)
      interval: 10s
      timeout: 15s
      start_period: 10m # the first start downloads the models

  # Neither of these answers a probe, so they have no health check. They restart if they end.
  worker:
    <<: *ragchat
    command: ragchat worker
  beat:
    <<: *ragchat
    command: ragchat beat

  database:
    image: pgvector/pgvector:0.8.4-pg18
    restart: unless-stopped
    shm_size: 256mb # parallel index builds outgrow Docker's 64 MB
    command: [postgres, -c, shared_buffers=1GB] # holds the index of 100,000 passages
    environment:
      POSTGRES_USER: ragchat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, see .env.example}
    volumes:
      - database:/var/lib/postgresql # since 18, the data is no longer in .../data
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on the socket.
      test: pg_isready --host 127.0.0.1 --username ragchat
      interval: 5s
      start_period: 1m

  redis:
    image: valkey/valkey:9
    restart: unless-stopped
    # Nothing is saved: the database knows what work is due, and the schedule queues it again.
    command: [valkey-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env, see .env.example}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, see .env.example}
    healthcheck:
      test: valkey-cli ping | grep -q PONG
      interval: 5s

  ollama:
    profiles: [ollama]
    image: ollama/ollama
    restart: unless-stopped
    environment:
      # Ollama silently cuts a prompt that is longer than this, so the two must agree.
      OLLAMA_CONTEXT_LENGTH: ${RAGCHAT_CONTEXT_TOKENS:-4096}
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s

volumes:
  data:
  models:
  database:
  ollama:
