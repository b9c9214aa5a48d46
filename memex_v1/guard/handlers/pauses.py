"""Tell an agent what it should know between calls: at its start, with a prompt, and at its end."""

import time
from collections.abc import Sequence
from itertools import islice

from memex_v1.code import quoting
from memex_v1.guard.checks import changed_files
from memex_v1.guard.checks.breaks import is_own_change
from memex_v1.guard.checks.facts import reversal
from memex_v1.guard.checks.own_lines import uses_in_own_lines
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers import breaks, news, notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.notices import render
from memex_v1.guard.notices.wording import GREETING
from memex_v1.guard.session.rewind import view_at
from memex_v1.guard.snapshot.snapshot import FactStatus
from memex_v1.guard.verdict.finding import Finding
from memex_v1.guard.verdict.policy import Occasion, Verdict, judge
from memex_v1.knowledge.answers import hook_context
from memex_v1.knowledge.answers.briefing import working_set
from memex_v1.knowledge.search.prompt_match import topic_of
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_COOLDOWN = 120  # seconds after a prompt has brought facts
_SAME_TOPIC = 0.6  # of a prompt's terms
_MAX_NAMED = 5  # files or symbols in one sentence


def greet(hook: Hook, worktree: Worktree, is_new: bool) -> None:
    """Say that the guard is on, with the working set and, in a new session, the last handoff."""
    text = GREETING
    with hook.facts_optional():
        if worktree.last_view.branch and hook.paths.is_live(worktree):
            view = hook.project_view(hook.context(worktree))
            briefing = working_set(view)
            text += f"\n\nHere, {briefing.text.removeprefix('memex: ')}"
            hook.recorder.gave_facts(briefing.items)
            if is_new and (handoff := hook_context.handoff(view)).items:
                text += f"\n\n{handoff.text}"
                hook.recorder.gave_facts(handoff.items)
    hook.reply.say(worktree, text)


def bring_facts(hook: Hook, worktree: Worktree, prompt: str) -> None:
    """Give the facts that match a prompt on a new topic, but none that the agent has ever had."""
    agent, topic = hook.agent, topic_of(prompt)
    is_new = len(topic) > 1 and len(agent.topic.intersection(topic)) < _SAME_TOPIC * len(topic)
    if is_new and time.time() > agent.reminded_at + _COOLDOWN and hook.paths.is_live(worktree):
        agent.topic = frozenset(topic)
        with hook.facts_optional():
            view = hook.project_view(hook.context(worktree))
            if (packet := hook_context.for_topic(view, topic, agent.facts)).items:
                agent.reminded_at = time.time()
                hook.recorder.gave_facts(packet.items)
                hook.reply.say(worktree, packet.text)


def tell_news(hook: Hook, worktree: Worktree, prompted: bool) -> None:
    """Tell what has changed of the files, the branch and the facts that the agent knows."""
    snapshot, view = hook.agent.snapshot(worktree), worktree.view(thorough=prompted)
    view = view_at(worktree, hook.request.deadline, worktree.content.view(snapshot.view), view)
    snapshot.view = worktree.content.keep(view)
    context = hook.context(worktree)
    news.tell_at_pause(hook, context, _branch_change(snapshot.branch, view.branch))
    breaks.tell_after_merge(hook, context)
    breaks.tell_after_return(hook, context)
    if hook.agent.facts:
        with hook.facts_optional():
            _tell_reversed_facts(hook, context)
    if prompted:
        _expire_runs(hook, worktree, view)
    snapshot.branch = view.branch or snapshot.branch


def _branch_change(was: str, now: str) -> str:
    if not was or not now or was == now:
        return ""
    was, now = (name if name == "(detached)" else quoting.name(name) for name in (was, now))
    return f"The branch is now {now}; it was {was}."


def _tell_reversed_facts(hook: Hook, context: CheckContext) -> None:
    view, status = hook.project_view(context), hook.agent.facts
    untold = [f for f in hook.reversed_facts(view) if status[f.id] is not FactStatus.WITHDRAWN]
    found = [reversal(view, fact) for fact in untold]
    if findings := notify.decide_on(hook, context, found, Occasion.PAUSE).findings:
        notify.advise(hook, context, findings, "facts that you were given no longer hold.")


def _expire_runs(hook: Hook, worktree: Worktree, now: View) -> None:
    """Forget the test runs whose source someone else has changed since, and say so."""
    runs, config = hook.agent.snapshot(worktree).runs, hook.paths.config(worktree)
    ownership, commands = hook.ownership(worktree).of_session, []
    paths: dict[str, None] = {}
    for command, view in list(runs.items()):
        then = worktree.content.view(view)
        changed = changed_files.changed_by_others(ownership, config, then, now)
        if some := dict.fromkeys(islice(changed, _MAX_NAMED + 1)):
            commands.append(quoting.quote(command))
            paths |= some
            del runs[command]
    if commands:
        listed = ", ".join(map(quoting.name, list(paths)[:_MAX_NAMED]))
        more = " and more" if len(paths) > _MAX_NAMED else ""  # they are not all looked for
        opening = f"memex: besides your own edits, {listed}{more} changed after you ran:"
        closing = "Run it again before you rely on its result."
        hook.reply.say(worktree, "\n".join([opening, *commands, closing]))


def restate_changes(hook: Hook, worktree: Worktree) -> None:
    """After a compaction, give the signatures that earlier notices gave, as they are now."""
    symbols = reversed(hook.agent.snapshot(worktree).to_restate)
    body = render.restate(symbols, hook.context(worktree).now, hook.is_denied(worktree))
    if body.paragraphs:
        hook.reply.say(worktree, body.text("these changed earlier in this session. They are now:"))


def check_before_finish(hook: Hook, worktree: Worktree, since: float) -> None:
    """Send the agent back to work if it leaves a break, or uses what changed untold."""
    records = hook.write_log.of_agent(hook.agent.id, since)
    state = hook.agent.snapshot(worktree).breaks
    if records or state.unchecked_since or hook.write_log.of_session(hook.agent.id, since):
        context = hook.context(worktree)
        breaks.tell_at_finish(hook, context, since, _tell_changed_uses(hook, context, records))


def _tell_changed_uses(
    hook: Hook, context: CheckContext, records: Sequence[WriteRecord]
) -> list[Finding]:
    ownership = hook.ownership(context.worktree)
    uses = [
        u for u in uses_in_own_lines(context, records) if not is_own_change(ownership, u.finding)
    ]
    decision = notify.decide_on(hook, context, (use.finding for use in uses), Occasion.FINISH)
    if not decision.findings:
        return []
    told = {(finding.path, finding.key) for finding in decision.findings}
    uses = [use for use in uses if (use.finding.path, use.finding.key) in told]
    uses = [use for use in uses if judge(use.finding, Occasion.FINISH) is not Verdict.PASS]
    places = (" in ".join(map(quoting.name, filter(None, (use.scope, use.path)))) for use in uses)
    listed = quoting.listed(list(dict.fromkeys(places)), _MAX_NAMED)
    opening = f"before you finish: what you wrote in {listed} uses code that has changed since."
    closing = "Bring it up to date, or tell the user why it can stay."
    text = notify.advise(hook, context, decision.findings, opening, closing, render.HOLD_ROOM)
    notify.log(hook, context, decision, sorted({use.path for use in uses}), text)
    return [use.finding for use in uses]
