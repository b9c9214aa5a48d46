"""Which team server a project has joined. Only `memex team join` makes a link."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memex_v1.errors import MemexError
from memex_v1.knowledge.models.consent import is_safe
from memex_v1.knowledge.registry import Registry
from memex_v1.knowledge.team.keys import Role
from memex_v1.knowledge.vault import Vault

_AUTHORITIES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


class Link(NamedTuple):
    url: str
    authorities: str = ""  # a file or a folder of certificates, in place of the system's
    name: str = ""  # these two are the key's, as the server gave them
    role: str = Role.VIEWER

    @classmethod
    def to(cls, url: str, environment: Mapping[str, str], allow_http: bool = False) -> Link:
        """The daemon has no environment of its own, so what this one says is written down."""
        url = re.sub(r"^\w+", lambda scheme: scheme[0].lower(), url.strip("\ufeff \t\r\n"))
        if not is_safe(re.sub("^http:", "https:", url)):  # not repeated: it may hold a password
            raise MemexError(
                "That is no server's URL. Give one such as https://memex.example.com, with no "
                "password or query in it."
            )
        if not (is_safe(url) or allow_http):
            raise MemexError(
                f"Over {url}, anyone on the network could read the key and the facts. Use "
                "https://, or add --allow-http if you trust the network."
            )
        given = next(filter(None, map(environment.get, _AUTHORITIES)), "")
        is_needed = given and url.startswith("https:")
        return cls(url.rstrip("/"), os.path.abspath(given) if is_needed else "")

    @property
    def sends(self) -> bool:
        return self.role != Role.VIEWER


class Links:
    def __init__(self, home: Path, registry: Registry) -> None:
        self._vault = Vault(home, registry, "team")

    def of(self, project: str) -> Link | None:
        given = self._vault.setting(project)
        return Link(*given) if given else None

    def key(self, project: str, link: Link) -> str:
        if not (key := self._vault.secret(project, link)):
            raise MemexError(
                f"This machine has no key for {link.url}. Run `memex team join` again."
            )
        return key

    def make(self, project: str, link: Link, key: str) -> None:
        self._vault.keep(project, link, key)

    def cut(self, project: str) -> None:
        self._vault.drop(project)
