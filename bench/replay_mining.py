"""Find replay cases in a clone, and have the language's own tools label them.

hold  Every checker finds an error in the copy that it did not find at the parent.
pass  The function uses a file that the commit changed, none of its names resolves to a changed
      definition, and no checker finds anything new.

A commit gives at most one case of each of these, so that no single refactoring weighs much.
`harmless_mining` finds the edits that use a changed definition and still work.
"""

import random
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from bench.harmless_mining import harmless_cases
from bench.judges import Definition, judge_for
from bench.languages import Language, main_language
from bench.replay_cases import CHANGES, Case
from bench.replay_commit import Commit, is_small
from bench.tree import Tree

RECENT_COMMITS = 3000

_FILES = range(2, 26)  # source files that a commit changes or deletes
_HARMLESS_FILES = range(1, 101)  # a sweep of annotations touches many
_TRIES = 3  # for each kind of case in a commit


def recent_commits(tree: Tree, count: int = RECENT_COMMITS, removing: str = "") -> list[str]:
    """List commits in a random but fixed order; with `removing`, those that remove such a line."""
    options = ("--no-merges", "--min-parents=1", f"--max-count={count}", "HEAD")
    commits = tree.git("rev-list", *options).split()
    random.Random(7).shuffle(commits)
    if not removing:
        return commits
    sources = [f"*{suffix}" for suffix in main_language(tree).suffixes]
    diffs = tree.git("log", "-U0", "--format=%x00%H", *options, "--", *sources).split("\0")
    wanted = {diff.split()[0] for diff in diffs if re.search(f"(?m)^-(?:{removing})", diff)}
    return [commit for commit in commits if commit in wanted]


def mine(
    tree: Tree, repo: str, commits: Iterable[str], wanted: Mapping[str, int], seconds: float
) -> Iterator[Case]:
    """Yield cases from the commits, until there is the wanted number of each label."""
    language, deadline = main_language(tree), time.monotonic() + seconds
    lacking = Counter(wanted)
    with judge_for(language) as judge:
        for commit_id in commits:
            labels = set(+lacking)
            if time.monotonic() > deadline or not labels:
                return
            parent = tree.git("rev-parse", f"{commit_id}^").strip()
            files = list(filter(language.owns, tree.changed(parent, commit_id, "MD")))
            commit = Commit(tree, judge, repo, parent, commit_id, files)
            for case in _cases(commit, language, labels):
                lacking[case.label] -= 1
                yield case


def _cases(commit: Commit, language: Language, labels: set[str]) -> Iterator[Case]:
    if len(commit.files) in _FILES:
        if "hold" in labels and (case := _breaking(commit)):
            yield case
        if "pass" in labels and (case := _safe(commit, language)):
            yield case
    for change in CHANGES:
        if change in labels and len(commit.files) in _HARMLESS_FILES:
            yield from harmless_cases(commit, language, change)


def _breaking(commit: Commit) -> Case | None:
    """Find a `hold` case among the functions that the commit had to mend."""
    changed = commit.changed(commit.files)
    reshaped = [(path, was) for path, was in changed if is_reshaped(commit, path, was)]
    suspects = []
    for path, function in changed:
        causes = [(p, d) for p, d in reshaped if p != path and d.leaf in function.uses]
        if causes and is_small(function) and commit.after(path):
            suspects.append((path, function, causes))
    for path, function, causes in commit.sample(suspects, _TRIES):
        if all(commit.breaks(check, path, function) for check in commit.judge.checkers):
            reads, names = {p for p, _ in causes}, {d.leaf for _, d in causes}
            return commit.case(path, function, "hold", reads, names)
    return None


def is_reshaped(commit: Commit, path: str, was: Definition) -> bool:
    now = commit.after(path).get(was.name)
    return now is None or now.interface != was.interface


def _safe(commit: Commit, language: Language) -> Case | None:
    changed = commit.changed(commit.files)
    known = {d.leaf for path, _ in changed for d in commit.before(path).values()}
    touched = {definition.leaf for _, definition in changed}
    tops = {name for path, _ in changed for name in commit.before(path) if "." not in name}
    users = commit.tree.files_naming(commit.parent, tops)
    for path in commit.sample(list(filter(language.owns, users)), _TRIES):
        definitions = commit.before(path).values()
        bases = {name for d in definitions if d.kind == "class" for name in d.uses}
        if bases & touched or not commit.tree.show(commit.id, path):
            continue
        candidates = [d for d in definitions if is_small(d) and known & {*d.uses}]
        for function in commit.sample(candidates, _TRIES):
            reads = unchanged_files_used(commit, path, function, touched)
            if reads & {file for file, _ in changed} and not any(
                commit.breaks(check, path, function) for check in commit.judge.checkers
            ):
                return commit.case(path, function, "pass", reads, ())
    return None


def unchanged_files_used(
    commit: Commit, path: str, function: Definition, touched: set[str]
) -> set[str]:
    """Return the files that the function uses, or none if a definition that it uses changed."""
    commit.tree.check_out(commit.parent)
    uses = commit.judge.resolve(commit.tree, path, function)
    places = [(file, line) for use in uses for file, line in use.places or [] if file != path]
    is_unsure = any(use.places is None and use.name in touched for use in uses)
    if is_unsure or any(_is_changed_at(commit, *place) for place in places):
        return set()
    return {file for file, _ in places}


def _is_changed_at(commit: Commit, path: str, line: int) -> bool:
    if path not in commit.files:
        return False
    definitions = commit.definitions_at(path, line)
    return not definitions or any(commit.changes(path, d) for d in definitions)
