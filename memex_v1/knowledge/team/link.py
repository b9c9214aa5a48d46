"""Which team server a project has joined. Only `memex team join` makes a link."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.storage.consent import is_safe_url
from memex_v1.knowledge.storage.keyring import SecretFile
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.util.errors import MemexError

_SETTING = "team"
_AUTHORITIES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


class TeamLink(NamedTuple):
    url: str
    authorities: str = ""  # a file or a folder of certificates, in place of the system's
    name: str = ""  # these two are the key's, as the server gave them
    role: str = KeyRole.VIEWER

    @classmethod
    def to(cls, url: str, environment: Mapping[str, str], allow_http: bool = False) -> TeamLink:
        """The daemon has no environment of its own, so what this one says is written down."""
        url = re.sub(r"^\w+", lambda scheme: scheme[0].lower(), url.strip("\ufeff \t\r\n"))
        if not is_safe_url(re.sub("^http:", "https:", url)):  # not repeated: it may hold a password
            raise MemexError(
                "That is no server's URL. Give one such as https://memex.example.com, with no "
                "password or query in it."
            )
        if not (is_safe_url(url) or allow_http):
            raise MemexError(
                f"Over {url}, anyone on the network could read the key and the facts. Use "
                "https://, or add --allow-http if you trust the network."
            )
        given = next(filter(None, map(environment.get, _AUTHORITIES)), "")
        root = re.sub(r"(?<!/)/mcp$", "", url.rstrip("/"))  # which is the address that it prints
        is_needed = given and url.startswith("https:")
        return cls(root, os.path.abspath(given) if is_needed else "")

    @property
    def sends(self) -> bool:
        return self.role != KeyRole.VIEWER


class TeamLinks:
    def __init__(self, home: Path, registry: Registry) -> None:
        self._home, self._registry = home, registry

    def of(self, project: str) -> TeamLink | None:
        given = self._registry.setting(project, _SETTING)
        return TeamLink(*given) if given else None

    def key(self, project: str, link: TeamLink) -> str:
        if not (key := self._secret(project).get([link.url, link.authorities])):
            raise MemexError(
                f"This machine has no key for {link.url}. Run `memex team join` again."
            )
        return key

    def save(self, project: str, link: TeamLink, key: str) -> None:
        self._secret(project).put([link.url, link.authorities], key)
        self._registry.set(project, _SETTING, link)

    def cut(self, project: str) -> None:
        self._registry.set(project, _SETTING, None)
        self._secret(project).drop()

    def _secret(self, project: str) -> SecretFile:
        return SecretFile(self._home, project, ".team")
