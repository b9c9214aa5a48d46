"""What a daemon's worker does for a checkout, for the projects that have none here."""

from __future__ import annotations

import time
from contextlib import suppress

from memex_v1.knowledge.background import jobs
from memex_v1.knowledge.projects.manager import friendly_errors
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.serve.service import QueryService
from memex_v1.util.errors import MemexError

_PAUSE = 30  # seconds between rounds


def maintain_forever(service: QueryService) -> None:
    """Servers side by side may each do so: what one has done, the next finds done."""
    while True:
        with (
            suppress(MemexError, OSError),
            friendly_errors(service.home),
        ):  # the next call tells of it
            maintain_projects(service)
        time.sleep(_PAUSE)


def maintain_projects(service: QueryService) -> None:
    manager = service.manager
    if not manager.shared.keys():  # it serves only its owner
        return
    checked_out = {checkout.project for checkout in manager.registry.checkouts()}
    for id in sorted(set(manager.shared.projects()) - checked_out):
        service.lull.wait()
        try:
            # Not the library's own, of which a round would drive out those that are in use.
            project = PublishedProject(id, manager.store_of(id), manager.semantic)
            jobs.maintain(project, project.view(), service.lull.wait)
        except Unavailable:
            continue
        except Exception as error:
            service.log.note(f"the notes of {id} could not be looked after: {error!r}")
