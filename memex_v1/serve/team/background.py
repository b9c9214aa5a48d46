"""Maintain the projects that have no checkout here, as the daemon's worker does for the rest."""

import time
from contextlib import suppress

from memex_v1.knowledge.background import jobs
from memex_v1.knowledge.projects.manager import friendly_errors
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.serve.service import QueryService
from memex_v1.util.errors import MemexError

_INTERVAL = 30  # seconds between rounds


def maintain_forever(service: QueryService) -> None:
    """Maintain all projects, again and again. Several servers may do so on one store."""
    while True:
        # The next request meets the same error, and reports it.
        with suppress(MemexError, OSError), friendly_errors(service.home):
            maintain_projects(service)
        time.sleep(_INTERVAL)


def maintain_projects(service: QueryService) -> None:
    manager = service.manager
    if not manager.shared.keys():  # it serves only its owner
        return
    checked_out = {checkout.project for checkout in manager.registry.checkouts()}
    for id in sorted(set(manager.shared.projects()) - checked_out):
        service.idle_gate.wait()
        try:
            # Not through the manager, whose cache would lose the projects that are in use.
            project = PublishedProject(id, manager.store_of(id), manager.semantic)
            jobs.maintain(project, project.view(), service.idle_gate.wait)
        except Unavailable:
            continue
        except Exception as error:
            service.log.write(f"the notes of {id} could not be looked after: {error!r}")
