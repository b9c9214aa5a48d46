"""Send each event of a hook to its handler, and follow a session from its start to its end."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from memex_v1.guard import events
from memex_v1.guard.handlers import breaks, pauses, post_tool, pre_tool
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.handlers.observed.calls import abandon_calls
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.store import AgentSummary
from memex_v1.guard.snapshot.snapshot import FactStatus
from memex_v1.repo.worktree import Worktree

EVER = -math.inf  # for `Agent.missed_since`: all that was recorded is lost
_CLEAR_SECONDS = 20  # in which a cleared session is followed by the next, and a busy one acts


def handle_events(hook: Hook, incoming: Iterable[events.Event], is_new: bool) -> None:
    """Handle one hook's events in order. `is_new` says that the agent has no past."""
    agent = hook.agent
    for event in incoming:
        _find_parent(hook)
        match event:
            case events.Forked() if not agent.snapshots:  # else it is only being resumed
                agent.awaits_parent, is_new = True, False
                _find_parent(hook)
            case events.SessionStarted():
                _start(hook, event, is_new)
            case events.SessionEnded(cleared):
                abandon_calls(hook)
                hook.store.purge_pending_copies(costly_too=True, done=agent.id)
                agent.ended, agent.prompted_at = "cleared" if cleared else "closed", 0
            case events.Prompted():
                _prompt(hook, event, is_new)
            case events.SubagentReturned(subagent):
                for returned in [subagent] if subagent else breaks.recent_subagents(hook):
                    if (id := agent.id._replace(subagent=returned)) != agent.id:
                        _take_over(hook, id, partial(breaks.note_return, agent))
                agent.awaits_news = True
            case events.CallProposed(call):
                pre_tool.before_call(hook, call)
            case events.CallEnded(call):
                post_tool.after_call(hook, event)
                agent.awaits_news |= call.moves_tree and event.outcome != "failed"
                if agent.awaits_news and not event.in_batch:
                    _tell_news(hook)
            case events.Answered():
                hook.recorder.read_answer(event)
            case events.TurnEnded():
                _end_turn(hook, event)
            case events.Finished(again):
                _finish(hook, again)
    _report_gaps(hook)
    hook.add_postponed()


def _start(hook: Hook, event: events.SessionStarted, is_new: bool) -> None:
    agent, home = hook.agent, hook.paths.home
    if home is None:
        warning = f"{hook.request.cwd} is in no git repository, so edits here are not guarded."
        if not hook.store.has_warned(warning):  # or a global install would nag every session
            hook.reply.warn(warning)
        return
    agent.ended = ""
    if not agent.id.subagent:
        with hook.facts_optional():
            if warning := hook.fact_reader.team_warning(home):
                hook.reply.warn(warning)
    if event.cleared:
        _find_predecessor(hook, home)
    if event.compacted:
        hook.end_turn()
        agent.facts = dict.fromkeys(agent.facts, FactStatus.COMPACTED)
        for worktree in hook.visited():
            pauses.restate_changes(hook, worktree)
    elif not agent.snapshots:
        home.view(thorough=True)
        agent.snapshot(home)
        for path in filter(os.path.isfile, event.instructions):
            hook.recorder.read(events.Excerpt([path], whole=True))
        hook.end_turn()
        if not agent.id.subagent:
            pauses.greet(hook, home, is_new)
    elif not agent.id.subagent:
        with _pause(hook):
            _tell_news(hook, prompted=True)


def _prompt(hook: Hook, event: events.Prompted, is_new: bool) -> None:
    agent, home = hook.agent, hook.paths.home
    if home and not agent.snapshots:  # its start was missed
        _start(hook, events.SessionStarted(), is_new)
    agent.prompted_at = agent.prompted_at or time.time()
    abandon_calls(hook)
    for excerpt in event.mentions:
        hook.recorder.read(excerpt)
    with _pause(hook):
        _tell_news(hook, prompted=True)
        if home:
            pauses.bring_facts(hook, home, event.text)


