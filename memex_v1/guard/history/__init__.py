"""What outlasts an agent: who wrote what, backups of destroyed work, and past verdicts."""
