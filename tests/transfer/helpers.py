"""Facts to move about, and the ways to move them."""

import io
import tempfile
from pathlib import Path

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import Anchor, Fact, FactKind, FactOrigin, Instant, new_id
from memex_v1.knowledge.model.note import Note
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.transfer import export_reader, exporting, importing


def add(store, text, time=1.0, kind=FactKind.NOTE, project="p", **note):
    fact = Fact(new_id(kind, text), kind, FactOrigin.AGENT, text, "Codex", Instant(time), time)
    fact.note, fact.anchors = Note(**note), (Anchor("lib.py", "price"),)
    store.append(project, [fact_events.statement(fact)])
    return fact.id


def texts(store, project="p"):
    return {fact.text for fact in store.facts(project, FactFilter(ended=True, limit=10**6))}


def exported(store, project=None, with_graph=True):
    stores = dict.fromkeys([project] if project else store.projects(), store)
    exporting.export(stores, with_graph, file := io.BytesIO())
    return file.getvalue()


def imported(store, data, into=None):
    given = export_reader.read(io.BufferedReader(io.BytesIO(data)))
    return importing.merge(lambda _: store, Path(tempfile.gettempdir()), given, into)
