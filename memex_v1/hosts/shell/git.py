"""Find the git commands in a script that throw uncommitted work away, stash it or commit it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from memex_v1.guard.events import DirtyKinds, GitCommand
from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.options import Options, parse_options

_NONE, _TRACKED = DirtyKinds(0), DirtyKinds.STAGED | DirtyKinds.UNSTAGED
_VALUED = {
    "restore": "-s --source",
    "checkout": "-b -B --orphan",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "commit": "-m --message -F --file -C -c -t --author --date --fixup --squash --trailer",
}
_HARMLESS = "-p --patch -i --interactive --dry-run -h --help --pathspec-from-file"
_UNSTASHES = (("git", "stash", "pop"), ("git", "stash", "apply"))
_STASH_QUERIES = {"list", "show", "pop", "apply", "drop", "clear", "branch", "create", "store"}


def git_commands(commands: Sequence[Command], cwd: Path) -> Iterator[GitCommand]:
    gits = [command for command in commands if command.program == "git" and command.arguments]
    stashed = _NONE  # what is in a stash that the script pops again
    for index, git in enumerate(gits):
        verb, *rest = git.arguments
        options = parse_options(rest, _VALUED.get(verb, ""))
        blank = GitCommand(f"git {verb}", git.cwd or cwd, _NONE, options.operands)
        found = blank if options.has(_HARMLESS) else _classify(blank, verb, options)
        if unstashes([git]):
            stashed = _NONE
        elif found.effect == "stash" and unstashes(gits[index:]) and not stashed:
            stashed = _NONE if found.paths else found.reach
            found = replace(found, sure=False)
        else:
            found = replace(found, reach=found.reach & ~stashed)
        if git.cwd is None or any(UNKNOWN in path for path in found.paths):
            found = replace(found, paths=(), sure=False)
        if found.reach and (found.sure or found.effect != "commit"):
            yield found


def unstashes(commands: Sequence[Command]) -> bool:
    return any(command.words[:3] in _UNSTASHES for command in commands)


def _classify(blank: GitCommand, verb: str, options: Options) -> GitCommand:
    """Fill in what a command reaches. `blank` reaches nothing, and has the operands as paths."""
    operands, has = options.operands, options.has
    match verb:
        case "restore" if operands and (has("-W --worktree") or not has("-S --staged")):
            return replace(blank, reach=_TRACKED if has("-S --staged") else DirtyKinds.UNSTAGED)
        case "switch" if has("-f --force --discard-changes"):
            return replace(blank, reach=_TRACKED, paths=())
        case "checkout" if has("-f --force"):
            return replace(blank, reach=_TRACKED, revision_first=True, else_all=True)
        case "checkout" if operands and not has("-b -B --orphan --detach"):
            return replace(blank, reach=DirtyKinds.UNSTAGED, revision_first=True)
        case "reset" if has("--hard"):
            return replace(blank, name="git reset --hard", reach=_TRACKED, paths=())
        case "merge" | "rebase" | "cherry-pick" | "revert" if has("--abort --skip"):
            reach = _TRACKED if verb == "rebase" else DirtyKinds.STAGED
            return replace(blank, name=f"git {verb} {options.pairs[0][0]}", reach=reach, paths=())
        case "worktree" if operands[:1] == ["remove"] and operands[1:] and has("-f --force"):
            folder, reach = blank.cwd / operands[1].replace(UNKNOWN, "?"), ~_NONE
            return replace(blank, name="git worktree remove", cwd=folder, reach=reach, paths=["."])
        case "clean" if has("-f --force") and not has("-n"):
            return _clean(blank, options)
        case "stash" if _STASH_QUERIES.isdisjoint(operands[:1]):
            reach = DirtyKinds.STAGED if has("-S --staged") else _TRACKED
            if has("-u --include-untracked -a --all"):
                reach |= DirtyKinds.NEW
            if has("-a --all"):
                reach |= DirtyKinds.IGNORED
            paths = () if operands[:1] == ["save"] else [w for w in operands if w != "push"]
            return replace(blank, reach=reach, paths=paths, effect="stash")
        case "add" if (operands or has("-A --all -u --update")) and not has("-n -N"):
            reach = _TRACKED if has("-u --update") else _TRACKED | DirtyKinds.NEW
            return replace(blank, reach=reach, effect="commit")
        case "commit" if has("-a --all"):
            return replace(blank, name="git commit -a", reach=_TRACKED, paths=(), effect="commit")
        case "commit" if operands:
            return replace(blank, reach=_TRACKED, effect="commit")
    return blank


def _clean(blank: GitCommand, options: Options) -> GitCommand:
    reach = DirtyKinds.NEW if options.has("-d") or options.operands else DirtyKinds.NEW_FILES
    if options.has("-x -X"):
        reach = DirtyKinds.IGNORED if options.has("-X") else reach | DirtyKinds.IGNORED
    spared = options.values("-e --exclude")
    return replace(blank, reach=reach, paths=options.operands or ["."], spared=spared)
