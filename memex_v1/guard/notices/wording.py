"""The sentences that say what a finding is, why it holds a call, and what to do about it."""

import re
from collections.abc import Sequence

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.languages import language_of
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.parse.shapes import spell_all
from memex_v1.code.resolve import language_at
from memex_v1.code.source import SECRET, Source
from memex_v1.guard.verdict.finding import (
    CodeFinding,
    FactFinding,
    FileFinding,
    Finding,
    Region,
    Role,
    WorkFinding,
)
from memex_v1.util.paths import imported_name

GREETING = (
    "memex: the guard is on. If code that an edit rests on changed after you read it, the edit is "
    "held once and you are shown the change: revise the edit and send it again."
)

HELD_WHOLE = "None of the command ran."
WORK_ROLES = Role.LOST, Role.DISCARDED, Role.STASHED, Role.REWRITTEN, Role.COMMITTED

_NEXT_IN_SERIES = (
    "Number it after the last file named above, and make it follow that file. If that is on "
    "another branch, tell the user what the merge will need."
)
_NAMELESS = re.compile(r"(?:default|\$options)(?=\.|$)")  # a default export, or a Vue file's
_MAX_NAMED = 20  # files that have no copy
_REASONS = {
    Role.DISCARDED: "It would take away uncommitted work that is not yours.",
    Role.STASHED: "It would take away uncommitted work that is not yours.",
    Role.REWRITTEN: "It would rewrite or drop commits that someone else made during this session.",
    Role.SCRIPTED: "It may write over changes that you have not seen.",
    Role.COMMITTED: "It would sweep up changes that someone else made during this session.",
    Role.OVERWRITTEN: "It would undo changes that you have not seen.",
    Role.SHIFTED: "Its line numbers are from before these lines came or went.",
    Role.REPLACED: "What it replaces changed after you read it.",
    Role.TAKEN: "Another file has taken its place in the series.",
    Role.COVERED: "It lacks a member that was added after you read the definition.",
    Role.REVERSED: "A fact that you were given about this code no longer holds.",
    Role.BROKEN: "It has a use that does not fit the definition as it now is.",
    Role.CALLER: "It changes an interface that has uses you have not seen.",
}


def hold_reason(finding: Finding) -> str:
    """Say why a call is held, given its most relevant finding."""
    is_addition = isinstance(finding, CodeFinding) and finding.new.symbol and not finding.old.rows
    if finding.role is Role.REPLACED and is_addition:
        return "What it adds has been added since you read the file."
    return _REASONS.get(finding.role, "Code that it uses changed after you read it.")


def hold_remedy(finding: Finding, all_shown: bool) -> str:
    """Say what to do about a hold."""
    if finding.role is Role.COMMITTED:
        return (
            "Commit your own files by name, as in `git commit -m MESSAGE FILE`. If these do belong "
            "in the commit, send it again."
        )
    if finding.role is Role.REWRITTEN:
        return "Build on these commits, or ask the user. If this is meant, send it again."
    if isinstance(finding, WorkFinding):
        return (
            "Keep to your own work, or ask the user. If this is meant, send it again: memex then "
            "keeps copies, for `memex v1 recover`."
        )
    if isinstance(finding, FactFinding):
        return "Revise the edit if it rests on that, and send it again."
    if finding.role is Role.TAKEN:
        return f"{_NEXT_IN_SERIES} If it is meant as it is, send it again."
    ending = " There is no need to re-read what is shown." if all_shown else ""
    symbol = finding.old.symbol
    if finding.change is Change.REMOVED and not (symbol and symbol.kind is Kind.IMPORT):
        ending = " Do not write again what was removed: look for what replaces it, or ask the user."
    return f"Revise the edit for this and send it again.{ending}"


