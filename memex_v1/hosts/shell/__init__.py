"""Work out what a shell command reads and writes, without running it.

`syntax` turns the text into simple commands, with `heredocs`, `words` and `wrappers`. From those,
`writes` predicts the edit and `reads` says what kind of output to expect, which `output` then
splits into excerpts. Whatever cannot be known is left out and makes the script opaque.

Patterns here say `(?>(?:x)*)` for `(?:x)*+`, which Python before 3.11.5 matches wrongly.
"""

from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.output import search_hits
from memex_v1.hosts.shell.script import Script, parse_command

__all__ = ["UNKNOWN", "Command", "Script", "parse_command", "search_hits"]
