"""Every host that memex can be installed in."""

from memex_v1.hosts.claude.setup import CLAUDE
from memex_v1.hosts.codex.setup import CODEX
from memex_v1.hosts.cursor import CURSOR
from memex_v1.hosts.gemini import GEMINI
from memex_v1.hosts.hermes import HERMES
from memex_v1.hosts.kiro import KIRO
from memex_v1.hosts.setup.host import Host

HOSTS: dict[str, Host] = {host.name: host for host in (CLAUDE, CODEX, GEMINI, CURSOR, KIRO, HERMES)}
