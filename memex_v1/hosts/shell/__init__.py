"""Work out what a shell command reads and writes, without running it.

`syntax` turns the text into simple commands, with `heredocs`, `words` and `wrappers`. From those,
`writes` predicts the edit, `targets` lists the files that are written in other ways, and `git` says
what is done to git's state. `reads` says what kind of output to expect, which `output` then splits
into excerpts. Whatever cannot be known is left out: the guard observes every script that may write.

Patterns here say `(?>(?:x)*)` for `(?:x)*+`, which Python before 3.11.5 matches wrongly.
"""

from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.output import numbered_readings, search_hits
from memex_v1.hosts.shell.script import Script, parse_command

__all__ = ["UNKNOWN", "Command", "Script", "numbered_readings", "parse_command", "search_hits"]
