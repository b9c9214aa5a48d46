"""The one function that turns findings, settings and what was told into a decision."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from memex_v1.code.changes import Change
from memex_v1.guard.snapshot.break_state import use_key
from memex_v1.guard.snapshot.snapshot import PendingRead
from memex_v1.guard.verdict.finding import (
    CodeFinding,
    FactFinding,
    FileFinding,
    Finding,
    Relevance,
    Role,
)
from memex_v1.guard.verdict.policy import Occasion, Verdict, breaks, judge
from memex_v1.repo.config import ProjectConfig


class Told(NamedTuple):
    """What earlier notices have told an agent, and its snapshot does not hold."""

    named: Mapping[tuple[str, str], str] = {}  # findings not shown in full: (path, key) to digest
    unread: Collection[tuple[str, str]] = ()  # those named in this turn, so not yet read
    pending: Sequence[PendingRead] = ()  # what was shown in full in this turn
    work: Collection[str] = ()  # the keys of others' work that was named
    uses: Collection[str] = ()  # by `use_key`: those that an earlier turn's hold has dealt with


class Decision(NamedTuple):
    verdict: Verdict
    findings: list[Finding]  # to tell, most relevant first


def decide(
    findings: Iterable[Finding],
    occasion: Occasion,
    config: ProjectConfig,
    told: Told,
    written: Collection[str] = (),
) -> Decision:
    """Decide what to do about a call that writes the paths `written`, or about a pause."""
    is_excluded, only_advises = config.exclude.match_file, config.advise.match_file
    writes_are_advisory = bool(written) and all(map(only_advises, written))
    due: list[tuple[Verdict, Finding]] = []
    known: dict[str, list[Finding]] = {}
    for finding in findings:
        by_policy = verdict = judge(finding, occasion)
        if verdict is Verdict.PASS:
            continue
        if isinstance(finding, CodeFinding) and finding.relevance is Relevance.NONE:
            continue
        if verdict is Verdict.HOLD and (writes_are_advisory or only_advises(finding.path)):
            verdict = Verdict.ADVISE
        if not isinstance(finding, FactFinding):  # a fact that was given is not found again
            if is_excluded(finding.path):
                continue
            if isinstance(finding, CodeFinding) and is_excluded(finding.new.path):
                finding = finding.as_removal()  # the file that it moved to may not be mentioned
            if _was_told(finding, by_policy, verdict, told):
                known.setdefault(finding.path, []).append(finding)
                continue
        due.append((verdict, finding))
    due = [(verdict, f) for verdict, f in due if not _is_old_news(f, known.get(f.path, ()))]
    return Decision(max((verdict for verdict, _ in due), default=Verdict.PASS), _in_order(due))


def _was_told(finding: FileFinding, by_policy: Verdict, verdict: Verdict, told: Told) -> bool:
    """Whether an earlier notice has dealt with a finding, so that it now passes."""
    if isinstance(finding, CodeFinding) and finding.role is Role.BROKEN:
        return all(
            use_key(use.path, use.scope) in told.uses
            or use_key(use.path, use.scope, finding.name) in told.uses
            for use in finding.uses
        )
    key = finding.path, finding.key
    was_named = finding.key in told.work or (
        key in told.named and told.named[key] == finding.digest
    )
    if not finding.updates_snapshot:
        # Work and other branches are only ever named. That lifts a hold once the model has read it.
        return was_named and not (verdict is Verdict.HOLD and key in told.unread)
    if verdict is Verdict.HOLD:
        return False  # code that the model has read of is in the snapshot, and is not found again
    # Advice is given once. But a hold that the settings lowered needs the code shown, not named.
    if was_named and by_policy is Verdict.ADVISE:
        return True
    return was_shown(finding, told.pending)


def was_shown(finding: FileFinding, pending: Iterable[PendingRead]) -> bool:
    """Whether a notice of this turn has shown a finding."""
    return any(_shows(each, finding) for each in pending if not each.is_read)


def _is_old_news(finding: Finding, known: Iterable[Finding]) -> bool:
    """Whether a finding is news that was told as part of a larger one."""
    return finding.role is Role.SEEN and any(_covers(outer, finding) for outer in known)


def _shows(notice: PendingRead, finding: FileFinding) -> bool:
    new = finding.new
    if (notice.path, notice.version) != (new.path, new.source.version):
        return False
    if finding.name and not new.rows:
        return finding.name in notice.gone
    return not finding.own_rows & ~notice.rows


def _in_order(due: Sequence[tuple[Verdict, Finding]]) -> list[Finding]:
    """Sort by relevance, and merge each finding into a larger one in its file that shows it too."""
    # News of equal relevance keeps the order of its files: the latest read first.
    news = dict.fromkeys(finding.path for _, finding in due if finding.role is Role.SEEN)
    rank = partial(_rank, {path: place for place, path in enumerate(news)})
    kept: dict[str, list[tuple[Verdict, Finding]]] = {}
    for verdict, finding in sorted(due, key=lambda pair: (-pair[0], -_size(pair[1]), rank(pair))):
        in_file = kept.setdefault(finding.path, [])
        for index, (outer_verdict, outer) in enumerate(in_file):
            if _covers(outer, finding):
                in_file[index] = outer_verdict, _merged(outer, finding)
                break
        else:
            in_file.append((verdict, finding))
    return [finding for _, finding in sorted(chain.from_iterable(kept.values()), key=rank)]


def _merged(outer: Finding, inner: Finding) -> Finding:
    if not (isinstance(outer, CodeFinding) and isinstance(inner, CodeFinding)):
        return outer
    uses = tuple(dict.fromkeys([*outer.uses, *inner.uses]))
    return replace(outer, uses=uses, relevance=min(outer.relevance, inner.relevance))


def _size(finding: Finding) -> int:
    return finding.old.rows.bit_count() if isinstance(finding, FileFinding) else 0


def _rank(places: Mapping[str, int], pair: tuple[Verdict, Finding]) -> tuple[int | str, ...]:
    verdict, finding = pair
    relevance, change = Relevance.OTHER, 0
    if isinstance(finding, CodeFinding):
        relevance, change = finding.relevance, finding.change.value
    line = finding.old.first_line if isinstance(finding, FileFinding) else 0
    where = places.get(finding.path, 0), finding.path, line
    return -verdict, relevance, not breaks(finding), finding.role, change, *where


def _covers(outer: Finding, inner: Finding) -> bool:
    if not (isinstance(outer, CodeFinding) and isinstance(inner, CodeFinding)):
        return outer.key == inner.key
    if not (outer.updates_snapshot and inner.updates_snapshot):
        return outer.key == inner.key
    if outer.name and outer.name == inner.name:
        return not inner.new.rows & ~outer.new.rows
    if outer.role is Role.ANNOTATED:
        return False  # its signature may be all that is shown
    if inner.change in (Change.RENAMED, Change.MOVED) or not inner.new.rows:
        return False  # it says something that the other's lines do not
    return outer.new.path == inner.new.path and not inner.new.rows & ~outer.new.rows
