"""What to do on each hook: run the checks, get a decision, reply, and record. See dispatch.py."""
