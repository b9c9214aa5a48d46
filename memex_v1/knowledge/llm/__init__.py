"""Use a language model to distil decisions from commits and explain them, if the user opts in.

This is the only way by which a repository's text leaves the machine. `consent` says whether it may
and to where, `commit_prompt` what is said of a commit, and `client` sends it. Commits are
untrusted, and so is whatever a model makes of them.
"""
