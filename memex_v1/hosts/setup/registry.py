"""Every host that memex can be installed in."""

from memex_v1.hosts.claude.setup import CLAUDE
from memex_v1.hosts.codex.setup import CODEX

HOSTS = {host.name: host for host in (CLAUDE, CODEX)}
