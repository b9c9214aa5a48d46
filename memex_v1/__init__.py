"""memex holds a coding agent's edit when the code that it rests on has changed.

The `memex` command is the public surface. No Python name in this package is public.
"""

__version__ = "0.1.0"
