"""The graph of a project's code through time, and the facts that are anchored to it."""
