"""Go: its syntax, and how its packages are found."""
