"""Measure how often a prompt brings the note that it is about, and how often an unrelated one."""

from collections.abc import Iterable, Sequence
from statistics import mean

from bench.memory import recall
from bench.memory.recall import Dataset
from bench.report import table
from memex_v1.knowledge.answers import hook_context
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.prompt_match import topic_of

_SIZES = 20, 150  # notes
_ASKED = 150


def summary(datasets: Sequence[Dataset]) -> str:
    titles = ["Notes", "Its own note", "Any, with none of its own", "Any, for another project's"]
    return table(titles, *([size, *_shares(datasets, size)] for size in _SIZES))


def _shares(datasets: Sequence[Dataset], size: int) -> list[str]:
    own, same, foreign = list[bool](), list[bool](), list[bool]()
    for dataset in datasets:
        pairs = [(prompt, next(iter(notes))) for prompt, notes in dataset.questions.items()]
        others = [p for d in datasets if d is not dataset for p in [*d.questions][:_ASKED]]
        with recall.empty_project() as view:
            ids = recall.stored(view, [note for _, note in pairs[:size]])
            own += (ids.get(note) in _brought(view, prompt) for prompt, note in pairs[:size])
            same += _any(view, (prompt for prompt, _ in pairs[size : size + _ASKED]))
            foreign += _any(view, others)
    return [f"{mean(each):.0%} of {len(each):,}" for each in (own, same, foreign)]


def _any(view: ProjectView, prompts: Iterable[str]) -> list[bool]:
    return [bool(_brought(view, prompt)) for prompt in prompts]


def _brought(view: ProjectView, prompt: str) -> list[str]:
    topic = topic_of(prompt)
    return hook_context.for_topic(view, topic, ()).facts if topic else []
