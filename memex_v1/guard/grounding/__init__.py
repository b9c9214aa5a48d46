"""What the checks share: what an edit would write, what it rests on, and how that is compared."""
