"""What to know before starting work."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import Section, fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item
from memex_v1.knowledge.model.fact import SEVERITIES, Fact, FactKind
from memex_v1.knowledge.model.rows import CommitRow
from memex_v1.knowledge.query.lookup import Scope
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo import history

_WORKING_SET = 500  # tokens
_FILES, _LOOKED_AT = 8, 200
_UNDER_WAY = (("MERGE_HEAD", "a merge"), ("rebase-merge", "a rebase"), ("rebase-apply", "a rebase"))
_COMPARED_BYTES = 100_000


def working_set(project_view: ProjectView) -> ContextPacket:
    """For a new session, unasked. So it has only what someone vouches for."""
    moving, describe = (
        _in_motion(project_view, Scope()),
        partial(render.of_fact, project_view, lines=1),
    )
    decisions = _best(project_view, Scope(), FactKind.DECISION, moving, 20)
    problems = _best(project_view, Scope(), FactKind.PROBLEM, moving, 20)
    offers = [
        section("Decisions", decisions, describe, 4),
        section("Open problems", problems, describe, 3),
    ]
    closing = "memex's tools have more: get_symbol_context before you change a symbol."
    return fit(
        _state(project_view, moving), offers, _WORKING_SET, closing if decisions or problems else ""
    )


def briefing(project_view: ProjectView, area: Scope, budget: int) -> ContextPacket:
    moving = _in_motion(project_view, area)
    commits = _recent(project_view, area)
    offers = [
        *fact_offers(project_view, area, moving),
        section("Recent commits", commits, partial(render.of_commit, project_view)),
    ]
    opening = f"briefing on {title(project_view, area)}, {render.revision_label(project_view)}."
    if project_view.moment.is_present and project_view.code.checkout:
        opening = f"{opening[:-1]}; {_state(project_view, moving)}"
    return fit(opening, offers, budget, empty="Nothing has been recorded about it yet.")


def fact_offers(
    project_view: ProjectView, area: Scope, moving: list[str], most: int = 50
) -> list[Section]:
    offers = []
    for kind, heading in ((FactKind.DECISION, "Decisions"), (FactKind.PROBLEM, "Open problems")):
        some = _best(project_view, area, kind, moving, 60, trusted=False)
        facts = [fact for fact in some if fact.is_trusted]
        if len(some) >= 30:  # else it has them all
            facts = _best(project_view, area, kind, moving, 100)
        facts += (fact for fact in some if not fact.is_trusted)
        is_all = project_view.moment.is_present and not area.title and len(facts) >= 60
        total = (
            project_view.store.count(project_view.project, FactFilter(kind=kind)) if is_all else 0
        )
        offers.append(section(heading, facts, _brief(project_view), most, total))
    return offers


def title(project_view: ProjectView, area: Scope) -> str:
    if area.title and area.prefix is None and area.paths is None:
        return f"the topic {quoting.name(area.title)} (no file, folder or cluster has that name)"
    return quoting.name(area.prefix or area.title or project_view.code.name)


def by_severity(fact: Fact) -> int:
    return SEVERITIES.index(fact.severity) if fact.severity in SEVERITIES else 0


def _brief(project_view: ProjectView) -> partial[Item]:
    return partial(render.of_fact, project_view, lines=2)


def _best(
    project_view: ProjectView,
    area: Scope,
    kind: FactKind,
    moving: list[str],
    limit: int,
    trusted: bool = True,
) -> list[Fact]:
    """The gravest first, then those about the files in motion, then by rank."""
    wishes = [FactFilter(kind=kind, trusted=trusted, limit=limit)]
    if kind is FactKind.PROBLEM:
        wishes += (
            FactFilter(kind=kind, trusted=trusted, severity=s, limit=limit) for s in SEVERITIES[:2]
        )
    facts = area.facts(project_view, wishes[0])
    if len(facts) >= limit // 2:  # else it has them all
        facts += (fact for wish in wishes[1:] for fact in area.facts(project_view, wish))
    near = project_view.facts(replace(wishes[0], paths=moving[:_LOOKED_AT])) if moving else []
    ids = {fact.id for fact in near}
    return sorted(
        project_view.ranked([*facts, *near]), key=lambda f: (by_severity(f), f.id not in ids)
    )


def _recent(project_view: ProjectView, area: Scope) -> list[CommitRow]:
    """The store has the line's commits, and a view may be on another branch."""
    commits, head = (
        project_view.commits(limit=200 if area.title else 5),
        project_view.repo_view.commit,
    )
    is_elsewhere = head and project_view.code.checkout and [c.id for c in commits[:1]] != [head]
    if is_elsewhere and project_view.moment.known == math.inf:
        logged = history.read_log(
            project_view.code.worktree.git, head, count=50 if area.title else 5
        )
        commits = [CommitRow(c.id, c.time, c.author, c.subject, c.paths) for c in logged]
    return [c for c in commits if not area.title or any(map(area.has, c.paths))][:5]


def _in_motion(project_view: ProjectView, area: Scope) -> list[str]:
    """The uncommitted files, the latest touched first. Of very many, only some are looked at."""
    if not (paths := list(filter(area.has, project_view.repo_view.files))):
        return []
    worktree, view = project_view.code.worktree, project_view.repo_view
    stamps = {path: worktree.disk.stamp(path) or (0, 0, 0, 0) for path in paths[:_LOOKED_AT]}
    latest = sorted(stamps, key=lambda path: -stamps[path][2])
    # A view that a watcher kept may also list files that were only touched.
    small = (path for path in latest[: 2 * _FILES] if stamps[path][0] < _COMPARED_BYTES)
    same = {p for p in small if worktree.committed(view.commit, p).version == view.files[p]}
    named = (path for path in latest if path not in same and not secrets.is_secret_file(path))
    return [*filterfalse(project_view.is_hidden, named), *paths[_LOOKED_AT:]]


def _state(project_view: ProjectView, moving: list[str]) -> str:
    branch = project_view.repo_view.branch
    where = (
        "HEAD is detached" if branch == "(detached)" else f"the branch is {quoting.name(branch)}"
    )
    git_dir = project_view.code.worktree.location.git_dir
    where += "".join({f", in {what}" for file, what in _UNDER_WAY if (git_dir / file).exists()})
    files = quoting.listed(moving, _FILES, quoting.name)
    return f"{where}; uncommitted: {files}." if moving else f"{where}, with nothing uncommitted."
