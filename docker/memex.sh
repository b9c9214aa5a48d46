#!/bin/sh
# The image's `memex`. It takes the password from the file that Neo4j's own image reads.
# An entry point would not do, since `docker exec` passes those by.
set -eu

if [ -n "${NEO4J_AUTH_FILE:-}" ]; then
  auth=$(cat "$NEO4J_AUTH_FILE")
  case $auth in
    neo4j/?*) export NEO4J_PASSWORD="${auth#neo4j/}" ;;
    *) echo "memex: $NEO4J_AUTH_FILE must hold one line, neo4j/PASSWORD." >&2; exit 1 ;;
  esac
fi
exec /opt/memex/bin/memex "$@"
