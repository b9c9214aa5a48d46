"""Distil in the background, for the daemon's worker and `memex watch`."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from filelock import Timeout

from memex_v1.knowledge.llm.consent import Consents
from memex_v1.knowledge.mining import distill_log
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.model.meta_keys import MINED_KEY
from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo.location import Location

_RETRY_SECONDS = 300  # after another process had the turn, or a failure that left no trace


class BackgroundDistiller:
    def __init__(
        self,
        denied_in: Callable[[Path], Callable[[str], bool]],
        tell: Callable[[Path, Exception], None],
    ) -> None:
        self._denied_in, self._tell = denied_in, tell
        self._threads: dict[str, threading.Thread] = {}
        self._seen: dict[Location, tuple[object, float]] = {}  # a state, and when it needs a look

    def start_if_due(
        self, manager: ProjectManager, project: str, location: Location
    ) -> threading.Thread | None:
        """Returns at once, with the thread that it started if there is anything to do."""
        store = manager.store_of(project)
        consent = Consents(manager.home, manager.registry).of(project)
        if not (consent or store.get_meta(project, distill_log.META_KEY)):
            return None
        # The count tells of facts that vanished while the line was away and came back unseen.
        facts = store.count(project, FactFilter(origins=[FactOrigin.MODEL]))
        backoff = manager.registry.setting(project, distill_log.BACKOFF_SETTING)
        state = project, consent, backoff, facts, store.get_meta(project, MINED_KEY)
        seen, due = self._seen.get(location, (None, 0))
        is_busy = project in self._threads and self._threads[project].is_alive()
        if is_busy or (state == seen and time.time() < due):
            return None
        work = partial(self._work, manager, project, location, state)
        thread = self._threads[project] = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _work(
        self, manager: ProjectManager, project: str, location: Location, state: object
    ) -> None:
        from memex_v1.knowledge.llm.distiller import Distiller  # pydantic is slow to import

        root, due = location.root, time.time() + _RETRY_SECONDS
        try:
            with friendly_errors(manager.home), suppress(Timeout):
                distiller = Distiller(manager, project, location, self._denied_in)
                with closing(distiller):
                    due = distiller.run_due(lambda error: self._tell(root, error))
        except Exception as error:
            self._tell(root, error)
        self._seen[location] = state, due
