"""Each agent's state: its snapshots and its current turn, how they change, and their storage."""