def advice(finding: Finding) -> tuple[str, str]:
    """Return what follows "was not held, but", and what to do about it."""
    if finding.role is Role.UNMERGED:
        return (
            "it will clash with work on another branch.",
            "Nothing has changed in this worktree, so keep to the code that is here, and tell the "
            "user what the merge will need.",
        )
    if finding.role is Role.TAKEN:
        return "another file has taken its place in the series.", _NEXT_IN_SERIES
    if finding.role is Role.DECIDED:
        return (
            "there are decisions about this code.",
            "If the edit goes against one, undo it, or record what replaces the decision with "
            "record_decision and `supersedes`.",
        )
    if isinstance(finding, WorkFinding):
        return "it reaches someone else's uncommitted work.", "Tell the user."
    return "code that it rests on has changed.", "Check that the edit still fits."


def observed(finding: Finding) -> tuple[str, str]:
    """Return the opening, with `{}` for the paths, and the closing of a notice on an effect."""
    if finding.role is Role.STASHED:
        opening = "your command took away uncommitted work in {} that is not yours."
        return opening, "It is in the stash: bring it back with `git stash pop`, or tell the user."
    if finding.role is Role.REWRITTEN:
        opening = "your command dropped commits that someone else made during this session."
        return opening, "Bring them back, as with `git cherry-pick`, or tell the user."
    if finding.role is Role.LOST:
        return (
            "work in {} that is not yours went while your command ran.",
            "If your command did that, put it back or tell the user: see `memex v1 recover`.",
        )
    but, closing = advice(finding)
    if finding.role is Role.CALLER:
        but = "an interface that it changes has uses you have not seen."
    return f"the edit to {{}} was made while your command ran, but {but}", closing


def changed_meanwhile(listed: str) -> str:
    return (
        f"memex: {listed} changed while your command ran; what you read there may be out of date."
    )


def saved_meanwhile(listed: str, lacking: Sequence[str]) -> str:
    text = f"{listed} changed between the check of a call and its end, and that version is gone."
    return f"{text} {no_copy(lacking) or '`memex v1 recover` has a copy.'}"


def worktree_gone(listed: str, lacking: Sequence[str]) -> str:
    text = f"a worktree went while a command ran, with uncommitted work in {listed}."
    return f"{text} {no_copy(lacking) or '`memex v1 recover` has copies.'}"


def no_copy(paths: Sequence[str], first: int = 0) -> str:
    """Name the files that have no backup. If only the `first` were looked at, say so."""
    names = [quoting.listed(list(dict.fromkeys(paths)), _MAX_NAMED, quoting.name)] if paths else []
    if first:
        names.append(f"any file past the first {first:,}")
    return (
        f"There is no copy of {', nor of '.join(names)}: there was no room, or a limit was passed."
        if names
        else ""
    )


def for_person(finding: Finding) -> str:
    """Sum a finding up for the person, who has not read the code."""
    path = quoting.name(finding.path)
    if isinstance(finding, FactFinding):
        return f"the fact {finding.key} no longer holds"
    if finding.role is Role.REWRITTEN:
        return f"it would drop {quoting.sanitized(finding.remark)}"
    if isinstance(finding, WorkFinding):
        return f"{path} has someone else's uncommitted work"
    if finding.role is Role.CALLER:
        return f"{quoting.sanitized(finding.remark)} in {path}"
    if finding.role is Role.TAKEN:
        return f"{path} {quoting.sanitized(finding.remark)}"
    if not finding.name or finding.old.source.format == SECRET:
        return f"{path} changed"
    return f"{symbol_name(finding.path, finding.name)} changed in {path}"


def symbol_name(path: str, name: str) -> str:
    """Spell a symbol's name. A default export that has none goes by the name of its file."""
    nameless = _NAMELESS.match(name)
    if nameless and language_of(path) and language_at(path).export:
        name = imported_name(path) + name[nameless.end() :]
    return quoting.name(name)


