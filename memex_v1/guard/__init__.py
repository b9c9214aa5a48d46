"""Optimistic concurrency control for an agent: keep its read set, validate it before each write.

    reads.py      which lines of which files some output showed
    sight.py      what the agent therefore knows of one file; snapshot.py, of a worktree
    draft.py      what an edit would do to the files
    grounding.py  which symbols the edit rests on, and which of those differ from what is known
    policy.py     whether each difference holds the edit, advises, or passes
    notice.py     the text; what it shows goes back into the snapshot, so an edit is held once

Nothing here knows any host's format: hosts speak in the values of events.py and edits.py.
"""
