"""The user's choice of an embedding model: one for all projects, made only by a command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memex_v1.knowledge.storage.setting import StoredSetting, check_api_key, is_safe_url
from memex_v1.knowledge.vectors import model_files
from memex_v1.knowledge.vectors.calibration import PROBES, thresholds
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.vectors.embedder import Embedder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BACKGROUND_TIMEOUT = 30  # seconds, for an endpoint that no agent is waiting for

_USER = ""  # in place of a project's id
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
    least: float = 0  # the cosine from which a text bears on another
    same: float = 1  # and from which it may say the same

    @classmethod
    def local(cls, source: str) -> VectorConfig:
        """Name a folder or a Hugging Face model. A name wins, so a repository cannot fake one."""
        with _needs_extra():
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
        with _needs_extra():
            if self.url:
                from memex_v1.knowledge.vectors.endpoint import EndpointEmbedder

                return EndpointEmbedder(self.url, self.name, key)
            from memex_v1.knowledge.vectors.local import LocalEmbedder

            return LocalEmbedder(Path(self.folder))

    def restamped(self) -> VectorConfig:
        return self._replace(stamp=model_files.stamp(Path(self.folder))) if self.folder else self

    def calibrated(self, embedder: Embedder) -> VectorConfig:
        probes = embedder.embed(PROBES, BACKGROUND_TIMEOUT)
        least, same = thresholds(probes)
        fingerprint = embedder.fingerprint(probes[0])
        return self._replace(fingerprint=fingerprint, width=len(probes[0]), least=least, same=same)


class VectorConfigs(StoredSetting[VectorConfig]):
    """An endpoint has a secret even without a key, so that a copied database sends nothing."""

    name = "vectors"

    def _parse(self, stored: Any) -> VectorConfig:
        return VectorConfig(**{k: v for k, v in stored.items() if k in VectorConfig._fields})

    def _target(self, value: VectorConfig) -> list[str]:
        return [self.name, value.name, value.url]

    def _dump(self, value: VectorConfig) -> object:
        return value._asdict()

    @property
    def current(self) -> VectorConfig | None:
        return self.get(_USER)

    def save(self, config: VectorConfig, key: str = "") -> VectorConfig:
        """Try the model and store its config. If it does not work, the last one stays."""
        check_api_key(key or _NO_KEY)
        config = config.restamped().calibrated(config.load(key))
        self.put(_USER, config, (key or _NO_KEY) if config.url else None)
        self._registry.set(_USER, "model", self._target(config) if config.url else None)
        return config

    def amend(self, old: VectorConfig, new: VectorConfig) -> None:
        if self.current == old:
            self._registry.set(_USER, self.name, self._dump(new))

    def delete(self, project: str = _USER) -> None:
        super().delete(project)
        self._registry.set(project, "model", None)  # where consent to an endpoint is recorded

    def key(self, config: VectorConfig) -> str:
        key = self.secret(_USER, config) if config.url else _NO_KEY
        if not key:
            raise MemexError(
                f"Nothing is sent to {config.url}, which was not chosen on this machine. "
                "Choose it with `memex vectors use --url URL --model NAME`."
            )
        return "" if key == _NO_KEY else key


@contextmanager
def _needs_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MemexError(
            f"Vectors need {error.name or 'a package'}, which cannot be imported. Install "
            "memex with its extra, as in `pipx install --force '/path/to/memex[vectors]'`."
        ) from error
