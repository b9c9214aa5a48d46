"""Find edits that use a changed definition, and that the type checker and the tests accept.

The copied function is one that the commit leaves as it is. What changed in the definitions that
its names resolve to, in other files, gives the label:

body       The code of a function or a constructor, or a variable's value.
signature  No body, but the signature, modifiers or annotations of a function or variable.
type       Neither, but the declaration of a class, struct, interface, enum, field or alias.

The cheap steps come first: outlines, then names, then the type checker, then the tests.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from bench import project_tests
from bench.judges import Definition
from bench.languages import Language
from bench.replay_cases import CHANGES, Case, Change
from bench.replay_commit import Commit, is_small

_FILES = 10  # in which users are looked for
_FUNCTIONS = 2  # that are tried in a file
_TEST_RUNS = 3  # for a commit and label, so it gives no more cases than this
_PER_DEFINITION = 2  # of those runs


def harmless_cases(commit: Commit, language: Language, change: Change) -> Iterator[Case]:
    sources = [path for path in commit.files if not language.is_test(path)]
    changes = [(p, d.leaf, change_of(commit, p, d)) for p, d in commit.changed(sources)]
    wanted = [(path, name) for path, name, how in changes if how == change]
    names = {name for _, name in wanted}
    stronger = {name for _, name, how in changes if how in CHANGES[: CHANGES.index(change)]}
    runs, tried = 0, Counter[str]()
    for path, function in _candidates(commit, language, wanted):
        is_spent = all(tried[name] >= _PER_DEFINITION for name in names.intersection(function.uses))
        if is_spent or (stronger - names).intersection(function.uses):
            continue
        tests = project_tests.tests_for(commit.tree, commit.id, path, function)
        if not tests or not (case := _labelled(commit, path, function)) or case.change != change:
            continue
        if any(tried[name] >= _PER_DEFINITION for name in case.cause):
            continue
        if commit.breaks(commit.judge.checkers[0], path, function):
            continue
        commit.tree.check_out(commit.id)
        commit.tree.put(path, commit.tree.show(commit.parent, path))
        if project_tests.run_and_pass(commit.tree, tests, path, function):
            yield replace(case, tests=str(tests))
        tried.update(case.cause)
        if (runs := runs + 1) == _TEST_RUNS:
            return


def change_of(commit: Commit, path: str, was: Definition) -> Change | None:
    """Say how a changed definition changed; None if it is gone, or the judge cannot tell."""
    now = commit.after(path).get(was.name)
    if now is None:
        return None
    if now.body != was.body:
        return "body"
    if now.interface == was.interface:
        return None
    is_code = was.kind == "function" or (was.kind == "other" and was.body)
    return "signature" if is_code else "type"


def _candidates(
    commit: Commit, language: Language, wanted: list[tuple[str, str]]
) -> Iterator[tuple[str, Definition]]:
    """Yield functions that the commit leaves as they are, with a wanted name of another file."""
    users = commit.tree.files_naming(commit.parent, {name for _, name in wanted})
    for path in commit.sample(list(filter(language.owns, users)), _FILES):
        names = {name for file, name in wanted if file != path}
        functions = [
            function
            for function in commit.before(path).values()
            if is_small(function)
            and function.entry
            and names.intersection(function.uses) - {function.leaf}
            and not commit.changes(path, function)
        ]
        for function in commit.sample(functions, _FUNCTIONS):
            yield path, function


def _labelled(commit: Commit, path: str, function: Definition) -> Case | None:
    """Make the case, if the function uses a changed definition and each change can be labelled."""
    commit.tree.check_out(commit.parent)
    uses = commit.judge.resolve(commit.tree, path, function)
    others = [file for file in commit.files if file != path]
    places = {(file, line) for use in uses for file, line in use.places or [] if file != path}
    changes = {
        (file, definition.leaf, change_of(commit, file, definition))
        for file, line in places
        if file in others
        for definition in commit.definitions_at(file, line)
        if commit.changes(file, definition)
    }
    kinds = {change for _, _, change in changes}
    if not kinds or None in kinds:
        return None
    unresolved = {use.name for use in uses if use.places is None}
    if unresolved & {definition.leaf for _, definition in commit.changed(others)}:
        return None
    label = next(change for change in CHANGES if change in kinds)
    cause = {name for _, name, change in changes if change == label}
    case = commit.case(path, function, "pass", {file for file, _ in places}, cause)
    return replace(case, change=label)
