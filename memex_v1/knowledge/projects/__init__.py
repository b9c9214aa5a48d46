"""Open projects, keep their stores current, and make views of them. Start at `manager.py`."""
