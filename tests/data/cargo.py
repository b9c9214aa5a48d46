"""Facts to move about, and the ways to move them."""

import io
import tempfile
from pathlib import Path

from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.model import Anchor, Fact, Instant, Kind, Origin
from memex_v1.knowledge.facts.note import Note
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.transfer import exporting, importing, lines


def add(store, text, time=1.0, kind=Kind.NOTE, project="p", **note):
    fact = Fact(model.new_id(kind, text), kind, Origin.AGENT, text, "Codex", Instant(time), time)
    fact.note, fact.anchors = Note(**note), (Anchor("lib.py", "price"),)
    store.append(project, [model.statement(fact)])
    return fact.id


def texts(store, project="p"):
    return {fact.text for fact in store.facts(project, Wanted(ended=True, limit=10**6))}


def exported(store, project=None, with_graph=True):
    stores = dict.fromkeys([project] if project else store.projects(), store)
    exporting.export(stores, with_graph, file := io.BytesIO())
    return file.getvalue()


def imported(store, data, into=None):
    given = lines.read(io.BufferedReader(io.BytesIO(data)))
    return importing.merge(lambda _: store, Path(tempfile.gettempdir()), given, into)
