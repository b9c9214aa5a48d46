"""The snapshot: what one agent has seen of a worktree, which is its read set.

A `Snapshot` has a `SeenFile` for each file that the agent has met. In the simple case that is one
version of the file, by its hash, and the rows of it that reached the model, as bits of an integer.
Rows come from matching a tool's output with the file (match_output.py), from the agent's own edits,
and from notices. A read waits as a `PendingRead` until the model's turn ends, because the other
calls of that turn were written without it.

It gets harder when the agent meets a newer version and sees only part of what changed. Two things
are then kept beside the latest version. Each symbol whose change it missed stays *stale*, at the
version in which it last saw it: checks of symbols compare with that. And the *believed text* has
new lines where it looked and old lines elsewhere: checks of lines compare with that.

Left out on purpose: the snapshot does not know what the model has forgotten, so a compaction takes
nothing out of it. It holds no symbols of files that were never read: when an agent knows one only
from a use, the view at the time of that read leads to it. And it never looks at the disk, or says
that anything has changed. The checks do that.
"""
