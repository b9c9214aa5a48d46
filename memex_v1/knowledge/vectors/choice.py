"""The user's choice of a model: one for all projects, made only by a command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memex_v1.errors import MemexError
from memex_v1.knowledge.models.consent import Consent, Consents, is_safe
from memex_v1.knowledge.registry import Registry
from memex_v1.knowledge.vectors import folder
from memex_v1.knowledge.vectors.scale import PROBES, Scale

if TYPE_CHECKING:
    from memex_v1.knowledge.vectors.embedder import Embedder

USUAL = "Xenova/all-MiniLM-L6-v2"
PATIENCE = 30  # seconds, for an endpoint that no agent is waiting for

_USER, _SETTING = "", "vectors"  # no project has this id
_NO_KEY = "none"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class Choice(NamedTuple):
    name: str
    folder: str = ""
    url: str = ""
    # The rest is learnt from the model.
    stamp: str = ""  # of its files
    fingerprint: str = ""  # which each vector records
    width: int = 0
    least: float = 0
    same: float = 1

    @classmethod
    def local(cls, source: str) -> Choice:
        """What looks like a name is one, so a repository's folder cannot stand in for a model."""
        with _extra():
            if _HUB_NAME.fullmatch(source):
                return cls(source, str(folder.download(source)))
        path = os.path.abspath(os.path.expanduser(source))
        return cls(path, path)

    @classmethod
    def served(cls, url: str, model: str) -> Choice:
        if not is_safe(url):  # which is not repeated, since it may hold a password
            raise MemexError(
                "The URL must start with https://, or http:// for this machine, and have no "
                "password or query in it. Ollama's is http://localhost:11434/v1."
            )
        return cls(model, url=url.rstrip("/").removesuffix("/embeddings"))

    def load(self, key: str) -> Embedder:
        with _extra():
            if self.url:
                from memex_v1.knowledge.vectors.endpoint import Endpoint

                return Endpoint(self.url, self.name, key)
            from memex_v1.knowledge.vectors.local import LocalModel

            return LocalModel(Path(self.folder))

    def restamped(self) -> Choice:
        return self._replace(stamp=folder.stamp(Path(self.folder))) if self.folder else self

    def examined(self, embedder: Embedder) -> Choice:
        probes = embedder.embed(PROBES, PATIENCE)
        least, same = Scale.of(probes)
        fingerprint = embedder.fingerprint(probes[0])
        return self._replace(fingerprint=fingerprint, width=len(probes[0]), least=least, same=same)


class Choices:
    """An endpoint takes consent as well, so a database from elsewhere sends nothing anywhere."""

    def __init__(self, home: Path, registry: Registry) -> None:
        self._registry, self._consents = registry, Consents(home, registry)

    @property
    def current(self) -> Choice | None:
        fields = self._registry.setting(_USER, _SETTING)
        return (
            Choice(**{k: v for k, v in fields.items() if k in Choice._fields}) if fields else None
        )

    def make(self, choice: Choice, key: str = "") -> Choice:
        """The last one stays, unless this one works."""
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise MemexError("That is no API key: one has only ASCII characters, and no spaces.")
        choice = choice.restamped().examined(choice.load(key))
        if choice.url:
            self._consents.give(_USER, _consent(choice), key or _NO_KEY)
        else:
            self._consents.withdraw(_USER)
        self._registry.set(_USER, _SETTING, choice._asdict())
        return choice

    def amend(self, old: Choice, new: Choice) -> None:
        if self.current == old:
            self._registry.set(_USER, _SETTING, new._asdict())

    def withdraw(self) -> None:
        self._consents.withdraw(_USER)
        self._registry.set(_USER, _SETTING, None)

    def key(self, choice: Choice) -> str:
        key = self._consents.key(_USER, _consent(choice)) if choice.url else _NO_KEY
        if not key:
            raise MemexError(
                f"Nothing is sent to {choice.url}, which was not chosen on this machine. "
                "Choose it with `memex vectors use --url URL --model NAME`."
            )
        return "" if key == _NO_KEY else key


def _consent(choice: Choice) -> Consent:
    return Consent(_SETTING, choice.name, choice.url)


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MemexError(
            f"Vectors need {error.name or 'a package'}, which cannot be imported. Install "
            "memex with its extra, as in `pipx install --force '/path/to/memex[vectors]'`."
        ) from error
