"""The code graph: how it is derived from files, moved from commit to commit, and read.

A store holds one *line* of commits, the first parents of a checkout's HEAD. Each row says from
which commit's time until which it was true of the code (valid time), and from when until when memex
held that to be so (recorded time). No row is deleted: a commit ends valid time, and a rebase or a
commit on another branch ends recorded time for what the line no longer has.

Any other view, such as uncommitted work, another branch or an old commit, is an *overlay*: the
parts of the files that differ from the nearest commit of the line, worked out in memory.
"""
