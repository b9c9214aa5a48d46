"""Distil in the background, for the daemon's worker and `memex watch`."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from threading import Thread

from filelock import Timeout

from memex_v1.knowledge.llm.consent import BACKOFF_SETTING, Consents, DeniedIn
from memex_v1.knowledge.mining import distill_log
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.model.meta_keys import MINED_KEY
from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo.location import Location

_RETRY_PAUSE = 300  # seconds, after another process had the lock or after an unrecorded failure


class BackgroundDistiller:
    def __init__(self, denied_in: DeniedIn, tell: Callable[[Path, Exception], None]) -> None:
        self._denied_in, self._tell = denied_in, tell
        self._threads: dict[str, Thread] = {}
        self._seen: dict[Location, tuple[object, float]] = {}  # a state, and when it needs a look

    def start_if_due(
        self, manager: ProjectManager, project: str, location: Location
    ) -> Thread | None:
        """Start distilling in a thread if there is anything to do, and return that thread."""
        store = manager.store_of(project)
        consent = Consents(manager.home, manager.registry).get(project)
        if not (consent or store.get_meta(project, distill_log.META_KEY)):
            return None
        # The count tells of facts that vanished while the history was elsewhere, and came back.
        facts = store.count(project, FactFilter(origins=[FactOrigin.MODEL]))
        backoff = manager.registry.setting(project, BACKOFF_SETTING)
        state = project, consent, backoff, facts, store.get_meta(project, MINED_KEY)
        seen, due = self._seen.get(location, (None, 0))
        is_busy = project in self._threads and self._threads[project].is_alive()
        if is_busy or (state == seen and time.time() < due):
            return None
        arguments = manager, project, location, state
        thread = self._threads[project] = Thread(target=self._work, args=arguments, daemon=True)
        thread.start()
        return thread

    def _work(
        self, manager: ProjectManager, project: str, location: Location, state: object
    ) -> None:
        from memex_v1.knowledge.llm.distiller import Distiller  # pydantic is slow to import

        root, due = location.root, time.time() + _RETRY_PAUSE
        try:
            with friendly_errors(manager.home), suppress(Timeout):
                distiller = Distiller(manager, project, location, self._denied_in)
                with closing(distiller):
                    due = distiller.run_due(lambda error: self._tell(root, error))
        except Exception as error:
            self._tell(root, error)
        self._seen[location] = state, due
