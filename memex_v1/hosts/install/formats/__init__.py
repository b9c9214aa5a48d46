"""Edit JSON, TOML and YAML settings, and leave all their other bytes as they are."""
