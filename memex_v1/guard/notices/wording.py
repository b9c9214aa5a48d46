"""The sentences that say what a finding is, why it holds a call, and what to do about it."""

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import SECRET, Source
from memex_v1.guard.verdict.finding import CodeFinding, FactFinding, Finding, Role, WorkFinding

GREETING = (
    "memex: the guard is on. If code that an edit rests on changed after you read it, the edit is "
    "held once and you are shown the change: revise the edit and send it again."
)

_REASONS = {
    Role.DISCARDED: "It would take away uncommitted work that is not yours.",
    Role.STASHED: "It would take away uncommitted work that is not yours.",
    Role.COMMITTED: "It would sweep up changes that someone else made during this session.",
    Role.OVERWRITTEN: "It would undo changes that you have not seen.",
    Role.SHIFTED: "Its line numbers are from before these lines came or went.",
    Role.REPLACED: "What it replaces changed after you read it.",
    Role.REVERSED: "A fact that you were given about this code no longer holds.",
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
        return "Add your own files by name. If these do belong in the commit, send it again."
    if isinstance(finding, WorkFinding):
        return (
            "Name only your own files in the command, or ask the user. If this is meant, send it "
            "again: memex then keeps copies of what it can, for `memex v1 recover`."
        )
    if isinstance(finding, FactFinding):
        return "Revise the edit if it rests on that, and send it again."
    ending = " There is no need to re-read what is shown." if all_shown else ""
    return f"Revise the edit for this and send it again.{ending}"


def advice(finding: Finding) -> tuple[str, str]:
    """Return what follows "was not held, but", and what to do about it."""
    if finding.role is Role.UNMERGED:
        return (
            "it will clash with work on another branch.",
            "Nothing has changed in this worktree, so keep to the code that is here, and tell the "
            "user what the merge will need.",
        )
    if finding.role is Role.DECIDED:
        return (
            "there are decisions about this code.",
            "If the edit goes against one, undo it, or record what replaces the decision with "
            "record_decision and `supersedes`.",
        )
    if isinstance(finding, WorkFinding):
        return "it reaches someone else's uncommitted work.", "Tell the user."
    return "code that it rests on has changed.", "Check that the edit still fits."


def for_person(finding: Finding) -> str:
    """Sum a finding up for the person, who has not read the code."""
    path = quoting.name(finding.path)
    if isinstance(finding, FactFinding):
        return f"the fact {finding.key} no longer holds"
    if isinstance(finding, WorkFinding):
        return f"{path} has someone else's uncommitted work"
    if finding.role is Role.CALLER:
        return f"{quoting.sanitized(finding.remark)} in {path}"
    if not finding.name or finding.old.source.format == SECRET:
        return f"{path} changed"
    return f"{quoting.name(finding.name)} changed in {path}"


def headline(finding: Finding) -> str:
    """Return a finding's first line in a notice, such as `lib.py:1 price: signature changed`."""
    if isinstance(finding, FactFinding):
        return finding.items[0].title
    place = quoting.name(finding.path)
    if finding.new.rows and finding.new.path == finding.path:
        place += f":{finding.new.first_line}"
    if finding.name:
        place += f" {quoting.name(finding.name)}"
    what = quoting.sanitized(finding.remark)
    if not what and isinstance(finding, CodeFinding):
        what = what_happened(finding)
    if finding.origin and finding.origin.branch:
        what += f" on {quoting.name(finding.origin.branch)}"
    return f"{place}: {what}"


def what_happened(finding: CodeFinding) -> str:
    old, new = finding.old, finding.new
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
        target = f"{quoting.name(new.path)}:{new.symbol.row + 1} {quoting.name(new.symbol.name)}"
        return f"moved to {target}" if finding.change is Change.MOVED else f"now means {target}"
    if new.symbol.late and not old.symbol.late:
        return "no longer set by the constructor"
    match old.symbol.kind:
        case Kind.FUNCTION:
            return "body changed" if finding.change is Change.BODY else "signature changed"
        case Kind.IMPORT:
            return "import changed"
        case Kind.CLASS | Kind.NAMESPACE:
            return "header or fields changed"
    return "value changed" if finding.change is Change.BODY else "type changed"


def _what_went(source: Source, symbol: Symbol) -> str:
    if symbol.kind is not Kind.IMPORT:
        return "removed"
    prefix = source.language.export if source.language else ""
    return "no longer exported" if prefix and symbol.leaf.startswith(prefix) else "import removed"
