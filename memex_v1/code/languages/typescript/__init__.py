"""TypeScript, TSX and JavaScript: their syntax, their modules, and what Prettier may change."""
