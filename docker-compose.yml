# XCTUNE_TOKEN=... docker compose up --build --scale worker=4
#
# The other variables have defaults that suit containers. The tests set them to run these commands on one host.

x-xctune: &xctune
  build: .
  user: xctune
  init: true
  restart: unless-stopped

x-health: &health
  interval: 15s
  timeout: 10s
  start_period: 30s

services:
  keys:
    <<: *xctune
    restart: "no"
    command: xctune cluster keys
    volumes: [keys:/keys]

  scheduler:
    <<: *xctune
    command: xctune cluster scheduler --host ${XCTUNE_BIND:-0.0.0.0} --port ${XCTUNE_DASK_PORT:-8786}
    volumes: [keys:/keys:ro]
    depends_on:
      keys: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      test: xctune cluster check tls://127.0.0.1:${XCTUNE_DASK_PORT:-8786}

  worker:
    <<: *xctune
    command: >-
      xctune cluster worker tls://${XCTUNE_DASK_HOST:-scheduler}:${XCTUNE_DASK_PORT:-8786}
      --memory-limit ${XCTUNE_WORKER_MEMORY:-4GB}
    volumes: [keys:/keys:ro]
    deploy: { replicas: 2 }
    depends_on:
      scheduler: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: xctune cluster check --here tls://${XCTUNE_DASK_HOST:-scheduler}:${XCTUNE_DASK_PORT:-8786}

  server:
    <<: *xctune
    command: >-
      xctune serve --host ${XCTUNE_BIND:-0.0.0.0} --port ${XCTUNE_PORT:-8765}
      --scheduler tls://${XCTUNE_DASK_HOST:-scheduler}:${XCTUNE_DASK_PORT:-8786}
    environment:
      XCTUNE_TOKEN: ${XCTUNE_TOKEN:?Set XCTUNE_TOKEN to a long random string}
    ports: ["127.0.0.1:${XCTUNE_PORT:-8765}:${XCTUNE_PORT:-8765}"]
    volumes: [data:/data, keys:/keys:ro]
    depends_on:
      scheduler: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:${XCTUNE_PORT:-8765}/healthz')"

volumes:
  data:
  keys:
