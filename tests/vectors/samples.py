"""Facts put straight into the local store."""

import time

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import (
    Ending,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
    new_id,
)
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.note import Note
from memex_v1.knowledge.storage.protocol import FactFilter

MONEY = "Invoices hold amounts as whole cents, since floating point made totals drift."
LOGIN = "Users are signed out after an hour without activity."
DISK = "The nightly build breaks whenever the runner's disk fills up."
# No question has a word of its answer.
ASKED = {MONEY: "rounding errors in money", LOGIN: "idle session timeout"}
PARAPHRASES = (
    "Customers receive a confirmation email after purchasing.",
    "After buying, the customer is sent a confirmation email.",
)


class SampleNotes:
    def __init__(self, manager, project="shop"):
        self.manager, self.semantic, self.project = manager, manager.semantic, project

    def add(self, text, origin=FactOrigin.AGENT, embed_facts=True, **note):
        now, id = time.time(), new_id(FactKind.NOTE)
        fact = Fact(id, FactKind.NOTE, origin, text, "Ann", Instant(now), now, note=Note(**note))
        self._append(fact_events.statement(fact))
        if embed_facts:
            self.semantic.embed_facts(self.project, [fact])
        return id

    def revise(self, id, text):
        self._append(
            fact_events.new_event(id, EventType.REVISE, time.time(), "Ann", to={"text": text})
        )

    def end(self, id):
        now = time.time()
        self._append(fact_events.ending(id, now, Ending(EndKind.DELETED, Instant(now), "Ann")))

    def restore(self, id):
        self._append(fact_events.new_event(id, EventType.RESTORE, time.time(), "Ann"))

    def _append(self, act):
        self.manager.local.append(self.project, [act])

    def near(self, text, **where):
        return self.semantic.near(self.project, text, FactFilter(**where))

    def found(self, text, **where):
        return [near.id for near in self.near(text, **where)]

    def backfill(self, most=None):
        return self.semantic.backfill(self.project, most)
