"""What to know before starting work."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from memex_v1.code import quoting, secrets
from memex_v1.knowledge import items
from memex_v1.knowledge.areas import Area
from memex_v1.knowledge.facts.model import SEVERITIES, Fact, Kind
from memex_v1.knowledge.graph.rows import Commit
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import Offer, offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.repo import history

_WORKING_SET = 500  # tokens
_FILES, _LOOKED_AT = 8, 200
_UNDER_WAY = (("MERGE_HEAD", "a merge"), ("rebase-merge", "a rebase"), ("rebase-apply", "a rebase"))
_COMPARED_BYTES = 100_000


def working_set(outlook: Outlook) -> ContextPacket:
    """For a new session, unasked. So it has only what someone vouches for."""
    moving, describe = _in_motion(outlook, Area()), partial(items.of_fact, outlook, lines=1)
    decisions = _best(outlook, Area(), Kind.DECISION, moving, 20)
    problems = _best(outlook, Area(), Kind.PROBLEM, moving, 20)
    offers = [
        offer("Decisions", decisions, describe, 4),
        offer("Open problems", problems, describe, 3),
    ]
    closing = "memex's tools have more: get_symbol_context before you change a symbol."
    return select(
        _state(outlook, moving), offers, _WORKING_SET, closing if decisions or problems else ""
    )


def briefing(outlook: Outlook, area: Area, budget: int) -> ContextPacket:
    moving = _in_motion(outlook, area)
    commits = _recent(outlook, area)
    offers = [
        *fact_offers(outlook, area, moving),
        offer("Recent commits", commits, partial(items.of_commit, outlook)),
    ]
    opening = f"briefing on {title(outlook, area)}, {items.vantage(outlook)}."
    if outlook.moment.is_present and outlook.code.checkout:
        opening = f"{opening[:-1]}; {_state(outlook, moving)}"
    return select(opening, offers, budget, empty="Nothing has been recorded about it yet.")


def fact_offers(outlook: Outlook, area: Area, moving: list[str], most: int = 50) -> list[Offer]:
    offers = []
    for kind, heading in ((Kind.DECISION, "Decisions"), (Kind.PROBLEM, "Open problems")):
        some = _best(outlook, area, kind, moving, 60, vouched=False)
        facts = [fact for fact in some if fact.is_vouched]
        if len(some) >= 30:  # else it has them all
            facts = _best(outlook, area, kind, moving, 100)
        facts += (fact for fact in some if not fact.is_vouched)
        is_all = outlook.moment.is_present and not area.title and len(facts) >= 60
        total = outlook.store.count(outlook.project, Wanted(kind=kind)) if is_all else 0
        offers.append(offer(heading, facts, _brief(outlook), most, total))
    return offers


def title(outlook: Outlook, area: Area) -> str:
    if area.title and area.prefix is None and area.paths is None:
        return f"the topic {quoting.name(area.title)} (no file, folder or cluster has that name)"
    return quoting.name(area.prefix or area.title or outlook.code.name)


def by_severity(fact: Fact) -> int:
    return SEVERITIES.index(fact.severity) if fact.severity in SEVERITIES else 0


def _brief(outlook: Outlook) -> partial[Item]:
    return partial(items.of_fact, outlook, lines=2)


def _best(
    outlook: Outlook, area: Area, kind: Kind, moving: list[str], limit: int, vouched: bool = True
) -> list[Fact]:
    """The gravest first, then those about the files in motion, then by rank."""
    wishes = [Wanted(kind=kind, vouched=vouched, limit=limit)]
    if kind is Kind.PROBLEM:
        wishes += (
            Wanted(kind=kind, vouched=vouched, severity=s, limit=limit) for s in SEVERITIES[:2]
        )
    facts = area.facts(outlook, wishes[0])
    if len(facts) >= limit // 2:  # else it has them all
        facts += (fact for wish in wishes[1:] for fact in area.facts(outlook, wish))
    near = outlook.facts(replace(wishes[0], paths=moving[:_LOOKED_AT])) if moving else []
    ids = {fact.id for fact in near}
    return sorted(outlook.ranked([*facts, *near]), key=lambda f: (by_severity(f), f.id not in ids))


def _recent(outlook: Outlook, area: Area) -> list[Commit]:
    """The store has the line's commits, and a view may be on another branch."""
    commits, head = outlook.commits(limit=200 if area.title else 5), outlook.view.commit
    is_elsewhere = head and outlook.code.checkout and [c.id for c in commits[:1]] != [head]
    if is_elsewhere and outlook.moment.known == math.inf:
        logged = history.logged(outlook.code.worktree.git, head, count=50 if area.title else 5)
        commits = [Commit(c.id, c.time, c.author, c.subject, c.paths) for c in logged]
    return [c for c in commits if not area.title or any(map(area.has, c.paths))][:5]


def _in_motion(outlook: Outlook, area: Area) -> list[str]:
    """The uncommitted files, the latest touched first. Of very many, only some are looked at."""
    if not (paths := list(filter(area.has, outlook.view.files))):
        return []
    worktree, view = outlook.code.worktree, outlook.view
    stamps = {path: worktree.disk.stamp(path) or (0, 0, 0, 0) for path in paths[:_LOOKED_AT]}
    latest = sorted(stamps, key=lambda path: -stamps[path][2])
    # A view that a watcher kept may also list files that were only touched.
    small = (path for path in latest[: 2 * _FILES] if stamps[path][0] < _COMPARED_BYTES)
    same = {p for p in small if worktree.committed(view.commit, p).version == view.files[p]}
    named = (path for path in latest if path not in same and not secrets.is_secret_file(path))
    return [*filterfalse(outlook.is_closed, named), *paths[_LOOKED_AT:]]


def _state(outlook: Outlook, moving: list[str]) -> str:
    branch = outlook.view.branch
    where = (
        "HEAD is detached" if branch == "(detached)" else f"the branch is {quoting.name(branch)}"
    )
    git_dir = outlook.code.worktree.location.git_dir
    where += "".join({f", in {what}" for file, what in _UNDER_WAY if (git_dir / file).exists()})
    files = quoting.listed(moving, _FILES, quoting.name)
    return f"{where}; uncommitted: {files}." if moving else f"{where}, with nothing uncommitted."
