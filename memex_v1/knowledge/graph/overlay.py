"""What a view's graph has that the nearest step's has not."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.indexer import Indexer
from memex_v1.knowledge.model.rows import FileGraphs, HistoryStep
from memex_v1.repo.content import View


class Overlay(NamedTuple):
    step: HistoryStep | None
    file_index: FileIndex
    parts: FileGraphs


def build_overlay(
    step: HistoryStep | None, file_index: FileIndex, last: Overlay | None, indexer: Indexer
) -> Overlay:
    """Built on the `last` one where that can be done, so that it costs what changed since."""
    if last and last.step == step and last.file_index.recipe == file_index.recipe:
        return Overlay(
            step,
            file_index,
            _merged([last.parts, *indexer.difference(last.file_index, file_index)]),
        )
    if step is None or step.recipe != file_index.recipe:
        return Overlay(None, file_index, _merged(indexer.everything(file_index)))
    return Overlay(
        step,
        file_index,
        _merged(indexer.difference(file_index.at(View(step.commit, "", {})), file_index)),
    )


def _merged(batches: Iterable[FileGraphs]) -> FileGraphs:
    return {path: part for parts in batches for path, part in parts.items()}
