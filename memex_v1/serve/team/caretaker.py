"""What a daemon's worker does for a checkout, for the projects that have none here."""

from __future__ import annotations

import time
from contextlib import suppress

from memex_v1.errors import MemexError
from memex_v1.knowledge import upkeep
from memex_v1.knowledge.library import explained
from memex_v1.knowledge.published import Published
from memex_v1.knowledge.store import Unavailable
from memex_v1.serve.desk import Desk

_PAUSE = 30  # seconds between rounds


def make_rounds(desk: Desk) -> None:
    """Servers side by side may each do so: what one has done, the next finds done."""
    while True:
        with suppress(MemexError, OSError), explained(desk.home):  # the next call tells of it
            make_round(desk)
        time.sleep(_PAUSE)


def make_round(desk: Desk) -> None:
    library = desk.library
    if not library.shared.keys():  # it serves only its owner
        return
    checked_out = {checkout.project for checkout in library.registry.checkouts()}
    for id in sorted(set(library.shared.projects()) - checked_out):
        desk.lull.wait()
        try:
            # Not the library's own, of which a round would drive out those that are in use.
            project = Published(id, library.store_of(id), library.meaning)
            upkeep.look_after(project, project.outlook(), desk.lull.wait)
        except Unavailable:
            continue
        except Exception as error:
            desk.log.note(f"the notes of {id} could not be looked after: {error!r}")
