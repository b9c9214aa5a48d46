"""The user's choice of a model: one for all projects, made only by a command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memex_v1.knowledge.llm.consent import Consent, Consents
from memex_v1.knowledge.storage.consent import is_safe_url
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.knowledge.vectors import model_files
from memex_v1.knowledge.vectors.calibration import PROBES, Thresholds
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.vectors.embedder import Embedder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BACKGROUND_TIMEOUT = 30  # seconds, for an endpoint that no agent is waiting for

_USER, _SETTING = "", "vectors"  # no project has this id
_NO_KEY = "none"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class VectorConfig(NamedTuple):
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
    def local(cls, source: str) -> VectorConfig:
        """What looks like a name is one, so a repository's folder cannot stand in for a model."""
        with _extra():
            if _HUB_NAME.fullmatch(source):
                return cls(source, str(model_files.download(source)))
        path = os.path.abspath(os.path.expanduser(source))
        return cls(path, path)

    @classmethod
    def endpoint(cls, url: str, model: str) -> VectorConfig:
        if not is_safe_url(url):  # which is not repeated, since it may hold a password
            raise MemexError(
                "The URL must start with https://, or http:// for this machine, and have no "
                "password or query in it. Ollama's is http://localhost:11434/v1."
            )
        return cls(model, url=url.rstrip("/").removesuffix("/embeddings"))

    def load(self, key: str) -> Embedder:
        with _extra():
            if self.url:
                from memex_v1.knowledge.vectors.endpoint import EndpointEmbedder

                return EndpointEmbedder(self.url, self.name, key)
            from memex_v1.knowledge.vectors.local import LocalEmbedder

            return LocalEmbedder(Path(self.folder))

    def restamped(self) -> VectorConfig:
        return self._replace(stamp=model_files.stamp(Path(self.folder))) if self.folder else self

    def examined(self, embedder: Embedder) -> VectorConfig:
        probes = embedder.embed(PROBES, BACKGROUND_TIMEOUT)
        least, same = Thresholds.of(probes)
        fingerprint = embedder.fingerprint(probes[0])
        return self._replace(fingerprint=fingerprint, width=len(probes[0]), least=least, same=same)


class VectorConfigs:
    """An endpoint takes consent as well, so a database from elsewhere sends nothing anywhere."""

    def __init__(self, home: Path, registry: Registry) -> None:
        self._registry, self._consents = registry, Consents(home, registry)

    @property
    def current(self) -> VectorConfig | None:
        fields = self._registry.setting(_USER, _SETTING)
        return (
            VectorConfig(**{k: v for k, v in fields.items() if k in VectorConfig._fields})
            if fields
            else None
        )

    def save(self, choice: VectorConfig, key: str = "") -> VectorConfig:
        """The last one stays, unless this one works."""
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise MemexError("That is no API key: one has only ASCII characters, and no spaces.")
        choice = choice.restamped().examined(choice.load(key))
        if choice.url:
            self._consents.give(_USER, _consent(choice), key or _NO_KEY)
        else:
            self._consents.delete(_USER)
        self._registry.set(_USER, _SETTING, choice._asdict())
        return choice

    def amend(self, old: VectorConfig, new: VectorConfig) -> None:
        if self.current == old:
            self._registry.set(_USER, _SETTING, new._asdict())

    def delete(self) -> None:
        self._consents.delete(_USER)
        self._registry.set(_USER, _SETTING, None)

    def key(self, choice: VectorConfig) -> str:
        key = self._consents.key(_USER, _consent(choice)) if choice.url else _NO_KEY
        if not key:
            raise MemexError(
                f"Nothing is sent to {choice.url}, which was not chosen on this machine. "
                "Choose it with `memex vectors use --url URL --model NAME`."
            )
        return "" if key == _NO_KEY else key


def _consent(choice: VectorConfig) -> Consent:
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
