"""Replay cases from history, and count the breaking and the safe edits that each guard holds."""

import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bench import report
from bench.agent import Agent, Answer, Edit, scratch_service
from bench.baselines import GUARDS, MEMEX, Baselines
from bench.replay_cases import CHANGES, Case, with_copy
from bench.replay_new_files import new_file_of
from bench.tree import Tree
from memex_v1.hosts.service import HookService


@dataclass(frozen=True)
class Outcome:
    case: Case
    answers: dict[str, Answer]  # by guard
    failure: str = ""

    @property
    def is_miss(self) -> bool:
        return self.answers[MEMEX].held != (self.case.expect == "hold")


def replay(tree: Tree, cases: Iterable[Case], unread: bool) -> list[Outcome]:
    """Play each case. With `unread`, the agent reads only the file that it edits."""
    with scratch_service() as service:
        return [_play(service, tree, case, unread) for case in cases]


def _play(service: HookService, tree: Tree, case: Case, unread: bool) -> Outcome:
    reads = case.files_read(unread)
    tree.check_out(case.parent)
    text, baselines = tree.text(case.file), Baselines(tree, reads)
    edit = new_file_of(tree, case) if case.new_file else edit_of(case, text)

    def land() -> None:
        tree.check_out(case.commit)
        if not case.new_file:
            tree.put(case.file, text)

    try:
        agent = Agent(service, tree)
        for path in reads:
            agent.read(path)
        land()
        answer, failure = agent.make(edit), ""
    except Exception:  # counts as the wrong verdict, whichever that is
        answer, failure = Answer(held=case.expect == "pass"), traceback.format_exc()
    land()
    return Outcome(case, {MEMEX: answer, **baselines.judge(edit)}, failure)


def edit_of(case: Case, text: str) -> Edit:
    first, last = case.start - 1, 2 * case.end - case.start + 2
    both = with_copy(case.file, text, case.name, case.start, case.end)[first:last]
    return Edit.of(case.file, text.split("\n"), first, case.end, both)


def summary(outcomes: Sequence[Outcome]) -> str:
    heading = ("guard", "breaking edits held", "safe edits held", "notice: median / largest")
    plain = [outcome for outcome in outcomes if not outcome.case.change]
    tables = [report.table(heading, *(_row(guard, plain) for guard in GUARDS))] if plain else []
    if len(plain) < len(outcomes):
        rows = [(change, held_share(outcomes, change)) for change in CHANGES]
        tables.append(report.table(("harmless change", "held by memex"), *rows))
    if topics := sorted({outcome.case.topic for outcome in outcomes} - {""}):
        by_topic = (_topic_row(topic, outcomes) for topic in topics)
        tables.append(report.table(("memex, by topic", *heading[1:3]), *by_topic))
    return "\n\n".join(tables)


def _topic_row(topic: str, outcomes: Sequence[Outcome]) -> list[str]:
    own = [outcome for outcome in outcomes if outcome.case.topic == topic]
    return [topic, held_share(own, "hold"), held_share(own, "pass")]


def held_share(outcomes: Sequence[Outcome], *labels: str, guard: str = MEMEX) -> str:
    verdicts = [o.answers[guard].held for o in outcomes if o.case.label in labels]
    return report.share(sum(verdicts), len(verdicts))


def _row(guard: str, outcomes: Sequence[Outcome]) -> list[str]:
    shares = [held_share(outcomes, label, guard=guard) for label in ("hold", "pass")]
    holds = [o.answers[guard] for o in outcomes if o.answers[guard].held]
    notices = [hold.notice for hold in holds if hold.notice]
    return [guard, *shares, report.sizes(notices)]


def misses(outcomes: Sequence[Outcome], notices: bool = False) -> Iterator[str]:
    yield from report.failures((outcome.case, outcome.failure) for outcome in outcomes)
    for outcome in outcomes:
        if outcome.is_miss and not outcome.failure:
            answer = outcome.answers[MEMEX]
            yield f"{'held wrongly' if answer.held else 'missed'}: {outcome.case}"
            if notices and answer.notice:
                yield f"{answer.notice}\n"
