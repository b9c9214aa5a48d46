"""A project's settings for its language model: the user's opt-in, and the pause after failures."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from memex_v1.knowledge.llm.providers import PROVIDER_DEFAULTS, Provider
from memex_v1.knowledge.storage.setting import StoredSetting, is_safe_url
from memex_v1.util.errors import MemexError

DeniedIn = Callable[[Path], Callable[[str], bool]]  # for a worktree, a test of its paths
BACKOFF_SETTING = "model pace"  # not in the store, since a key and a network are one machine's own

_MODEL = re.compile(r"\w[\w.:@/-]{0,99}", re.ASCII)


class Backoff(NamedTuple):
    due: float = 0  # of the next request
    failures: int = 0  # in a row
    reason: str = ""  # of the last failure, and its time
    failed: float = 0


class Consent(NamedTuple):
    provider: str
    model: str
    base_url: str

    @classmethod
    def to(cls, provider: Provider, model: str = "", base_url: str = "") -> Consent:
        defaults = PROVIDER_DEFAULTS[provider]
        model, base_url = model or defaults.model, base_url or defaults.base_url
        if not _MODEL.fullmatch(model) or ".." in model:
            raise MemexError(f"That is no model's name. One is {defaults.model}.")
        if not is_safe_url(base_url):  # which is not repeated, since it may hold a password
            raise MemexError(
                "The base URL must start with https://, or http:// for this machine, and have no "
                "password or query in it."
            )
        return cls(provider, model, base_url.rstrip("/"))


class Consents(StoredSetting[Consent]):
    name = "model"

    def _parse(self, stored: Any) -> Consent:
        return Consent(*stored)

    def _target(self, value: Consent) -> Consent:
        return value
