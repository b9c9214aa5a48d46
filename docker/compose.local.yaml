# Neo4j for one person, on this machine only. Run ./make-secrets first; see docs/v1/deploy.md.
# `down -v` deletes all that memex has recorded in it.
name: memex-local

services:
  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH_FILE: /run/secrets/neo4j-auth
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_usage__report_enabled: "false"
    secrets: [neo4j-auth]
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data", "neo4j-logs:/logs"]
    healthcheck:
      test: [CMD, wget, --quiet, --no-proxy, --output-document=/dev/null, "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 5s
      start_period: 5m
    stop_grace_period: 2m # a database that was killed cannot be dumped

secrets:
  neo4j-auth:
    file: secrets/neo4j-auth

volumes:
  neo4j:
  neo4j-logs:
