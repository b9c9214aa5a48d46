import json
import os
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.guard_db import local_time, open_guard_db
from memex_v1.cli._support.options import HERE, AsJson, Repo, locate_repo
from memex_v1.cli._support.terminal import say
from memex_v1.code import quoting
from memex_v1.guard.history.backups import Backup, Backups
from memex_v1.repo.location import locate
from memex_v1.util.errors import MemexError

Id = Annotated[
    int | None,
    typer.Argument(metavar="ID", help="Without it, list the copies.", show_default=False),
]
Target = Annotated[
    Path | None, typer.Option("--to", metavar="FILE", help="Write the copy to this new file.")
]


def recover(id: Id = None, to: Target = None, as_json: AsJson = False, repo: Repo = HERE) -> None:
    """List or restore work that an agent destroyed.

    Before an agent overwrites, deletes or discards uncommitted work that is not its own, memex
    keeps a copy of the file for 30 days. With an ID, the copy is put back, and what it replaces is
    kept in turn. Secret files are never copied.
    """
    location = locate_repo(repo)
    root = location.root
    with open_guard_db() as database:
        copies = Backups(database)
        kept = copies.of(location)
        if id is None:
            if to:
                raise MemexError("--to needs the ID of a copy. `memex v1 recover` lists them.")
            return _list(kept, root, as_json)
        copy = next((copy for copy in kept if copy.id == id), None)
        if copy is None:
            raise MemexError(f"There is no copy #{id} in {root}. `memex v1 recover` lists them.")
        if to and os.path.lexists(to):
            raise MemexError(f"{to} exists. Give --to the name of a new file.")
        target = to or _make_way(copies, copy)
        _write(target, copies.data(copy), copy.executable)
    say(f"Restored #{id} to {target}.")
    if not copy.exact:
        say("Credential-looking values were not kept: fill in each [hidden].")
    return None


def _list(kept: list[Backup], root: Path, as_json: bool) -> None:
    if as_json:
        return say(json.dumps([copy._asdict() for copy in kept], indent=2))
    for copy in kept:
        size = quoting.counted(copy.size, "byte") + ("" if copy.exact else ", without its secrets")
        when, path = local_time(copy.time), quoting.name(copy.path)
        path += "" if copy.worktree == str(root) else f" in {copy.worktree}"
        say(f"#{copy.id}  {when}  {path} ({size}), before {copy.cause}")
    return say("\nPut one back with `memex v1 recover ID`." if kept else f"No copies in {root}.")


def _make_way(copies: Backups, copy: Backup) -> Path:
    """Keep what the copy is about to replace, and refuse if that cannot be done exactly."""
    root = Path(copy.worktree)
    target, location = Path(os.path.realpath(root / copy.path)), locate(root)
    elsewhere = f"Use `memex v1 recover {copy.id} --to FILE`."
    if location is None or location.root != root:
        raise MemexError(f"The worktree {root} is gone. {elsewhere}")
    if not target.is_relative_to(root):
        raise MemexError(f"{copy.path} now leads out of {root}. {elsewhere}")
    if target.exists():
        replaced = copies.keep(location, copy.path, f"`memex v1 recover {copy.id}`")
        if replaced is None or not replaced.exact:
            raise MemexError(f"What is at {copy.path} now could not be kept in turn. {elsewhere}")
        if replaced.id != copy.id:
            say(f"Kept the present {quoting.name(copy.path)} as #{replaced.id}.")
    return target


def _write(target: Path, data: bytes, executable: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)
    if executable:
        mode = target.stat().st_mode
        target.chmod(mode | (mode & 0o444) >> 2)
