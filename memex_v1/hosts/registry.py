"""Every host that memex can be installed in."""

from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.codex.install import CODEX
from memex_v1.hosts.cursor.install import CURSOR
from memex_v1.hosts.gemini import GEMINI
from memex_v1.hosts.hermes import HERMES
from memex_v1.hosts.install.host import Host
from memex_v1.hosts.kiro.install import KIRO

HOSTS: dict[str, Host] = {host.name: host for host in (CLAUDE, CODEX, GEMINI, CURSOR, KIRO, HERMES)}
