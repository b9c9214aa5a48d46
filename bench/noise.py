"""Measure noise: how often an agent is stopped while it makes a project's real commits.

The agent reads at a commit's grandparent. The parent lands. The agent makes the commit's hunks as
edits, and sends a held edit again. Then it gets one more prompt. Whether a hold was worth it is a
judgement, kept in labels.
"""

import json
import re
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path

from bench import case_files, report
from bench.agent import Agent, Answer, Edit, scratch_service
from bench.baselines import GUARDS, MEMEX, Baselines
from bench.languages import main_language
from bench.noise_edits import CommitEdits, recent_commits
from bench.tree import Tree
from memex_v1.guard.handlers.news import WITH_WRITE
from memex_v1.hosts.service import HookService

LABELS = case_files.FOLDER / "noise-labels.jsonl"

Key = tuple[str, str, str]  # the commit, the edited file and the first symbol in the notice
Labels = dict[Key, str]  # "useful" or "needless"

_TITLE = re.compile(r"\n\n(?!memex:)(\S+?)(?::\d+)?(?: (.+?))?: ")
_NEWS = re.compile(
    rf"(?:\A|\n\n)memex: {re.escape(WITH_WRITE)}"
)  # it ends a notice, and is no verdict


@dataclass
class Outcome:
    commit: str
    edit: Edit
    answers: dict[str, Answer] = field(default_factory=dict)  # by guard
    failure: str = ""
    with_retry: str = ""  # what memex said when a held edit was sent again
    at_prompt: str = ""  # and at the prompt that follows, if this is its commit's last edit

    @property
    def key(self) -> Key:
        title = _TITLE.search(self.answers[MEMEX].notice)
        return self.commit[:10], self.edit.path, (title[2] or title[1]) if title else ""

    def label(self, labels: Labels) -> str:
        return "needless" if self.failure else labels.get(self.key, "unlabelled")


def load_labels(file: Path) -> Labels:
    rows: list[dict[str, str]] = case_files.load(file, dict)
    return {(row["commit"], row["file"], row["symbol"]): row["label"] for row in rows}


def measure(tree: Tree, edits: int) -> list[Outcome]:
    """Play whole commits, from the newest back, until there are `edits` edits."""
    outcomes: list[Outcome] = []
    with scratch_service() as service:
        for work in recent_commits(tree, main_language(tree)):
            outcomes += _play(service, tree, work)
            if len(outcomes) >= edits:
                break
    return outcomes


def _play(service: HookService, tree: Tree, work: CommitEdits) -> list[Outcome]:
    outcomes = [Outcome(work.commit, edit) for edit in work.edits]
    tree.check_out(work.grandparent)
    reads = [path for path in work.reads if (tree.root / path).is_file()]
    baselines = Baselines(tree, reads)
    try:
        agent = Agent(service, tree)
        for path in reads:
            agent.read(path)
        tree.check_out(work.parent)
        for outcome in outcomes:
            answer = agent.make(outcome.edit)
            retry = agent.make(outcome.edit) if answer.held else Answer()
            if retry.held:
                outcome.failure = f"The retry was held too:\n{retry.notice}"
                tree.put(outcome.edit.path, outcome.edit.after)
            outcome.answers[MEMEX], outcome.with_retry = answer, retry.notice
        outcomes[-1].at_prompt = agent.prompt()
    except Exception:  # each edit that went unjudged counts as a needless hold
        for outcome in outcomes:
            if MEMEX not in outcome.answers or outcome is outcomes[-1]:
                outcome.answers[MEMEX], outcome.failure = Answer(held=True), traceback.format_exc()
    tree.check_out(work.parent)
    for outcome in outcomes:
        outcome.answers |= baselines.judge(outcome.edit)
        tree.put(outcome.edit.path, outcome.edit.after)
    return outcomes


def holds(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.answers[MEMEX].held]


def summary(outcomes: Sequence[Outcome], labels: Labels) -> str:
    heading = ("guard", "holds per 100", "advisories per 100", "notice: median / largest")
    found = [outcome.label(labels) for outcome in holds(outcomes)]
    rates = [
        f"{label} {report.per_hundred(found.count(label), len(outcomes))}"
        for label in ("useful", "needless", "unlabelled")
    ]
    return "\n".join(
        [
            f"{len(outcomes)} edits from {len({o.commit for o in outcomes})} commits",
            report.table(heading, *(_row(guard, outcomes) for guard in GUARDS)),
            f"memex's holds per 100 edits, model-labelled: {', '.join(rates)}",
            *_told(outcomes),
        ]
    )


def _told(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Say how often memex gave news with a write, and how much text it gave in all."""
    with_writes = [text for o in outcomes for text in (o.answers[MEMEX].notice, o.with_retry)]
    news = sum(bool(_NEWS.search(text)) for text in with_writes)
    yield f"memex's news with a write, per 100 edits: {report.per_hundred(news, len(outcomes))}"
    writes, prompts = sum(map(len, with_writes)), sum(len(o.at_prompt) for o in outcomes)
    counts = {"with writes": writes, "at prompts": prompts, "in all": writes + prompts}
    rates = (f"{when} {report.per_hundred(n, len(outcomes))}" for when, n in counts.items())
    yield f"characters that memex told, per 100 edits: {', '.join(rates)}"


def _without_news(notice: str) -> str:
    return _NEWS.split(notice)[0]


def _row(guard: str, outcomes: Sequence[Outcome]) -> list[str]:
    answers = [outcome.answers[guard] for outcome in outcomes]
    held = sum(answer.held for answer in answers)
    advised = sum(bool(_without_news(answer.notice)) for answer in answers if not answer.held)
    rates = [report.per_hundred(count, len(answers)) for count in (held, advised)]
    return [guard, *rates, report.sizes(filter(None, (_without_news(a.notice) for a in answers)))]


def failures(outcomes: Iterable[Outcome]) -> Iterator[str]:
    return report.failures((f"{o.commit[:10]} {o.edit.path}", o.failure) for o in outcomes)


def transcript(outcomes: Iterable[Outcome], labels: Labels) -> Iterator[str]:
    """List each hold under its label's key, with its edit and its notice."""
    for hold in holds(outcomes):
        key = dict(zip(("commit", "file", "symbol"), hold.key, strict=True))
        yield f"=== {json.dumps(key | {'label': hold.label(labels)})}"
        before, after = (hold.edit.before or "").split("\n"), (hold.edit.after or "").split("\n")
        yield from list(unified_diff(before, after, lineterm=""))[2:]
        yield f"\n{hold.answers[MEMEX].notice}\n"
