"""Brief an agent before it starts work: decisions, open problems, and the state of the worktree."""

import math
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import Section, fit, section
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.model.fact import SEVERITIES, Fact, FactKind
from memex_v1.knowledge.model.rows import CommitRow
from memex_v1.knowledge.query.commit_log import latest_commits
from memex_v1.knowledge.query.lookup import Scope
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo import history

_WORKING_SET = 500  # tokens
_FILES, _LOOKED_AT = 8, 200
_UNDER_WAY = (("MERGE_HEAD", "a merge"), ("rebase-merge", "a rebase"), ("rebase-apply", "a rebase"))
_COMPARED_BYTES = 100_000


def working_set(view: ProjectView) -> ContextPacket:
    """Brief a new session unasked, and therefore with trusted facts alone."""
    dirty = _dirty_files(view, Scope())
    decisions = _best(view, Scope(), FactKind.DECISION, dirty, 20)
    problems = _best(view, Scope(), FactKind.PROBLEM, dirty, 20)
    sections = [
        render.fact_section(view, "Decisions", decisions, lines=1, most=4),
        render.fact_section(view, "Open problems", problems, lines=1, most=3),
    ]
    hint = "memex's tools have more: get_symbol_context before you change a symbol."
    return fit(_state(view, dirty), sections, _WORKING_SET, hint if decisions or problems else "")


def briefing(view: ProjectView, scope: Scope, budget: int) -> ContextPacket:
    dirty = _dirty_files(view, scope)
    sections = [
        *fact_sections(view, scope, dirty),
        section("Recent commits", _recent(view, scope), partial(render.of_commit, view)),
    ]
    opening = f"briefing on {title(view, scope)}, {render.revision_label(view)}."
    if view.moment.is_present and view.code.checkout:
        opening = f"{opening[:-1]}; {_state(view, dirty)}"
    return fit(opening, sections, budget, empty="Nothing has been recorded about it yet.")


def fact_sections(
    view: ProjectView, scope: Scope, dirty: list[str], most: int = 50
) -> list[Section]:
    sections, describe = [], partial(render.of_fact, view, lines=2)
    for kind, heading in ((FactKind.DECISION, "Decisions"), (FactKind.PROBLEM, "Open problems")):
        some = _best(view, scope, kind, dirty, 60, trusted=False)
        facts = [fact for fact in some if fact.is_trusted]
        if len(some) >= 30:  # else it has them all
            facts = _best(view, scope, kind, dirty, 100)
        facts += (fact for fact in some if not fact.is_trusted)
        is_all = view.moment.is_present and not scope.title and len(facts) >= 60
        total = view.store.count(view.project, FactFilter(kind=kind)) if is_all else 0
        sections.append(section(heading, facts, describe, most, total))
    return sections


def title(view: ProjectView, scope: Scope) -> str:
    if scope.title and scope.prefix is None and scope.paths is None:
        return f"the topic {quoting.name(scope.title)} (no file, folder or cluster has that name)"
    return quoting.name(scope.prefix or scope.title or view.code.name)


def by_severity(fact: Fact) -> int:
    return SEVERITIES.index(fact.severity) if fact.severity in SEVERITIES else 0


def _best(
    view: ProjectView,
    scope: Scope,
    kind: FactKind,
    dirty: list[str],
    limit: int,
    trusted: bool = True,
) -> list[Fact]:
    """Return facts by severity, then those about uncommitted files, then by rank."""
    where = FactFilter(kind=kind, trusted=trusted, limit=limit)
    facts = scope.facts(view, where)
    if kind is FactKind.PROBLEM and len(facts) >= limit // 2:  # else it has them all
        for severity in SEVERITIES[:2]:
            facts += scope.facts(view, replace(where, severity=severity))
    near = view.facts(replace(where, paths=dirty[:_LOOKED_AT])) if dirty else []
    ids = {fact.id for fact in near}
    return sorted(view.ranked([*facts, *near]), key=lambda f: (by_severity(f), f.id not in ids))


def _recent(view: ProjectView, scope: Scope) -> list[CommitRow]:
    """Return the latest commits; from git if the view is not on the indexed history."""
    commits, head = latest_commits(view, limit=200 if scope.title else 5), view.repo_view.commit
    is_elsewhere = head and view.code.checkout and [c.id for c in commits[:1]] != [head]
    if is_elsewhere and view.moment.known == math.inf:
        logged = history.read_log(view.code.worktree.git, head, count=50 if scope.title else 5)
        commits = [CommitRow(c.id, c.time, c.author, c.subject, c.paths) for c in logged]
    return [c for c in commits if not scope.title or any(map(scope.has, c.paths))][:5]


def _dirty_files(view: ProjectView, scope: Scope) -> list[str]:
    """List the uncommitted files, the latest touched first. Of very many, only some are sorted."""
    if not (paths := list(filter(scope.has, view.repo_view.files))):
        return []
    worktree, commit, files = view.code.worktree, view.repo_view.commit, view.repo_view.files
    stamps = {path: worktree.disk.stamp(path) or (0, 0, 0, 0) for path in paths[:_LOOKED_AT]}
    latest = sorted(stamps, key=lambda path: -stamps[path][2])
    # A view that a watcher kept may also list files that were only touched.
    small = (path for path in latest[: 2 * _FILES] if stamps[path][0] < _COMPARED_BYTES)
    same = {p for p in small if worktree.committed(commit, p).version == files[p]}
    named = (path for path in latest if path not in same and not secrets.is_secret_file(path))
    return [*filterfalse(view.is_hidden, named), *paths[_LOOKED_AT:]]


def _state(view: ProjectView, dirty: list[str]) -> str:
    where = f"the branch is {quoting.name(view.repo_view.branch)}"
    if view.repo_view.branch == "(detached)":
        where = "HEAD is detached"
    git_dir = view.code.worktree.location.git_dir
    where += "".join({f", in {what}" for file, what in _UNDER_WAY if (git_dir / file).exists()})
    files = quoting.listed(dirty, _FILES, quoting.name)
    return f"{where}; uncommitted: {files}." if dirty else f"{where}, with nothing uncommitted."
