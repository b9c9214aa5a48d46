"""Derive the code graph from files, move it from commit to commit, and read it.

One parse of a file gives its *summary*: symbols, calls and imports, cached by blob. *Linking*
resolves those names against the other files' summaries, and gives the file's nodes and edges. After
a change, `invalidation.py` finds the files whose edges may differ, and only those are linked again.
Any route to a view must give the graph that a full index of it gives.

A store holds one *indexed history*: the first parents of a checkout's HEAD, one *step* a commit.
Each row has a valid time (when it was true of the code) and a recorded time (when memex held that
to be so). No row is deleted: a commit ends valid time, and a rebase ends recorded time. Any other
view, such as uncommitted work or a branch, is an *overlay* on the nearest step, held in memory.

Left out on purpose: type inference, so a call through a value whose type the syntax does not tell
has no edge; the code of dependencies; and a stored graph per branch, which would multiply the rows.
"""
