"""Read one project at one moment. Start at `view.py`."""
