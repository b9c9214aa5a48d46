"""The stores (SQLite and Neo4j, behind `protocol`), and this machine's settings and secrets."""
