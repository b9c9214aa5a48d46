"""The stored link from a project to its team server. Only `memex team join` makes one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.storage.setting import StoredSetting, is_safe_url
from memex_v1.util.errors import MemexError

_AUTHORITIES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


class TeamLink(NamedTuple):
    url: str
    authorities: str = ""  # a file or a folder of certificates, in place of the system's
    name: str = ""  # these two are the key's, as the server gave them
    role: str = KeyRole.VIEWER

    @classmethod
    def to(cls, url: str, environment: Mapping[str, str], allow_http: bool = False) -> TeamLink:
        """Check a URL and build a link. It records the CA variables, which the daemon lacks."""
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


class TeamLinks(StoredSetting[TeamLink]):
    name, suffix = "team", ".team"

    def _parse(self, stored: Any) -> TeamLink:
        return TeamLink(*stored)

    def _target(self, value: TeamLink) -> list[str]:
        return [value.url, value.authorities]

    def key(self, project: str, link: TeamLink) -> str:
        if key := self.secret(project, link):
            return key
        raise MemexError(f"This machine has no key for {link.url}. Run `memex team join` again.")
