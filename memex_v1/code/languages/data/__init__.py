"""JSON, YAML and TOML, whose symbols are their keys."""
