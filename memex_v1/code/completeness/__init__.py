"""Read the sets that code must cover in full, and the code that covers them.

sets.py finds an interface's required members and an enum's cases. implementations.py and
matches.py find what covers them. None of them follows a name to another file.
"""
