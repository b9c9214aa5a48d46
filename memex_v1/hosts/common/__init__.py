"""What the hosts' hook adapters share."""
