"""memex's benchmarks, on real history. Run `python -m bench --help`."""
