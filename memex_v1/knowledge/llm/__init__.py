"""A language model, for a project whose user has opted in: it distils and explains commits.

This is the only way by which a repository's text leaves the machine. `consent` says whether it may
and to where, `account` what is said of a commit, and `asking` carries it. Commits are untrusted,
and so is whatever a model makes of them.
"""
