"""Semantic search with the embedding model that the user has chosen.

A vector records the fingerprint of its model and the digest of its text, and counts only while both
are current. So nothing need be cleared when either changes: `backfill` makes what is missing, and
until then the fact is found by its words alone. Neither numpy nor a model is imported until needed.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.storage.protocol import FactFilter, Store, Unavailable
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.knowledge.vectors.config import BACKGROUND_TIMEOUT, VectorConfig, VectorConfigs
from memex_v1.knowledge.vectors.loaded_model import LoadedModel, passage, passage_of
from memex_v1.knowledge.vectors.protocol import SemanticMatch, SemanticSearch
from memex_v1.util.errors import MemexError

_CURSOR = "local embedded"  # in the store: a fingerprint, and how far `backfill` has come with it
_BATCH = 16
_SHORT = 200  # characters, which a local model embeds in under 10 ms
_FOREGROUND_TIMEOUT = 1.5  # seconds, for an endpoint that an agent is waiting for
_FAILURE_PAUSE = 30  # seconds after a failure


class _Stores(Protocol):
    home: Path

    @property
    def registry(self) -> Registry: ...
    def store_of(self, project: str) -> Store: ...
    def is_mirrored(self, project: str) -> bool: ...


class VectorSearch(SemanticSearch):
    def __init__(self, manager: _Stores) -> None:
        self._manager, self._store_of, self._lock = manager, manager.store_of, threading.Lock()
        self._loaded: LoadedModel | None = None
        self._server_thread: ThreadPoolExecutor | None = None
        self._pending: list[Future[object]] = []  # that thread's last job, if any
        self._failure: tuple[VectorConfig | None, float, str] = None, 0, ""

    @property
    def configs(self) -> VectorConfigs:
        return VectorConfigs(self._manager.home, self._manager.registry)

    @property
    def model(self) -> str:
        return config.name if (config := self.configs.current) else ""

    @property
    def trouble(self) -> str:
        config, _, reason = self._failure
        return reason if config == self.configs.current else ""

    def warm_up(self, project: str = "") -> None:
        """Load the model and the project's vectors in a server, before anyone waits for them."""
        self._server_thread = self._server_thread or ThreadPoolExecutor(1, "vectors")
        if self.model:
            self._later(self._search, project, "warm up", FactFilter(limit=1))

    def near(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        wait(self._pending, _FOREGROUND_TIMEOUT)
        return self._search(project, text, where)

    def duplicates(self, project: str, text: str, where: FactFilter) -> list[str]:
        near = self._search(project, text, where) if len(passage(text)) <= _SHORT else []
        return [each.id for each in near if each.is_same]

    def _search(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        with self._usable_model() as model:
            if not (model and model.reads(text := passage(text))):
                return []
            store, config = self._store_of(project), model.config
            [vector] = model.vectors([text], _FOREGROUND_TIMEOUT)
            cosines = dict(store.nearest(project, config.fingerprint, vector, config.least, where))
            facts = store.facts(project, replace(where, ids=cosines)) if cosines else []
            outdated = self._without_vector(model, project, facts)  # revised, and not yet embedded
            matches = [
                SemanticMatch(f.id, cosines[f.id], model.is_same(text, f, cosines[f.id]))
                for f in facts
                if f.id not in outdated
            ]
            return sorted(matches, key=lambda match: -match.cosine)
        return []  # the model failed

    def embed_facts(self, project: str, facts: Sequence[Fact]) -> None:
        """Embed new facts. A server does long ones after it answers, and its next search waits."""

        def embed() -> None:
            with suppress(Unavailable), self._usable_model() as model:  # the write itself is made
                if model:
                    self._embed(model, project, facts, _FOREGROUND_TIMEOUT)

        if self.model and sum(len(passage_of(fact)) for fact in facts) > _SHORT:
            self._later(embed)
        else:
            embed()

    def _later(self, work: Callable[..., object], *arguments: object) -> None:
        """Run in the server's thread, if there is one. What fails there is left for `backfill`."""
        if self._server_thread:
            self._pending = [self._server_thread.submit(work, *arguments)]
        else:
            work(*arguments)

    def backfill(self, project: str, most: int | None = None) -> int:
        done = 0
        while (most is None or done < most) and self.is_behind(project):
            with self._usable_model() as model:
                if model is None:
                    break
                done += self._advance(model, project, min(_BATCH, most - done) if most else _BATCH)
        return done

    def is_behind(self, project: str) -> bool:
        """Tell whether `backfill` has facts to look at, without loading a model."""
        if (config := self.configs.current) is None:
            return False
        with suppress(MemexError, OSError):
            if config.restamped() == config:
                cursor = self._cursor(project, config)
                return bool(self._store_of(project).changed(project, cursor, 1))
        return True

    def coverage(self, project: str) -> tuple[int, int]:
        """Return how many live facts have a vector of the model, and how many there are."""
        store, config = self._store_of(project), self.configs.current
        ids = store.ids(project, FactFilter(limit=store.count(project, FactFilter())))
        return len(store.embedded(project, config.fingerprint, ids)) if config else 0, len(ids)

    def _cursor(self, project: str, config: VectorConfig) -> int:
        meta_key = self._meta_key(project, config)
        fingerprint, cursor = self._store_of(project).get_meta(project, meta_key) or ("", 0)
        return int(cursor) if fingerprint == config.fingerprint else 0

    def _meta_key(self, project: str, config: VectorConfig) -> str:
        """A shared store needs a cursor for each model, since teammates choose their own."""
        return f"{_CURSOR} {config.fingerprint}" if self._manager.is_mirrored(project) else _CURSOR

    def _advance(self, model: LoadedModel, project: str, count: int) -> int:
        """Embed the next batch. Ended facts are skipped; restoring one brings it up again."""
        store = self._store_of(project)
        if not (changed := store.changed(project, self._cursor(project, model.config), count)):
            return 0
        facts = store.facts(project, FactFilter(ids=dict(changed)))
        done = self._embed(model, project, facts, BACKGROUND_TIMEOUT)
        if self._is_still_configured(model):
            reached = model.config.fingerprint, changed[-1][1]
            store.put_meta(project, {self._meta_key(project, model.config): reached})
        return done

    def _embed(
        self, model: LoadedModel, project: str, facts: Sequence[Fact], timeout: float
    ) -> int:
        lacking = self._without_vector(model, project, facts)
        taken = [fact for fact in facts if fact.id in lacking and model.takes(fact)]
        if not (made := model.rows(taken, timeout)) or not self._is_still_configured(model):
            return 0
        store = self._store_of(project)
        now = store.facts(project, FactFilter(ids=made, ended=True))  # one may be revised meanwhile
        rows = {fact.id: made[fact.id] for fact in now if made[fact.id][0] == model.digest(fact)}
        store.put_vectors(project, model.config.fingerprint, rows)
        return len(rows)

    def _is_still_configured(self, model: LoadedModel) -> bool:
        """The user may have switched meanwhile, and old vectors must not replace the new."""
        return self.configs.current == model.config

    def _without_vector(self, model: LoadedModel, project: str, facts: Sequence[Fact]) -> set[str]:
        digests = {fact.id: model.digest(fact) for fact in facts}
        stored = self._store_of(project).embedded(project, model.config.fingerprint, digests)
        return {id for id, digest in digests.items() if stored.get(id) != digest}

    @contextmanager
    def _usable_model(self) -> Iterator[LoadedModel | None]:
        """Yield the model, or None if it is off or has just failed. Its failures are swallowed."""
        model, config = None, self.configs.current
        failed, until, _ = self._failure
        if config is None:
            self._loaded = None
        elif config != failed or time.monotonic() >= until:
            with self._noting_failure(config):
                model = self._load(config)
        with self._noting_failure(model.config if model else config):
            yield model
            if model and model.answered_at > until - _FAILURE_PAUSE:
                self._failure = None, 0, ""

    @contextmanager
    def _noting_failure(self, config: VectorConfig | None) -> Iterator[None]:
        try:
            yield
        except Unavailable:  # the store's failure, and not the model's
            raise
        except (MemexError, OSError) as error:
            self._failure = config, time.monotonic() + _FAILURE_PAUSE, str(error)

    def _load(self, config: VectorConfig) -> LoadedModel:
        with self._lock:
            now, key = config.restamped(), self.configs.key(config)
            if self._loaded and (self._loaded.config, self._loaded.key) == (now, key):
                return self._loaded
            embedder = now.load(key)
            if now != config:
                now = now.calibrated(embedder)
                self.configs.amend(config, now)
            self._loaded = LoadedModel(now, key, embedder)
            return self._loaded
