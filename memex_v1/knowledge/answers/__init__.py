"""Build what tools and hooks say: a module for each kind of question, from a view to a packet."""
