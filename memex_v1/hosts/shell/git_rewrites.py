"""Find the git commands that take commits off a branch, here or on a remote."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from memex_v1.guard.events import GitRewrite
from memex_v1.hosts.shell.commands import UNKNOWN, Command
from memex_v1.hosts.shell.options import Options

_COUNTS_BACK = re.compile(r"(?:HEAD|@)[~^][~^0-9]*")
_SWITCHES = {"checkout", "switch"}
_MOVES = {"pull", "merge", "rebase", "reset"}
_COMMITS = {"commit", "cherry-pick", "revert", "am", "update-ref"}
_MAX_BRANCHES = 50  # of one command
_FORCE = "-f --force"


def rewrites(
    git: Command, cwd: Path, options: Options, earlier: Sequence[Command]
) -> Iterator[GitRewrite]:
    """Yield what one command rewrites. `earlier` are the script's git commands before it."""
    every = _pushed(cwd, options) if git.arguments[0] == "push" else _local(git, cwd, options)
    for found in islice(every, _MAX_BRANCHES):
        if not any(UNKNOWN in revision for revision in (found.tip, *found.kept)):
            yield replace(found, sure=not any(_unsettles(each, found) for each in earlier))


def _unsettles(git: Command, rewrite: GitRewrite) -> bool:
    """Whether a command may change what a later rewrite's revisions stand for."""
    verb, *rest = git.arguments
    if "--" in rest[:-1] and verb in ("checkout", "reset"):  # It acts on paths.
        return False
    if verb in _SWITCHES:
        return bool(rewrite.kept)  # A deletion names its branch.
    if rewrite.pushes:
        return verb in _MOVES
    if verb == "branch":
        return not {"-f", "--force", "-m", "-M"}.isdisjoint(rest)
    return verb in _MOVES or verb in _COMMITS


def _local(git: Command, cwd: Path, options: Options) -> Iterator[GitRewrite]:
    verb, operands, has = git.arguments[0], options.operands, options.has
    match verb:
        case "commit" if has("--amend"):
            yield GitRewrite("git commit --amend", cwd, "HEAD", ["HEAD^@"], counts_back=True)
        case "reset" if len(operands) == 1 and "--" not in git.arguments[:-1]:
            if operands[0] not in ("HEAD", "@", "."):
                counts_back = bool(_COUNTS_BACK.fullmatch(operands[0]))
                yield GitRewrite("git reset", cwd, "HEAD", operands, counts_back)
        case "branch" if has("-r --remotes -m -M -c -C --move --copy"):
            pass
        case "branch" if has("-D") or (has("-d --delete") and has(_FORCE)):
            for name in operands:
                yield GitRewrite("git branch -D", cwd, f"refs/heads/{name}")
        case "branch" if operands and has(_FORCE):
            kept = operands[1:2] or ["HEAD"]
            yield GitRewrite("git branch -f", cwd, f"refs/heads/{operands[0]}", kept)
        case "checkout" | "switch" if branch := options.value("-B -C --force-create"):
            name = "git checkout -B" if verb == "checkout" else "git switch -C"
            yield GitRewrite(name, cwd, f"refs/heads/{branch}", operands[:1] or ["HEAD"])


def _pushed(cwd: Path, options: Options) -> Iterator[GitRewrite]:
    if options.has("-n"):
        return
    forced = options.has(f"{_FORCE} --force-with-lease")
    remote, *refspecs = options.operands or [""]
    if not refspecs and not options.has("--tags"):
        refspecs = ["HEAD"]
    for refspec in refspecs:
        source, colon, destination = refspec.removeprefix("+").partition(":")
        branch = (destination if colon else source).removeprefix("refs/heads/")
        tip = f"refs/remotes/{remote}/{branch}" if remote else "@{push}"
        if options.has("-d --delete") or not source:
            yield GitRewrite("git push --delete", cwd, tip, pushes=True)
        elif forced or refspec.startswith("+"):
            yield GitRewrite("git push --force", cwd, tip, [source], pushes=True)
