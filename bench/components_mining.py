"""Find replay cases in a React or Vue application, by the errors that its commits cause.

A case copies a piece of a file: a function, a statement of a script or of a component's body, or
an element of a template or of JSX. The agent has read each file that, by the compiler, declares a
name in the piece, or a name in the call that gives one of them its value.

hold  The piece has a new error once the rest of the commit has landed.
pass  It uses a file that the commit changed, but no changed definition, and has no new error.

The topic of a breaking piece is "import" if a module or an export that it uses is gone. Otherwise
it is "markup" for an element, and "script" for the rest.

A file gives at most one element and one other piece of each label, and a commit three cases.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Annotated

import typer

from bench import case_files
from bench.judges import Definition, Error, Use, judge_for
from bench.languages import TYPESCRIPT
from bench.replay_cases import Case, Expectation
from bench.replay_commit import Commit
from bench.replay_mining import RECENT_COMMITS, recent_commits
from bench.repositories import cases_of
from bench.tools import from_npm
from bench.tree import Tree, scratch_copy

# The packages that give components and stores their types. What others export has the type `any`.
_VUE = "vue", "pinia"
_REACT = "@types/react", "zustand", "next"

_MOST_FILES = 40  # source files that a commit changes or deletes
_MOST_LINES = 61  # of a piece
_TRIES = 3  # files for each label in a commit, and the most cases that they give

_LOST_IMPORT = {f"TS{code}" for code in (1192, 2305, 2306, 2307, 2459, 2613, 2614, 2724)}
_DELETED = "\ndeleted file mode "
_MODULE = re.compile(r"""(?:from |import\()["']([^"']+)""")
_REMOVED = re.compile(
    r"(?m)^-(?: *(?:export )?(?:const|function|type|interface|enum|class) (\w+)| *(\w+)\??[:(,])"
)
_ADDED_PROP = re.compile(r"(?m)^\+  (\w+): ")


def main(
    clone: Annotated[Path, typer.Argument(exists=True, resolve_path=True, help="It is only read.")],
    slug: Annotated[str, typer.Argument(help="OWNER/NAME, which names the list in bench/cases.")],
    hold: Annotated[int, typer.Option(help="Breaking edits.")] = 0,
    safe: Annotated[int, typer.Option(help="Edits that use no changed definition.")] = 0,
    commits: Annotated[int, typer.Option(help="How far back.")] = RECENT_COMMITS,
    touching: Annotated[str, typer.Option(help="Only commits that change such a path.")] = "",
    imports: Annotated[bool, typer.Option(help="Also edits whose import breaks.")] = True,
    minutes: Annotated[float, typer.Option(help="How long to mine at most.")] = 20,
) -> None:
    """Add about so many replay cases to the list of a React or Vue application."""
    file, deadline = cases_of(slug), time.monotonic() + minutes * 60
    known = case_files.load(file, Case) if file.exists() else []
    mined = {(case.commit, case.label) for case in known}
    lacking = Counter({"hold": hold, "pass": safe})
    with scratch_copy(clone) as tree, judge_for(TYPESCRIPT) as judge:
        _install_types(tree)
        for commit_id in recent_commits(tree, commits):
            if time.monotonic() > deadline or not +lacking:
                break
            parent = tree.git("rev-parse", f"{commit_id}^").strip()
            files = list(filter(TYPESCRIPT.owns, tree.changed(parent, commit_id, "MD")))
            if len(files) > _MOST_FILES or not any(re.search(touching, path) for path in files):
                continue
            commit = Commit(tree, judge, slug, parent, commit_id, files)
            for label, cases in (("hold", _breaking(commit, imports)), ("pass", _safe(commit))):
                if lacking[label] > 0 and (commit_id, label) not in mined:
                    for case in islice(cases, _TRIES):
                        lacking[label] -= 1
                        case_files.append(case, file)
                        typer.echo(f"{label}: {case}")


def _install_types(tree: Tree) -> None:
    is_vue = any(path.endswith(".vue") for path in tree.files())
    (tree.temp_folder / "node_modules").symlink_to(from_npm(*(_VUE if is_vue else _REACT)))


def _breaking(commit: Commit, imports: bool) -> Iterator[Case]:
    for path in commit.sample(_mended_files(commit), _TRIES):
        errors = _errors(commit, commit.id, path)
        if not errors or not (errors := errors - _errors(commit, commit.parent, path)):
            continue
        suspects = _pieces_with(commit, path, errors)
        unimported = _pieces_with(commit, path, {e for e in errors if e.rule in _LOST_IMPORT})
        if not imports:
            suspects = [piece for piece in suspects if piece not in unimported]
        for piece in _one_of_each_form(commit, suspects):
            if commit.breaks(commit.judge.checkers[0], path, piece):
                reads = {file for file, _ in _places(_uses(commit, path, piece), path)}
                case = _case(commit, path, piece, "hold", reads)
                yield replace(case, topic="import") if piece in unimported else case


def _mended_files(commit: Commit) -> list[str]:
    """List the files that the commit may have had to mend, by its diff alone.

    Such a file imports another that is deleted, or whose changed lines declare a name that its
    own changed lines have. An added declaration counts only in a component, as a required prop.
    """
    diffs = _diffs(commit) if len(commit.files) > 1 else {}
    declared = {path: _declared(path, diff) for path, diff in diffs.items()}
    mended = []
    for path, diff in diffs.items():
        words = set(re.findall(r"\w+", diff.partition("\n@@")[2].replace("-", " ")))
        others = [other for other in diffs if other != path and words & declared[other]]
        if others and _DELETED not in diff:
            modules = re.findall(_MODULE, commit.tree.show(commit.parent, path))
            if any(_may_lead_to(module, other) for module in modules for other in others):
                mended.append(path)
    return mended


def _diffs(commit: Commit) -> dict[str, str]:
    options = "-U0", "--no-renames", commit.parent, commit.id, "--", *commit.files
    diffs = re.split(r"(?m)^diff --git a/", commit.tree.git("diff", *options))[1:]
    return {diff.partition(" b/")[0]: re.sub(r"(?m)^(@@.*@@).*", r"\1", diff) for diff in diffs}


def _declared(path: str, diff: str) -> set[str]:
    if _DELETED in diff:
        return set(PurePosixPath(path).with_suffix("").parts[-2:])
    props = _ADDED_PROP.findall(diff) if path.endswith((".vue", ".tsx")) else []
    return {*props, *(name for names in _REMOVED.findall(diff) for name in names if name)}


def _may_lead_to(module: str, path: str) -> bool:
    """Whether the module is named as the file is, or as its folder, which may have an index."""
    return PurePosixPath(module).stem in PurePosixPath(path).with_suffix("").parts[-2:]


def _errors(commit: Commit, at: str, path: str) -> set[Error]:
    """Check the file as the parent has it, among the other files of `at`."""
    commit.tree.check_out(at)
    commit.tree.put(path, commit.tree.show(commit.parent, path))
    return commit.judge.checkers[0](commit.tree, path)


def _pieces_with(commit: Commit, path: str, errors: set[Error]) -> list[Definition]:
    """List the pieces that have one of the errors, or use a name whose import has one."""
    imports = commit.judge.outline(path, commit.tree.show(commit.parent, path)).imports
    lost = {i.name for i in imports for e in errors if i.start <= [e.line, e.column] < i.end}
    return [
        piece
        for piece in _pieces(commit, path)
        if lost.intersection(piece.uses) or any(piece.start <= e.line <= piece.end for e in errors)
    ]


def _safe(commit: Commit) -> Iterator[Case]:
    changed = commit.changed(commit.files)
    known = {d.leaf for path, _ in changed for d in commit.before(path).values()}
    tops = {name for path, _ in changed if _is_module(path) for name in commit.before(path)}
    users = commit.tree.files_naming(commit.parent, {name for name in tops if "." not in name})
    for path in commit.sample(list(filter(TYPESCRIPT.owns, users)), _TRIES):
        if not commit.tree.show(commit.id, path):
            continue
        candidates = [piece for piece in _pieces(commit, path) if known.intersection(piece.uses)]
        for piece in _one_of_each_form(commit, candidates):
            uses = _uses(commit, path, piece)
            places = _places(uses, path)
            reads = {file for file, _ in places}
            # A store's member may resolve to its type, and have its code elsewhere in the file.
            touched = {definition.leaf for file, definition in changed if file in reads}
            if not touched or any(use.name in touched for use in uses):
                continue
            if any(_is_changed_at(commit, *place) for place in places):
                continue
            if not commit.breaks(commit.judge.checkers[0], path, piece):
                yield _case(commit, path, piece, "pass", reads)


def _case(
    commit: Commit, path: str, piece: Definition, expect: Expectation, reads: set[str]
) -> Case:
    case = commit.case(path, piece, expect, reads, ())
    name = "" if piece.name.startswith(("<", "(")) else piece.name
    return replace(case, name=name, topic="markup" if _is_element(piece) else "script")


def _is_module(path: str) -> bool:
    """Whether other files can import what the file defines."""
    return not path.endswith(".vue")


def _is_changed_at(commit: Commit, path: str, line: int) -> bool:
    if path not in commit.files:
        return False
    definitions = commit.definitions_at(path, line)
    return not definitions or any(commit.changes(path, d) for d in definitions)


def _pieces(commit: Commit, path: str) -> list[Definition]:
    found = commit.judge.pieces(path, commit.tree.show(commit.parent, path))
    return [piece for piece in found if piece.end - piece.start < _MOST_LINES]


def _one_of_each_form(commit: Commit, pieces: list[Definition]) -> Iterator[Definition]:
    for form in (True, False):
        yield from commit.sample([piece for piece in pieces if _is_element(piece) == form], 1)


def _is_element(piece: Definition) -> bool:
    return piece.name.startswith("<")


def _uses(commit: Commit, path: str, piece: Definition) -> list[Use]:
    commit.tree.check_out(commit.parent)
    return commit.judge.resolve(commit.tree, path, piece)


def _places(uses: list[Use], path: str) -> set[tuple[str, int]]:
    """Return the files and lines that declare what is used, outside the file at `path`."""
    return {(file, line) for use in uses for file, line in use.places or [] if file != path}
