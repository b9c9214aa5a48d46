"""Facts by their meaning, with the model that the user has chosen.

A vector records the fingerprint of its model and the digest of its text, and counts only while both
are current. So nothing need be cleared when either changes: `fill` makes what is missing, and until
then the fact is found by its words alone.

No numpy or model is imported until one is needed.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.storage.protocol import FactFilter, Unavailable
from memex_v1.knowledge.vectors.config import BACKGROUND_TIMEOUT, VectorConfig, VectorConfigs
from memex_v1.knowledge.vectors.loaded_model import LoadedModel, passage, passage_of
from memex_v1.knowledge.vectors.protocol import SemanticMatch, SemanticSearch
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager

_CURSOR = "local embedded"  # in the store: a fingerprint, and how far `fill` has come with it
_BATCH = 16
_SHORT = 200  # characters, which a local model embeds in under 10 ms
_HURRY = 1.5  # seconds, for an endpoint that an agent is waiting for
_PAUSE = 30  # seconds after a failure


class VectorSearch(SemanticSearch):
    def __init__(self, manager: ProjectManager) -> None:
        self._manager, self._store_of, self._lock = manager, manager.store_of, threading.Lock()
        self._loaded: LoadedModel | None = None
        self._server_thread: ThreadPoolExecutor | None = None
        self._pending: list[Future[object]] = []  # the last that it was given, if any
        self._failure: tuple[VectorConfig | None, float, str] = None, 0, ""

    @property
    def configs(self) -> VectorConfigs:
        return VectorConfigs(self._manager.home, self._manager.registry)

    @property
    def model(self) -> str:
        return choice.name if (choice := self.configs.current) else ""

    @property
    def trouble(self) -> str:
        choice, _, reason = self._failure
        return reason if choice == self.configs.current else ""

    def warm_up(self, project: str = "") -> None:
        """For a server: load the model and the project's vectors before anyone waits for them."""
        self._server_thread = self._server_thread or ThreadPoolExecutor(1, "vectors")
        if self.model:
            self._later(self._ask, project, "warm up", FactFilter(limit=1))

    def near(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        wait(self._pending, _HURRY)
        return self._ask(project, text, where)

    def duplicates(self, project: str, text: str, where: FactFilter) -> list[str]:
        near = self._ask(project, text, where) if len(passage(text)) <= _SHORT else []
        return [each.id for each in near if each.is_same]

    def _ask(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        with self._trying() as model:
            if model and model.reads(text := passage(text)):
                return self._near(model, project, text, where)
        return []

    def _near(
        self, model: LoadedModel, project: str, text: str, where: FactFilter
    ) -> list[SemanticMatch]:
        store, fingerprint = self._store_of(project), model.choice.fingerprint
        [vector] = model.vectors([text], _HURRY)
        cosines = dict(store.nearest(project, fingerprint, vector, model.choice.least, where))
        facts = store.facts(project, replace(where, ids=cosines)) if cosines else []
        outdated = self._lacking(model, project, facts)  # revised, and not yet embedded
        near = [
            SemanticMatch(fact.id, cosines[fact.id], model.is_same(text, fact, cosines[fact.id]))
            for fact in facts
            if fact.id not in outdated
        ]
        return sorted(near, key=lambda each: -each.cosine)

    def embed_facts(self, project: str, facts: Sequence[Fact]) -> None:
        """A server answers a long text's write first, and its next search waits if need be."""

        def embed() -> None:
            with suppress(Unavailable), self._trying() as model:  # the write itself is made
                if model:
                    self._learn(model, project, facts, _HURRY)

        if self.model and sum(len(passage_of(fact)) for fact in facts) > _SHORT:
            self._later(embed)
        else:
            embed()

    def _later(self, work: Callable[..., object], *arguments: object) -> None:
        """What fails there, as when the library has been closed, is left for `fill`."""
        if self._server_thread:
            self._pending = [self._server_thread.submit(work, *arguments)]
        else:
            work(*arguments)

    def backfill(self, project: str, most: int | None = None) -> int:
        done = 0
        while (most is None or done < most) and self.is_behind(project):
            with self._trying() as model:
                if model is None:
                    break
                done += self._advance(model, project, min(_BATCH, most - done) if most else _BATCH)
        return done

    def is_behind(self, project: str) -> bool:
        """Whether `fill` has facts to look at. This loads no model."""
        if (choice := self.configs.current) is None:
            return False
        with suppress(MemexError, OSError):
            if choice.restamped() == choice:
                return bool(
                    self._store_of(project).changed(project, self._cursor(project, choice), 1)
                )
        return True

    def coverage(self, project: str) -> tuple[int, int]:
        """How many of the facts that hold have a vector of the model, and of how many."""
        store, choice = self._store_of(project), self.configs.current
        ids = store.ids(project, FactFilter(limit=store.count(project, FactFilter())))
        return len(store.embedded(project, choice.fingerprint, ids)) if choice else 0, len(ids)

    def _cursor(self, project: str, choice: VectorConfig) -> int:
        mark = self._mark(project, choice)
        fingerprint, cursor = self._store_of(project).get_meta(project, mark) or ("", 0)
        return int(cursor) if fingerprint == choice.fingerprint else 0

    def _mark(self, project: str, choice: VectorConfig) -> str:
        """A store that teammates share keeps the vectors of each one's model."""
        return f"{_CURSOR} {choice.fingerprint}" if self._manager.is_mirrored(project) else _CURSOR

    def _advance(self, model: LoadedModel, project: str, count: int) -> int:
        """A fact that has ended is passed over. Restoring it is an act, and brings it up again."""
        store = self._store_of(project)
        if not (changed := store.changed(project, self._cursor(project, model.choice), count)):
            return 0
        facts = store.facts(project, FactFilter(ids=dict(changed)))
        done = self._learn(model, project, facts, BACKGROUND_TIMEOUT)
        if self._is_chosen(model):
            reached = model.choice.fingerprint, changed[-1][1]
            store.put_meta(project, {self._mark(project, model.choice): reached})
        return done

    def _learn(
        self, model: LoadedModel, project: str, facts: Sequence[Fact], seconds: float
    ) -> int:
        lacking = self._lacking(model, project, facts)
        taken = [fact for fact in facts if fact.id in lacking and model.takes(fact)]
        if not (made := model.rows(taken, seconds)) or not self._is_chosen(model):
            return 0
        store = self._store_of(project)
        now = store.facts(project, FactFilter(ids=made, ended=True))  # one may be revised meanwhile
        rows = {fact.id: made[fact.id] for fact in now if made[fact.id][0] == model.digest(fact)}
        store.put_vectors(project, model.choice.fingerprint, rows)
        return len(rows)

    def _is_chosen(self, model: LoadedModel) -> bool:
        """Still, after the time that it took. Its vectors must not oust those of the next."""
        return self.configs.current == model.choice

    def _lacking(self, model: LoadedModel, project: str, facts: Sequence[Fact]) -> set[str]:
        digests = {fact.id: model.digest(fact) for fact in facts}
        stored = self._store_of(project).embedded(project, model.choice.fingerprint, digests)
        return {id for id, digest in digests.items() if stored.get(id) != digest}

    @contextmanager
    def _trying(self) -> Iterator[LoadedModel | None]:
        """The model, unless it is off or has just failed. A failure in the block ends only that."""
        model, choice = None, self.configs.current
        failed, until, _ = self._failure
        if choice is None:
            self._loaded = None
        elif choice != failed or time.monotonic() >= until:
            with self._noting_failure(choice):
                model = self._load(choice)
        with self._noting_failure(model.choice if model else choice):
            yield model
            if model and model.has_answered_since(until - _PAUSE):
                self._failure = None, 0, ""

    @contextmanager
    def _noting_failure(self, choice: VectorConfig | None) -> Iterator[None]:
        try:
            yield
        except Unavailable:  # the store's failure, and not the model's
            raise
        except (MemexError, OSError) as error:
            self._failure = choice, time.monotonic() + _PAUSE, str(error)

    def _load(self, choice: VectorConfig) -> LoadedModel:
        with self._lock:
            now, key = choice.restamped(), self.configs.key(choice)
            if self._loaded and (self._loaded.choice, self._loaded.key) == (now, key):
                return self._loaded
            embedder = now.load(key)
            if now != choice:
                now = now.examined(embedder)
                self.configs.amend(choice, now)
            self._loaded = LoadedModel(now, key, embedder)
            return self._loaded
