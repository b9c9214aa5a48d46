import os
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.guard_db import open_guard_db
from memex_v1.cli._support.options import HERE, AsJson, Repo, locate_repo
from memex_v1.cli._support.terminal import local_time, say, say_json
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
        backups = Backups(database)
        kept = backups.of(location)
        if id is None:
            if to:
                raise MemexError("--to needs the ID of a copy. `memex v1 recover` lists them.")
            if as_json:
                say_json([backup._asdict() for backup in kept])
            elif kept:
                say("\n".join(_line(backup, root) for backup in kept))
                say("\nPut one back with `memex v1 recover ID`.")
            else:
                say(f"No copies in {root}.")
            return
        backup = next((backup for backup in kept if backup.id == id), None)
        if backup is None:
            raise MemexError(f"There is no copy #{id} in {root}. `memex v1 recover` lists them.")
        if to and os.path.lexists(to):
            raise MemexError(f"{to} exists. Give --to the name of a new file.")
        target = to or _back_up_target(backups, backup)
        _write(target, backups.data(backup), backup.executable)
    say(f"Restored #{id} to {target}.")
    if not backup.exact:
        say("Credential-looking values were not kept: fill in each [hidden].")


def _line(backup: Backup, root: Path) -> str:
    size, path = quoting.counted(backup.size, "byte"), quoting.name(backup.path)
    if not backup.exact:
        size += ", without its secrets"
    if backup.worktree != str(root):
        path += f" in {backup.worktree}"
    return f"#{backup.id}  {local_time(backup.time)}  {path} ({size}), before {backup.cause}"


def _back_up_target(backups: Backups, backup: Backup) -> Path:
    """Back up the file that `backup` will replace and return its path, or refuse if inexact."""
    root = Path(backup.worktree)
    target, location = Path(os.path.realpath(root / backup.path)), locate(root)
    elsewhere = f"Use `memex v1 recover {backup.id} --to FILE`."
    if location is None or location.root != root:
        raise MemexError(f"The worktree {root} is gone. {elsewhere}")
    if not target.is_relative_to(root):
        raise MemexError(f"{backup.path} now leads out of {root}. {elsewhere}")
    if target.exists():
        replaced = backups.keep(location, backup.path, f"`memex v1 recover {backup.id}`")
        if replaced is None or not replaced.exact:
            raise MemexError(f"What is at {backup.path} now could not be kept in turn. {elsewhere}")
        if replaced.id != backup.id:
            say(f"Kept the present {quoting.name(backup.path)} as #{replaced.id}.")
    return target


def _write(target: Path, data: bytes, executable: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)
    if executable:
        mode = target.stat().st_mode
        target.chmod(mode | (mode & 0o444) >> 2)
