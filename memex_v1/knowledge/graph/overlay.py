"""What a view's graph has that the nearest step's has not."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.crew import Crew
from memex_v1.knowledge.graph.rows import Parts, Step
from memex_v1.repo.content import View


class Overlay(NamedTuple):
    step: Step | None
    atlas: Atlas
    parts: Parts


def lay(step: Step | None, atlas: Atlas, last: Overlay | None, crew: Crew) -> Overlay:
    """Built on the `last` one where that can be done, so that it costs what changed since."""
    if last and last.step == step and last.atlas.recipe == atlas.recipe:
        return Overlay(step, atlas, _merged([last.parts, *crew.difference(last.atlas, atlas)]))
    if step is None or step.recipe != atlas.recipe:
        return Overlay(None, atlas, _merged(crew.everything(atlas)))
    return Overlay(
        step, atlas, _merged(crew.difference(atlas.at(View(step.commit, "", {})), atlas))
    )


def _merged(batches: Iterable[Parts]) -> Parts:
    return {path: part for parts in batches for path, part in parts.items()}
