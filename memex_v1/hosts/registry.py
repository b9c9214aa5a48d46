"""The hosts that memex can be installed in, by their names on the command line."""

from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.codex.install import CODEX
from memex_v1.hosts.cursor.install import CURSOR
from memex_v1.hosts.gemini.install import GEMINI
from memex_v1.hosts.hermes.install import HERMES
from memex_v1.hosts.install.host import Host
from memex_v1.hosts.kiro.install import KIRO

HOSTS: dict[str, Host] = {host.name: host for host in (CLAUDE, CODEX, GEMINI, CURSOR, KIRO, HERMES)}
