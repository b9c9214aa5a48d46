"""Optimistic concurrency control for an agent: keep its read set, validate it before each write.

    guard, handling           an agent's events come in
    reads, learning           which lines some output showed, and how they get into the snapshot
    sight, snapshot, recall   what the agent knows of a file, of a worktree, and of one symbol
    calls, draft, aftermath   a call: the check before it, what it would write, what it did
    grounding, scene          what an edit rests on, and the files in which that is looked up
    findings, policy          each difference, and whether it holds the edit, advises or passes
    telling, notice, pauses   the text; what it shows joins the snapshot, so an edit is held once
    ledger, ownership         who wrote what; with sweeps and copies, the care for others' work
    branches, merge           the same questions, asked of a merge that has not been made

Nothing here knows any host's format: hosts speak in the values of events.py and edits.py.
"""
