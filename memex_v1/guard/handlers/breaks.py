"""Follow breaks: hold the edit that adds one, and name the open ones when work comes to rest."""

import time
from collections.abc import Iterable, Sequence

from memex_v1.guard.checks.breaks import is_own_change
from memex_v1.guard.checks.open_breaks import BreakSearch
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.handlers import notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.notices import break_list, render
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.snapshot.break_state import BreakState, MergeBreak, use_key
from memex_v1.guard.verdict.decision import Decision
from memex_v1.guard.verdict.finding import CodeFinding, Finding
from memex_v1.guard.verdict.open_breaks import Moment, break_key, untold_breaks
from memex_v1.guard.verdict.policy import ADVISE, HOLD
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_SPARE_SECONDS = 0.6  # before the deadline: an agent that has finished hears nothing late
_BUSY_SECONDS = 300  # for which a subagent that has not returned is taken to be at work


def note_verdict(
    hook: Hook,
    worktree: Worktree,
    groundings: Sequence[Grounding],
    found: Iterable[Finding],
    decision: Decision,
) -> None:
    """Record which uses a verdict has dealt with, so that none of them is held a second time."""
    state = hook.agent.snapshot(worktree).breaks
    if decision.verdict is not HOLD and not (state.held or decision.findings):
        return
    scopes = {use_key(g.write.path, use.scope) for g in groundings if g.is_parsed for use in g.used}
    if decision.verdict is HOLD:
        hook.agent.turn.unread.update(("", key) for key in scopes.difference(state.held))
        state.held = list(dict.fromkeys([*state.held, *sorted(scopes)]))
        return
    code = (finding for finding in found if isinstance(finding, CodeFinding))
    broken = (use_key(u.path, u.scope, f.name) for f in code for u in f.uses if u.problem)
    state.held = list(dict.fromkeys([*(k for k in state.held if k not in scopes), *broken]))


def note_return(agent: Agent, subagent: Agent) -> None:
    """Make a subagent's breaks its parent's."""
    for root, snapshot in agent.snapshots.items():
        state = snapshot.breaks
        state.returned = list(dict.fromkeys([*state.returned, subagent.id.subagent]))
        state.has_new_return = True
        if theirs := subagent.snapshots.get(root):
            state.merged = list(dict.fromkeys([*state.merged, *theirs.breaks.merged]))
            state.returned += (id for id in theirs.breaks.returned if id not in state.returned)


def recent_subagents(hook: Hook) -> list[str]:
    """Return the other subagents of the agent's session that have been active lately."""
    me, recent = hook.agent.id, hook.store.recent(time.time() - _BUSY_SECONDS)
    in_session = (summary.id.subagent for summary in recent if summary.id[:2] == me[:2])
    return [subagent for subagent in in_session if subagent not in ("", me.subagent)]


def tell_after_merge(hook: Hook, context: CheckContext) -> None:
    """Name what the agent's merge, rebase or pull has left broken, once it is over."""
    worktree = context.worktree
    state = hook.agent.snapshot(worktree).breaks
    if not state.merge_start or worktree.refs.is_rebasing():
        return
    ours, state.merge_start = worktree.content.view(state.merge_start), ""
    base = View(worktree.refs.fork_point(ours.commit), "", {})
    search = BreakSearch(context)
    found = search.of_merge(base, ours)
    merged = (
        MergeBreak(f.path, f.name, worktree.content.keep(f.old.source), use.path)
        for f in found
        for use in f.uses
    )
    state.merged = list(dict.fromkeys([*state.merged, *merged]))
    in_own_lines = search.in_lines_of(hook.write_log.of_agent(hook.agent.id))
    found += (f for f in in_own_lines if not is_own_change(hook.ownership(worktree), f))
    _tell(hook, context, found, Moment.MERGE)


def tell_after_return(hook: Hook, context: CheckContext) -> None:
    """Name what subagents have left broken, once none is at work that might still mend it."""
    state = hook.agent.snapshot(context.worktree).breaks
    if not state.has_new_return or _has_busy_subagent(hook, state):
        return
    state.has_new_return = False
    since = state.unchecked_since or hook.agent.prompted_at
    records = hook.write_log.of_session(hook.agent.id, since)
    theirs = [record for record in records if record.agent.subagent in state.returned]
    search = BreakSearch(context)
    found = [*search.in_lines_of(theirs), *search.caused_by(theirs), *search.left_by(state.merged)]
    _tell(hook, context, found, Moment.RETURN)


def tell_at_finish(
    hook: Hook, context: CheckContext, since: float, told: Iterable[Finding]
) -> None:
    """Name the open breaks, but for those that the findings `told` have just shown.

    While a subagent works on in the background, that is left to the agent's next end.
    """
    id, state = hook.agent.id, hook.agent.snapshot(context.worktree).breaks
    since = state.unchecked_since = state.unchecked_since or since
    if _has_busy_subagent(hook, state):
        return
    state.unchecked_since = 0
    search = BreakSearch(context, until=hook.request.deadline - _SPARE_SECONDS)
    older = [*search.left_by(state.merged), *search.in_lines_of(hook.write_log.of_session(id))]
    caused = search.caused_by(hook.write_log.of_session(id, since))
    again = _keys(Moment.FINISH, caused)  # if one was named before, it was mended in between
    state.told = [key for key in state.told if key not in again]
    state.told += sorted(_keys(Moment.FINISH, told))
    _tell(hook, context, [*older, *caused], Moment.FINISH)
    if search.is_cut_short:
        hook.reply.warn("there was no time to look for all broken uses. `memex v1 status` does.")


def _has_busy_subagent(hook: Hook, state: BreakState) -> bool:
    return not set(recent_subagents(hook)).issubset(state.returned)


def _keys(moment: Moment, findings: Iterable[Finding]) -> set[str]:
    code = (finding for finding in findings if isinstance(finding, CodeFinding))
    return {break_key(moment, finding, use) for finding in code for use in finding.uses}


def _tell(hook: Hook, context: CheckContext, found: Sequence[CodeFinding], moment: Moment) -> None:
    worktree = context.worktree
    state = hook.agent.snapshot(worktree).breaks
    findings = untold_breaks(found, moment, hook.paths.config(worktree), state.told)
    if not findings:
        return
    state.told += sorted(_keys(moment, findings))
    body = break_list.describe(findings, render.NEWS_ROOM, hook.is_denied(worktree))
    text = body.text(*break_list.SENTENCES[moment])
    hook.reply.say(worktree, text)
    paths = sorted({use.path for finding in findings for use in finding.uses})
    notify.log(hook, context, Decision(ADVISE, list(findings)), paths, text)
