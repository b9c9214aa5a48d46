"""Rust: its syntax, how its modules are found, and what rustfmt may change."""
