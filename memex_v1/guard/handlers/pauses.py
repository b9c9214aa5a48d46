"""What is said between an agent's calls: with a prompt, after compaction, and before it stops."""

from __future__ import annotations

import time
from collections.abc import Sequence

from memex_v1.code import quoting
from memex_v1.guard.checks import build_runs, changed_files, facts, own_lines
from memex_v1.guard.handlers.notify import Telling
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.notices import render
from memex_v1.guard.notices.wording import GREETING
from memex_v1.guard.snapshot.seen_file import SeenFile
from memex_v1.knowledge.answers import hook_context
from memex_v1.knowledge.answers.briefing import working_set
from memex_v1.knowledge.search.prompt_match import topic_of
from memex_v1.repo.worktree import Worktree

_COOLDOWN = 120  # seconds after a prompt has brought facts
_SAME_TOPIC = 0.6  # of a prompt's terms


def greet(telling: Telling, worktree: Worktree, is_new: bool) -> None:
    text = GREETING
    with telling.fact_reader.optional(telling.warn):
        if worktree.last_view.branch and telling.is_live(worktree):
            project_view = telling.view(telling.check_context(worktree))
            text += f"\n\nHere, {working_set(project_view).text.removeprefix('memex: ')}"
            if is_new and (handoff := hook_context.handoff(project_view)).items:
                text += f"\n\n{handoff.text}"
            telling.recorder.given(text)
    telling.say(worktree, text)


def mind_the_team(telling: Telling, worktree: Worktree) -> None:
    with telling.fact_reader.optional(telling.warn):
        if warning := telling.fact_reader.team_warning(worktree):
            telling.warn(warning)


def bring_facts(telling: Telling, worktree: Worktree, prompt: str) -> None:
    """For a prompt on a new topic. What the agent has ever been given is not brought again."""
    agent, topic = telling.recorder.agent, topic_of(prompt)
    is_new = len(topic) > 1 and len(agent.topic.intersection(topic)) < _SAME_TOPIC * len(topic)
    if is_new and time.time() > agent.reminded_at + _COOLDOWN and telling.is_live(worktree):
        agent.topic = frozenset(topic)
        with telling.fact_reader.optional(telling.warn):
            project_view = telling.view(telling.check_context(worktree))
            if (packet := hook_context.for_topic(project_view, topic, agent.facts)).items:
                telling.mind_deadline()
                agent.reminded_at = time.time()
                telling.recorder.given(packet.text)
                telling.say(worktree, packet.text)


def tell_news(telling: Telling, worktree: Worktree, prompted: bool) -> None:
    recorder = telling.recorder
    snapshot, view = recorder.agent.snapshot(worktree), worktree.view(thorough=prompted)
    snapshot.view = worktree.content.keep(view)
    context, branch = (
        telling.check_context(worktree),
        changed_files.branch_change(snapshot, view.branch),
    )
    paths, beyond = changed_files.stale_files(context)
    findings = telling.untold(context, changed_files.changes(context, paths))
    if findings or beyond:
        where = (
            "" if worktree is recorder.places.home else f" in {quoting.name(str(worktree.root))}"
        )
        opening = f"files that you have seen{where} changed. {branch}".strip()
        rest = f"Up to {len(beyond):,} more files changed: read one again before you rely on it."
        telling.advise(context, findings, opening, rest if beyond else "", render.NEWS_ROOM)
    elif branch:
        telling.say(worktree, f"memex: {branch[0].lower()}{branch[1:]}")
    with telling.fact_reader.optional(telling.warn):
        if recorder.agent.facts and (found := facts.news(telling.view(context), recorder.agent)):
            telling.advise(
                context, found, "facts that you were given no longer hold.", "", render.NEWS_ROOM
            )
    if prompted:
        telling.say(worktree, build_runs.expire(recorder, worktree, view))
    snapshot.branch = view.branch or snapshot.branch
    for path in paths:
        snapshot.note_told(path, worktree.version(path))
    for path in beyond:
        snapshot.note_told(path, SeenFile.OUTDATED)


def remind(telling: Telling, worktree: Worktree) -> None:
    snapshot, context = telling.recorder.agent.snapshot(worktree), telling.check_context(worktree)
    telling.say(worktree, changed_files.reminder(context, snapshot, telling.denier(worktree)))


def send_back(telling: Telling, worktree: Worktree, records: Sequence[WriteRecord]) -> None:
    context = telling.check_context(worktree)
    uses = list(own_lines.changed_uses(context, records))
    if findings := telling.untold(context, (use.finding for use in uses)):
        untold = {(finding.path, finding.key) for finding in findings}
        uses = [use for use in uses if (use.finding.path, use.finding.key) in untold]
        text = telling.advise(context, findings, *own_lines.words(uses), render.HOLD_ROOM)
        telling.record(context, sorted({use.path for use in uses}), findings, text)
