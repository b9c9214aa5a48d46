"""The store for teams: a Neo4j database. Start at `store`; docs/v1/neo4j.md draws the schema."""
