"""What is said between an agent's calls: with a prompt, after compaction, and before it stops."""

from __future__ import annotations

import time
from collections.abc import Sequence

from memex_v1.code import quoting
from memex_v1.guard import facts, finishing, news, notice, runs
from memex_v1.guard.ledger import Writing
from memex_v1.guard.sight import Sight
from memex_v1.guard.telling import Telling
from memex_v1.knowledge.answers import unasked
from memex_v1.knowledge.answers.briefing import working_set
from memex_v1.repo.worktree import Worktree

_COOLDOWN = 120  # seconds after a prompt has brought facts
_SAME_TOPIC = 0.6  # of a prompt's terms


def greet(telling: Telling, worktree: Worktree, is_new: bool) -> None:
    text = notice.GREETING
    with telling.lore.optional(telling.warn):
        if worktree.last_view.branch and telling.is_live(worktree):
            outlook = telling.outlook(telling.scene(worktree))
            text += f"\n\nHere, {working_set(outlook).text.removeprefix('memex: ')}"
            if is_new and (handoff := unasked.handoff(outlook)).items:
                text += f"\n\n{handoff.text}"
            telling.learning.given(text)
    telling.say(worktree, text)


def mind_the_team(telling: Telling, worktree: Worktree) -> None:
    with telling.lore.optional(telling.warn):
        if warning := telling.lore.team_warning(worktree):
            telling.warn(warning)


def bring_facts(telling: Telling, worktree: Worktree, prompt: str) -> None:
    """For a prompt on a new topic. What the agent has ever been given is not brought again."""
    agent, topic = telling.learning.agent, unasked.topic_of(prompt)
    is_new = len(topic) > 1 and len(agent.topic.intersection(topic)) < _SAME_TOPIC * len(topic)
    if is_new and time.time() > agent.reminded_at + _COOLDOWN and telling.is_live(worktree):
        agent.topic = frozenset(topic)
        with telling.lore.optional(telling.warn):
            outlook = telling.outlook(telling.scene(worktree))
            if (packet := unasked.for_topic(outlook, topic, agent.facts)).items:
                telling.mind_deadline()
                agent.reminded_at = time.time()
                telling.learning.given(packet.text)
                telling.say(worktree, packet.text)


def tell_news(telling: Telling, worktree: Worktree, prompted: bool) -> None:
    learning = telling.learning
    snapshot, view = learning.agent.snapshot(worktree), worktree.view(thorough=prompted)
    snapshot.view = worktree.content.keep(view)
    scene, branch = telling.scene(worktree), news.branch_change(snapshot, view.branch)
    paths, beyond = news.backlog(scene)
    findings = telling.untold(scene, news.changes(scene, paths))
    if findings or beyond:
        where = (
            "" if worktree is learning.places.home else f" in {quoting.name(str(worktree.root))}"
        )
        opening = f"files that you have seen{where} changed. {branch}".strip()
        rest = f"Up to {len(beyond):,} more files changed: read one again before you rely on it."
        telling.advise(scene, findings, opening, rest if beyond else "", notice.NEWS_ROOM)
    elif branch:
        telling.say(worktree, f"memex: {branch[0].lower()}{branch[1:]}")
    with telling.lore.optional(telling.warn):
        if learning.agent.facts and (found := facts.news(telling.outlook(scene), learning.agent)):
            telling.advise(
                scene, found, "facts that you were given no longer hold.", "", notice.NEWS_ROOM
            )
    if prompted:
        telling.say(worktree, runs.expire(learning, worktree, view))
    snapshot.branch = view.branch or snapshot.branch
    for path in paths:
        snapshot.note_told(path, worktree.version(path))
    for path in beyond:
        snapshot.note_told(path, Sight.OUTDATED)


def remind(telling: Telling, worktree: Worktree) -> None:
    snapshot, scene = telling.learning.agent.snapshot(worktree), telling.scene(worktree)
    telling.say(worktree, news.reminder(scene, snapshot, telling.denier(worktree)))


def send_back(telling: Telling, worktree: Worktree, writings: Sequence[Writing]) -> None:
    scene = telling.scene(worktree)
    uses = list(finishing.undermined(scene, writings))
    if findings := telling.untold(scene, (use.finding for use in uses)):
        untold = {(finding.path, finding.key) for finding in findings}
        uses = [use for use in uses if (use.finding.path, use.finding.key) in untold]
        text = telling.advise(scene, findings, *finishing.words(uses), notice.HOLD_ROOM)
        telling.record(scene, sorted({use.path for use in uses}), findings, text)
