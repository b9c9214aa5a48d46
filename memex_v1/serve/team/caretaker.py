"""What a daemon's worker does for a checkout, for the projects that have none here."""

from __future__ import annotations

import time
from contextlib import suppress

from memex_v1.errors import MemexError
from memex_v1.knowledge import upkeep
from memex_v1.knowledge.library import Library, explained
from memex_v1.serve.desk import Desk

_PAUSE = 30  # seconds between rounds


def make_rounds(desk: Desk) -> None:
    """Servers side by side may each do so: what one has done, the next finds done."""
    while True:
        with suppress(MemexError, OSError), explained(desk.home):
            make_round(desk.library)
        time.sleep(_PAUSE)


def make_round(library: Library) -> None:
    if not library.shared.keys():  # it serves only its owner
        return
    checked_out = {checkout.project for checkout in library.registry.checkouts()}
    for id in sorted(set(library.shared.projects()) - checked_out):
        with suppress(MemexError):
            project = library.published(id)
            with project.lock:
                outlook = project.outlook()
            upkeep.look_after(project, outlook)