def headline(finding: Finding) -> str:
    """Return a finding's first line in a notice, such as `lib.py:1 price: signature changed`."""
    if isinstance(finding, FactFinding):
        return finding.items[0].title
    if finding.role is Role.REWRITTEN:
        return quoting.sanitized(finding.remark)
    place = quoting.name(finding.path)
    if finding.role is Role.TAKEN:
        return f"{place}{_elsewhere(finding)}: {quoting.sanitized(finding.remark)}"
    is_whole_file = isinstance(finding, WorkFinding) and finding.new.rows == finding.new.source.rows
    if (
        finding.new.rows
        and finding.new.path == finding.path
        and not (is_whole_file and finding.role is Role.LOST)
    ):
        region = finding.new if finding.name else finding.new._replace(rows=finding.own_rows)
        place += f":{region.first_line}"
    if finding.name:
        place += f" {symbol_name(finding.path, finding.name)}"
    if isinstance(finding, CodeFinding):
        what = what_happened(finding)
    else:
        what = quoting.sanitized(finding.remark)
    if finding.origin and finding.origin.branch:
        what += f" on {quoting.name(finding.origin.branch)}"
    return f"{place}: {what}"


def _elsewhere(finding: FileFinding) -> str:
    """Say where a file is, if not in this worktree. A detached worktree goes by its folder."""
    root, _, _, branch = finding.origin or ("", "", "", "")
    on_branch = f" on the branch {quoting.name(branch)}" if branch not in ("", root) else ""
    return on_branch + (f" in the worktree {quoting.name(root)}" if root and branch else "")


def what_happened(finding: CodeFinding) -> str:
    old, new = finding.old, finding.new
    if finding.remark:
        return quoting.sanitized(finding.remark)
    if not new.source:
        return "the file was deleted"
    if not old.source:
        return "the file was created"
    if old.symbol is None:
        return "lines changed"
    if new.symbol is None:
        return _what_went(old.source, old.symbol)
    if finding.change is Change.RENAMED:
        return f"renamed to {quoting.name(new.symbol.leaf)}"
    if new.path != old.path or new.symbol.name != old.symbol.name:
        name = symbol_name(new.path, new.symbol.name)
        target = f"{quoting.name(new.path)}:{new.symbol.row + 1} {name}"
        if finding.change is not Change.MOVED:
            return f"now means {target}"
        is_renamed = new.symbol.leaf != old.symbol.leaf
        return f"moved and renamed to {target}" if is_renamed else f"moved to {target}"
    if new.symbol.kind is Kind.IMPORT and old.symbol.kind is not Kind.IMPORT:
        return "now imported from elsewhere"
    if new.symbol.late and not old.symbol.late:
        return "no longer set by the constructor"
    if _is_exported(old) and not _is_exported(new):
        return "no longer exported"
    match old.symbol.kind:
        case Kind.FUNCTION:
            is_same = finding.change is Change.BODY and _has_same_signature(old, new)
            return "body changed" if is_same else "signature changed"
        case Kind.IMPORT:
            return "import changed"
        case Kind.CLASS | Kind.NAMESPACE:
            return "header or fields changed"
    return "value changed" if finding.change is Change.BODY else "type changed"


def _is_exported(region: Region) -> bool:
    """Whether a file exports a definition under any name, in a language that has exports."""
    language, symbol = region.source.language, region.symbol
    if not (language and language.export and symbol) or symbol.kind is Kind.IMPORT:
        return False
    siblings = region.source.outline.children(symbol.parent)
    return any(s.leaf.startswith(language.export) and s.type == (symbol.leaf,) for s in siblings)


def _has_same_signature(old: Region, new: Region) -> bool:
    """Whether two versions of a function differ at most in their bodies, comments and layout."""
    return old.interface.lines == new.interface.lines or _signatures(old) == _signatures(new)


def _signatures(region: Region) -> list[str]:
    tree = region.source.parsed(region.interface.rows)
    if tree is None or region.symbol is None:
        return []
    return [
        spell_all(tree.language, definition.extent, [body.id])
        for definition in tree.definitions
        if region.symbol.name in definition.names and (body := definition.part("body"))
    ]


def _what_went(source: Source, symbol: Symbol) -> str:
    if symbol.kind is not Kind.IMPORT:
        return "removed"
    prefix = source.language.export if source.language else ""
    return "no longer exported" if prefix and symbol.leaf.startswith(prefix) else "import removed"
