"""Find what the git commands of a script do to uncommitted work, to stashes and to history."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from memex_v1.guard.events import DirtyKinds, GitAction, GitCommand, StashDrop
from memex_v1.hosts.shell.commands import UNKNOWN, Command, OutputFile, repository_root, resolve
from memex_v1.hosts.shell.git_rewrites import rewrites
from memex_v1.hosts.shell.options import Options, parse_options

_NONE, _TRACKED = DirtyKinds(0), DirtyKinds.STAGED | DirtyKinds.UNSTAGED
_VALUED = {
    "restore": "-s --source",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "commit": "-m --message -F --file -C -c -t --author --date --fixup --squash --trailer",
    "push": "-o --push-option --repo --receive-pack --exec",
    "submodule": "-j --jobs --depth --reference",
}
_HARMLESS = "-p --patch -i --interactive --dry-run -h --help --pathspec-from-file"
_STASH = re.compile(r"(?:^|=)stash(?:@|$)")
_SUBMODULES = frozenset({"submodule", "--recurse-submodules"})
_UNSTASHES = (("git", "stash", "pop"), ("git", "stash", "apply"))
_STASH_QUERIES = {"list", "show", "pop", "apply", "drop", "clear", "branch", "create", "store"}
_STASH_NAME = re.compile(r"(?:stash@\{)?([0-9]{1,9})\}?")
_BLOB = re.compile(r"(:[0-3]|[^:\0]*):(.+)")


def git_actions(commands: Sequence[Command]) -> Iterator[GitAction]:
    """Yield the actions in order, less those that only the end of the call can tell."""
    gits = [command for command in commands if command.program == "git" and command.arguments]
    shielded = _NONE  # what is in a stash that the script pops again
    stashes_changed = False
    for index, git in enumerate(gits):
        verb, *rest = git.arguments
        options = parse_options(rest, _VALUED.get(verb, ""))
        if unstashes([git]):
            shielded = _NONE
        if git.cwd and not options.has(_HARMLESS):
            for found in _commands(git, git.cwd, options):
                if found.effect == "stash" and not shielded and unstashes(gits[index:]):
                    shielded = _NONE if found.paths else found.reach
                elif found.reach & ~shielded and not any(UNKNOWN in path for path in found.paths):
                    yield replace(found, reach=found.reach & ~shielded)
            if verb == "stash" and not stashes_changed:
                yield from _stash_drop(git.cwd, options.operands)
            yield from rewrites(git, git.cwd, options, gits[:index])
        if verb == "stash" and options.operands[:1] not in (["list"], ["show"]):
            stashes_changed = True


def unstashes(commands: Sequence[Command]) -> bool:
    return any(command.words[:3] in _UNSTASHES for command in commands)


def brings_stashed_work(commands: Sequence[Command]) -> bool:
    """Whether a script takes files out of a stash, other than one that it has just made."""
    made = 0
    for command in (each for each in commands if each.program == "git"):
        verb, *rest = command.arguments or ("",)
        operands = parse_options(rest).operands
        if verb == "stash" and _STASH_QUERIES.isdisjoint(operands[:1]):
            made += 1
        elif verb == "stash" and operands[:1] in (["pop"], ["apply"], ["branch"]):
            if (made := made - 1) < 0:
                return True
        elif verb in ("checkout", "restore") and any(map(_STASH.search, rest)):
            return True
    return False


def in_submodules(command: Command) -> bool:
    return command.program == "git" and not _SUBMODULES.isdisjoint(command.arguments)


def shown_blobs(command: Command) -> list[tuple[Path, str]]:
    """List the files that `git show REV:f` or `git cat-file` prints, each with its revision."""
    cwd, blobs = command.cwd, []
    if cwd and command.words[:2] in (("git", "show"), ("git", "cat-file")):
        for operand in parse_options(command.words[2:]).operands:
            if match := _BLOB.fullmatch(operand):
                revision, name = match.groups()
                folder = cwd if name.startswith(("./", "../")) else repository_root(cwd)
                if path := resolve(folder, name):
                    blobs.append((path, revision or ":0"))  # ":0" is the index.
    return blobs


def restored_file(command: Command) -> Path | None:
    """Find the file that `git show REV:f > f` puts back."""
    blobs = shown_blobs(command) if isinstance(command.stdout, OutputFile) else []
    if len(blobs) == 1 and command.stdout == OutputFile(blobs[0][0]):
        return blobs[0][0]
    return None


def _commands(git: Command, cwd: Path, options: Options) -> Iterator[GitCommand]:
    if path := restored_file(git):
        yield GitCommand("git show", cwd, _TRACKED, [f":(literal){os.path.relpath(path, cwd)}"])
        return
    verb = git.arguments[0]
    found = _classify(GitCommand(f"git {verb}", cwd, _NONE, options.operands), verb, options)
    yield found
    if found.reach == _TRACKED and options.has("--recurse-submodules"):
        yield GitCommand(found.name, cwd, _TRACKED, (), in_submodules=True)


def _stash_drop(cwd: Path, operands: Sequence[str]) -> Iterator[StashDrop]:
    match operands:
        case ["clear"]:
            yield StashDrop("git stash clear", cwd, None)
        case ["drop"]:
            yield StashDrop("git stash drop", cwd)
        case ["drop", name] if number := _STASH_NAME.fullmatch(name):
            yield StashDrop("git stash drop", cwd, int(number[1]))


def _classify(blank: GitCommand, verb: str, options: Options) -> GitCommand:
    """Fill in what a command reaches. `blank` reaches nothing, and has the operands as paths."""
    operands, has = options.operands, options.has
    match verb:
        case "restore" if operands and (has("-W --worktree") or not has("-S --staged")):
            return replace(blank, reach=_TRACKED if has("-S --staged") else DirtyKinds.UNSTAGED)
        case "restore" if operands:
            name = "git restore --staged"
            return replace(blank, name=name, reach=DirtyKinds.STAGED, effect="unstage")
        case "switch" if has("-f --force --discard-changes"):
            return replace(blank, reach=_TRACKED, paths=())
        case "checkout" if has("-f --force"):
            return replace(blank, reach=_TRACKED, revision_first=True, else_all=True)
        case "checkout" if operands and not has("-b -B --orphan --detach"):
            return replace(blank, reach=DirtyKinds.UNSTAGED, revision_first=True)
        case "reset" if has("--hard"):
            return replace(blank, name="git reset --hard", reach=_TRACKED, paths=())
        case "reset" if not has("--soft --merge --keep"):
            unstage = replace(blank, reach=DirtyKinds.STAGED, effect="unstage")
            return replace(unstage, revision_first=True, else_all=True) if operands else unstage
        case "submodule" if operands[:1] in (["update"], ["deinit"]) and has("-f --force"):
            name = f"git submodule {operands[0]}"
            reach = _TRACKED if operands[0] == "update" else ~_NONE
            return replace(blank, name=name, reach=reach, paths=operands[1:], in_submodules=True)
        case "merge" | "rebase" | "cherry-pick" | "revert" if has("--abort --skip"):
            reach = _TRACKED if verb == "rebase" else DirtyKinds.STAGED
            return replace(blank, name=f"git {verb} {options.pairs[0][0]}", reach=reach, paths=())
        case "worktree" if operands[:1] == ["remove"] and operands[1:] and has("-f --force"):
            if folder := resolve(blank.cwd, operands[1]):
                return GitCommand("git worktree remove", folder, ~_NONE, ["."])
        case "worktree" if operands[:1] == ["remove"] and operands[1:]:
            if folder := resolve(blank.cwd, operands[1]):  # Git refuses for any other work.
                return GitCommand("git worktree remove", folder, DirtyKinds.IGNORED, ["."])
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
        case "commit" if not has("-o --only"):
            return replace(blank, reach=DirtyKinds.STAGED, paths=(), effect="commit")
    return blank


def _clean(blank: GitCommand, options: Options) -> GitCommand:
    reach = DirtyKinds.NEW if options.has("-d") or options.operands else DirtyKinds.NEW_FILES
    if options.has("-x -X"):
        reach = DirtyKinds.IGNORED if options.has("-X") else reach | DirtyKinds.IGNORED
    spared = options.values("-e --exclude")
    return replace(blank, reach=reach, paths=options.operands or ["."], spared=spared)
