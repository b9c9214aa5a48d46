"""How often a prompt brings the note that it is about, and how often it brings one regardless."""

from collections.abc import Iterable, Sequence
from statistics import mean

from bench.memory import recall
from bench.memory.recall import Trial
from bench.report import table
from memex_v1.knowledge.answers import unasked
from memex_v1.knowledge.outlook import Outlook

_SIZES = 20, 150  # notes
_ASKED = 150


def summary(trials: Sequence[Trial]) -> str:
    titles = ["Notes", "Its own note", "Any, with none of its own", "Any, for another project's"]
    return table(titles, *([size, *_shares(trials, size)] for size in _SIZES))


def _shares(trials: Sequence[Trial], size: int) -> list[str]:
    own, same, foreign = list[bool](), list[bool](), list[bool]()
    for trial in trials:
        pairs = [(prompt, next(iter(notes))) for prompt, notes in trial.questions.items()]
        others = (p for other in trials if other is not trial for p in [*other.questions][:_ASKED])
        with recall.empty_project() as outlook:
            ids = recall.stored(outlook, [note for _, note in pairs[:size]])
            own += (ids.get(note) in _brought(outlook, prompt) for prompt, note in pairs[:size])
            same += _any(outlook, (prompt for prompt, _ in pairs[size : size + _ASKED]))
            foreign += _any(outlook, others)
    return [f"{mean(each):.0%} of {len(each):,}" for each in (own, same, foreign)]


def _any(outlook: Outlook, prompts: Iterable[str]) -> list[bool]:
    return [bool(_brought(outlook, prompt)) for prompt in prompts]


def _brought(outlook: Outlook, prompt: str) -> list[str]:
    topic = unasked.topic_of(prompt)
    return unasked.for_topic(outlook, topic, ()).facts if topic else []
