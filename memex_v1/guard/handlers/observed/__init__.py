"""Observe the effect of a call that could not be predicted whole, and judge it by the same rules.

calls.py notes a worktree's state before the call, and compares it afterwards. writes.py lists the
files that changed and says whose each change is, git.py does the same for the branch, the index and
the stash, and losses.py finds what the writes took away. The checks then run as on a prediction,
and recording.py brings the write log and the snapshot up to date.
"""
