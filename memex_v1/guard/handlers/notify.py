"""Get a decision on findings and carry it out: write the notice, record it as told, and log it."""

import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers.authors import author_finder
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.verdict_log import VerdictEntry
from memex_v1.guard.notices import render, wording
from memex_v1.guard.verdict.decision import Decision, Told, decide
from memex_v1.guard.verdict.finding import (
    CodeFinding,
    Extent,
    FactFinding,
    Finding,
    Role,
    WorkFinding,
)
from memex_v1.guard.verdict.policy import Occasion, Verdict
from memex_v1.repo.submodules import split_at_submodule
from memex_v1.repo.worktree import Worktree

_MAX_LOGGED = 30  # reads, and changes, of one verdict
_LATE = "the {} went ahead before its check was done, but {}"
_LATE_WORK = "Tell the user, and put back what it took: see `memex v1 recover`."


class Subject(NamedTuple):
    """The call that a notice is about."""

    paths: Sequence[str]
    command: str = ""  # its name, if it is not to be called an edit of `paths`
    is_command: bool = False


def decide_on(
    hook: Hook,
    context: CheckContext,
    found: Iterable[Finding],
    occasion: Occasion,
    written: Sequence[str] = (),
) -> Decision:
    """Call `decide` with the project's settings, and with what this agent has been told."""
    findings, seen = list(found), context.seen
    if findings and (folders := context.worktree.submodules.checked_out()):
        root = context.worktree.root
        findings = [f for f in findings if not _is_excluded_by_submodule(hook, root, folders, f)]
    paths = {finding.path for finding in findings if finding.path in seen}
    named = {(path, key): digest for path in paths for key, digest in seen[path].named.items()}
    snapshot, unread = hook.agent.snapshot(context.worktree), hook.agent.turn.unread
    told = Told()
    if findings:
        uses = {key for key in snapshot.breaks.held if ("", key) not in unread}
        told = Told(named, unread, hook.agent.pending, set(snapshot.named_work), uses)
    return decide(findings, occasion, hook.paths.config(context.worktree), told, written)


def _is_excluded_by_submodule(
    hook: Hook, root: Path, folders: Collection[str], finding: Finding
) -> bool:
    """Whether a finding has a file of a submodule that its own settings or mode keep out."""
    if not isinstance(finding, CodeFinding):
        return False
    paths = finding.path, finding.new.path
    inside = (path for path in paths if split_at_submodule(folders, path)[0])
    return not all(hook.paths.find(root / path) for path in inside)


def before_call(
    hook: Hook, context: CheckContext, decision: Decision, subject: Subject, remark: str = ""
) -> None:
    """Hold, advise on or pass a call. A hold ends with the `remark`."""
    findings, text = decision.findings, ""
    call = quoting.sanitized(subject.command) or f"edit to {_listed(subject.paths)}"
    if decision.verdict is Verdict.HOLD:
        body, first = _describe(hook, context, findings, render.HOLD_ROOM), findings[0]
        hook.recorder.mark_known(context.worktree, body.named)  # or they would hold again
        whole = wording.HELD_WHOLE if subject.is_command else ""
        remedy = wording.hold_remedy(first, all_shown=not body.named)
        text = body.text(
            f"{call} held. {wording.hold_reason(first)}",
            " ".join(filter(None, [whole, remedy, remark])),
        )
        more = f", and {len(findings) - 1} more" if len(findings) > 1 else ""
        line = f"{call} held: {wording.for_person(first)}{more}"
        but, closing = wording.advice(first)
        if isinstance(first, WorkFinding):
            closing = _LATE_WORK
        advice = body.text(_LATE.format(call, but), f"{closing} {remark}".strip())
        hook.reply.hold(context.worktree, line, text, advice)
    elif decision.verdict is Verdict.ADVISE:
        but, closing = wording.advice(findings[0])
        text = advise(hook, context, findings, f"the {call} was not held, but {but}", closing)
    log(hook, context, decision, subject.paths, text, subject.command)


def after_call(
    hook: Hook,
    context: CheckContext,
    found: Iterable[Finding],
    paths: Sequence[str],
    opening: str,
    closing: str,
) -> None:
    """Advise on a call that was checked before it ran, and has ended."""
    decision = decide_on(hook, context, found, Occasion.AFTER_CALL)
    if decision.findings:
        after_decision(hook, context, decision, paths, opening, closing)


def after_decision(
    hook: Hook,
    context: CheckContext,
    decision: Decision,
    paths: Sequence[str],
    opening: str,
    closing: str,
) -> None:
    """Give advice on a call that has ended. `opening` has a `{}` for the `paths` that it wrote."""
    opening = opening.format(_listed(paths))
    text = advise(hook, context, decision.findings, opening, closing, render.HOLD_ROOM)
    log(hook, context, decision, paths, text)


def say_to_both(hook: Hook, worktree: Worktree, text: str) -> None:
    """Tell the agent and the person."""
    hook.reply.say(worktree, f"memex: {text}")
    hook.reply.warn(text)


def advise(
    hook: Hook,
    context: CheckContext,
    findings: Sequence[Finding],
    opening: str,
    closing: str = "",
    room: int = render.NEWS_ROOM,
) -> str:
    """Tell the agent of findings without a hold, and return the notice."""
    body = _describe(hook, context, findings, room)
    hook.recorder.mark_named(context.worktree, body.named)
    text = body.text(opening, closing)
    hook.reply.say(context.worktree, text)
    return text


def _describe(
    hook: Hook, context: CheckContext, findings: Sequence[Finding], room: int
) -> render.NoticeBody:
    worktree, room = context.worktree, min(room, hook.reply.room)
    body = render.describe(findings, room, author_finder(hook, context), hook.is_denied(worktree))
    hook.recorder.mark_known(worktree, body.shown)
    hook.recorder.gave_facts(i for f in body.shown if isinstance(f, FactFinding) for i in f.items)
    return body


def log(
    hook: Hook,
    context: CheckContext,
    decision: Decision,
    paths: Sequence[str],
    notice: str,
    command: str = "",
) -> None:
    """Add a decision to the verdict log, with the reads that it rests on."""
    consulted = dict.fromkeys([*paths, *(f.path for f in decision.findings), *context.consulted])
    seen = {path: context.seen[path].latest.rows for path in consulted if path in context.seen}
    read = [{"file": path, "lines": quoting.ranges(rows)} for path, rows in seen.items() if rows]
    entry = VerdictEntry(
        time.time(),
        str(context.worktree.root),
        hook.paths.mode(context.worktree.location),
        decision.verdict.name.lower(),
        *hook.agent.id,
        files=list(paths),
        read=read[:_MAX_LOGGED],
        changes=list(map(_logged, decision.findings[:_MAX_LOGGED])),
        notice=notice,
        command=command,
    )
    hook.log_entries.append(entry)


def _logged(finding: Finding) -> dict[str, str]:
    if isinstance(finding, FactFinding):
        symbol, change, seen = finding.key, finding.role.name, "fact"
    elif isinstance(finding, WorkFinding):
        symbol, change, seen = "", "body", "body"
    else:  # of another branch, the agent has seen no more than its own use
        extent = Extent.USE if finding.role is Role.UNMERGED else finding.extent
        symbol, change, seen = finding.name, finding.change.name, extent.name
    return {"file": finding.path, "symbol": symbol, "change": change.lower(), "seen": seen.lower()}


def _listed(paths: Sequence[str]) -> str:
    return quoting.listed(paths, 3, quoting.name)
