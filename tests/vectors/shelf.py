"""Facts put straight into a library's store."""

import time

from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.model import End, Fact, Instant, Kind, Origin, Verb
from memex_v1.knowledge.facts.note import Note
from memex_v1.knowledge.store import Wanted

MONEY = "Invoices hold amounts as whole cents, since floating point made totals drift."
LOGIN = "Users are signed out after an hour without activity."
DISK = "The nightly build breaks whenever the runner's disk fills up."
# No question has a word of its answer.
ASKED = {MONEY: "rounding errors in money", LOGIN: "idle session timeout"}
PARAPHRASES = (
    "Customers receive a confirmation email after purchasing.",
    "After buying, the customer is sent a confirmation email.",
)


class Shelf:
    def __init__(self, library, project="shop"):
        self.library, self.meaning, self.project = library, library.meaning, project

    def add(self, text, origin=Origin.AGENT, learn=True, **note):
        now, id = time.time(), model.new_id(Kind.NOTE)
        fact = Fact(id, Kind.NOTE, origin, text, "Ann", Instant(now), now, note=Note(**note))
        self._append(model.statement(fact))
        if learn:
            self.meaning.learn(self.project, [fact])
        return id

    def revise(self, id, text):
        self._append(model.act(id, Verb.REVISE, time.time(), "Ann", to={"text": text}))

    def end(self, id):
        now = time.time()
        self._append(model.ending(id, now, model.Ending(End.DELETED, Instant(now), "Ann")))

    def restore(self, id):
        self._append(model.act(id, Verb.RESTORE, time.time(), "Ann"))

    def _append(self, act):
        self.library.local.append(self.project, [act])

    def near(self, text, **wanted):
        return self.meaning.near(self.project, text, Wanted(**wanted))

    def found(self, text, **wanted):
        return [near.id for near in self.near(text, **wanted)]

    def fill(self, most=None):
        return self.meaning.fill(self.project, most)
