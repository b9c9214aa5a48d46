from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from memex_v1.knowledge.llm.providers import PROVIDER_DEFAULTS, Provider
from memex_v1.knowledge.storage.consent import _PRINTABLE, is_safe_url
from memex_v1.knowledge.storage.keyring import SecretFile
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.util.errors import MemexError

_SETTING = "model"
_MODEL = re.compile(r"\w[\w.:@/-]{0,99}", re.ASCII)


class Consent(NamedTuple):
    provider: str
    model: str
    base_url: str

    @classmethod
    def to(cls, provider: Provider, model: str = "", base_url: str = "") -> Consent:
        model, base_url = (
            model or PROVIDER_DEFAULTS[provider].model,
            base_url or PROVIDER_DEFAULTS[provider].base_url,
        )
        if not _MODEL.fullmatch(model) or ".." in model:
            raise MemexError(
                f"That is no model's name. One is {PROVIDER_DEFAULTS[provider].model}."
            )
        if not is_safe_url(base_url):  # which is not repeated, since it may hold a password
            raise MemexError(
                "The base URL must start with https://, or http:// for this machine, and have no "
                "password or query in it."
            )
        return cls(provider, model, base_url.rstrip("/"))


class Consents:
    def __init__(self, home: Path, registry: Registry) -> None:
        self._home, self._registry = home, registry

    def of(self, project: str) -> Consent | None:
        given = self._registry.setting(project, _SETTING)
        return Consent(*given) if given else None

    def key(self, project: str, consent: Consent) -> str:
        """Nothing, unless it was given for just this model and address."""
        return SecretFile(self._home, project).get(consent)

    def give(self, project: str, consent: Consent, key: str) -> None:
        if not _PRINTABLE.fullmatch(key):
            raise MemexError("That is no API key: one has only ASCII characters, and no spaces.")
        SecretFile(self._home, project).put(consent, key)
        self._registry.set(project, _SETTING, consent)

    def delete(self, project: str) -> None:
        SecretFile(self._home, project).drop()
        self._registry.set(project, _SETTING, None)