def _end_turn(hook: Hook, event: events.TurnEnded) -> None:
    agent = hook.agent
    if event.mark and event.mark == agent.turn.last_mark:
        return
    agent.turn.last_mark = event.mark
    if not event.heard:
        agent.pending = [read for read in agent.pending if read.is_read]
    hook.end_turn(event.reached)
    if event.pause and (agent.awaits_news or agent.late_notices):
        with _pause(hook):
            if agent.awaits_news:
                _tell_news(hook)


def _finish(hook: Hook, again: bool) -> None:
    """Check what the agent wrote since its prompt. A session older than the install has none."""
    since, hook.agent.prompted_at = hook.agent.prompted_at, 0
    hook.end_turn()
    hook.store.purge_pending_copies(costly_too=False)
    if since and not again:
        for worktree in hook.visited():
            pauses.check_before_finish(hook, worktree, since)
        hook.end_turn()


@contextmanager
def _pause(hook: Hook) -> Iterator[None]:
    """Give notices a turn of their own: they reach the model before that next acts."""
    hook.end_turn()
    yield
    hook.add_postponed()
    hook.end_turn()


def _tell_news(hook: Hook, prompted: bool = False) -> None:
    """Tell the news, or wait for a hook that can carry it. Until then, an edit's check holds."""
    hook.agent.awaits_news = not hook.request.takes_notices
    if hook.request.takes_notices:
        for worktree in hook.visited():
            pauses.tell_news(hook, worktree, prompted)


def _find_parent(hook: Hook) -> None:
    agent = hook.agent
    if agent.awaits_parent and (parent := hook.request.parent()):
        if not parent.session or parent == agent.id:
            agent.awaits_parent = False
        elif _take_over(hook, parent, agent.inherit):  # or the next event tries again
            agent.awaits_parent, agent.awaits_news = False, not agent.id.subagent


def _find_predecessor(hook: Hook, home: Worktree) -> None:
    """Guess which session the user cleared. No host names it, and Codex does not even end it."""
    me, lately = hook.agent.id, time.time() - _CLEAR_SECONDS
    candidates = [
        other
        for other in hook.store.recent(since=0)
        if other.id.host == me.host and not other.id.subagent and other.id != me
        if str(home.root) in other.roots and _may_have_been_cleared(other, lately)
    ]
    if last := max(candidates, key=lambda c: (c.ended == "cleared", c.active), default=None):
        _take_over(hook, last.id, hook.agent.succeed)


def _may_have_been_cleared(other: AgentSummary, lately: float) -> bool:
    if other.ended:
        return other.ended == "cleared" and other.active > lately
    return not (other.prompted_at and other.active > lately)  # or it is still at work


def _take_over(hook: Hook, id: events.AgentId, take: Callable[[Agent], None]) -> bool:
    """Call `take` with another agent, under its lock. Return False if that agent stays busy."""
    other = hook.store.agent(id)
    if not other.lock.acquire(timeout=1):
        return False
    try:
        hook.store.load(other, hook.paths.at)
        take(other)
    finally:
        other.lock.release()
    return True


def _report_gaps(hook: Hook) -> None:
    """Say where the guard is blind, so that silence is never taken for "nothing changed"."""
    agent, home = hook.agent, hook.paths.home
    agent.missed_since = agent.missed_since or hook.request.missed_since
    if home is None:
        return
    if agent.missed_since and hook.request.takes_notices:
        hook.reply.say(home, _gap_notice(agent.missed_since))
        agent.missed_since = None
    if home.trouble:
        hook.reply.warn(f"only files that the agent reads are guarded here: {home.trouble}")
    if problem := hook.paths.config(home).problem:
        hook.reply.warn(problem)


def _gap_notice(since: float) -> str:
    if since == EVER:
        gap = "has lost its records, and does not know what you read until now"
    else:
        start = time.strftime("%H:%M:%S UTC", time.gmtime(since))
        gap = f"was down from {start} until now, and does not know what you read in that time"
    return f"memex: the guard {gap}. Read those files again before an edit that rests on them."
