# A team's server on Neo4j. Run ./make-secrets first; the guide is docs/v1/deploy.md.
# `docker compose down -v` deletes all that the team has recorded, and its keys.
name: memex-team

services:
  server:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_AUTH_FILE: /run/secrets/neo4j-auth
    secrets: [neo4j-auth]
    networks: [default, store]
    ports: ["${MEMEX_LISTEN:-127.0.0.1:7463}:7463"]
    volumes: ["server:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s

  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    # The image takes other NEO4J_ variables for settings, and does not start on an unknown one.
    environment:
      NEO4J_AUTH_FILE: /run/secrets/neo4j-auth
      NEO4J_dbms_usage__report_enabled: "false"
    secrets: [neo4j-auth]
    networks: [store]
    volumes: ["neo4j:/data", "neo4j-logs:/logs"]
    healthcheck:
      test: [CMD, wget, --quiet, --no-proxy, --output-document=/dev/null, "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 5s
      start_period: 5m
    stop_grace_period: 2m # a database that was killed cannot be dumped

  caddy:
    profiles: [tls]
    image: caddy:2
    restart: unless-stopped
    environment:
      MEMEX_DOMAIN: ${MEMEX_DOMAIN:-localhost}
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "caddy:/data"]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]

networks:
  store:
    internal: true

secrets:
  neo4j-auth:
    file: secrets/neo4j-auth

volumes:
  caddy:
  neo4j:
  neo4j-logs:
  server:
