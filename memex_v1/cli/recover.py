import math
import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated
from uuid import uuid4

import typer

from memex_v1.cli._support.guard_db import open_guard_db
from memex_v1.cli._support.options import HERE, AsJson, Repo, locate_repo
from memex_v1.cli._support.terminal import local_time, say, say_json
from memex_v1.code import quoting
from memex_v1.guard.history.backups import Backup, Backups, Cause, Copy
from memex_v1.guard.history.pending_copies import copy_name
from memex_v1.repo.location import locate
from memex_v1.repo.work_files import FileState
from memex_v1.util.errors import MemexError
from memex_v1.util.files import atomic_file

_LISTED = 10  # copies of one command; --json has them all

Id = Annotated[
    int | None,
    typer.Argument(metavar="ID", help="Without it, list the copies.", show_default=False),
]
Everything = Annotated[
    bool, typer.Option("--all", help="Restore all that the same command destroyed.")
]
Target = Annotated[
    Path | None,
    typer.Option("--to", metavar="FILE", help="Write to this new file, or with --all, new folder."),
]


def recover(
    id: Id = None,
    everything: Everything = False,
    to: Target = None,
    as_json: AsJson = False,
    repo: Repo = HERE,
) -> None:
    """List or restore work that an agent destroyed.

    When an agent overwrites, deletes or discards uncommitted work that is not its own, memex keeps
    an exact copy of the file for 30 days. With an ID, the copy is put back, and what it replaces
    is kept in turn.
    """
    location = locate_repo(repo)
    with open_guard_db() as database:
        backups = Backups(database)
        kept = backups.of(location)
        if id is None:
            if to or everything:
                option = "--to" if to else "--all"
                raise MemexError(f"{option} needs the ID of a copy. `memex v1 recover` lists them.")
            _list(kept, location.root, as_json)
            return
        chosen = next((backup for backup in kept if backup.id == id), None)
        if chosen is None:
            raise MemexError(
                f"There is no copy #{id} in {location.root}. `memex v1 recover` lists them."
            )
        if to and os.path.lexists(to):
            raise MemexError(f"{to} exists. Give --to a new name.")
        wanted = (
            [backup for backup in kept if backup.call == chosen.call] if everything else [chosen]
        )
        _restore(backups, wanted, to, into_folder=everything)


def _list(kept: Sequence[Backup], root: Path, as_json: bool) -> None:
    if as_json:
        say_json([backup._asdict() for backup in kept])
    elif kept:
        say("\n".join(_lines(kept, root)))
        say("\nPut one back with `memex v1 recover ID`, or all of its command's with --all.")
    else:
        say(f"No copies in {root}.")


def _lines(kept: Sequence[Backup], root: Path) -> Iterator[str]:
    for _, of_call in groupby(kept, key=lambda backup: backup.call):
        backups = list(of_call)
        yield f"{local_time(backups[0].time)}, before {quoting.sanitized(backups[0].cause)}"
        for backup in backups[:_LISTED]:
            size, path = quoting.counted(backup.size, "byte"), quoting.name(backup.path)
            if not backup.exact:
                size += ", without its secrets"
            if backup.worktree != str(root):
                path += f" in {backup.worktree}"
            yield f"  #{backup.id}  {path} ({size})"
        if len(backups) > _LISTED:
            yield f"  and {len(backups) - _LISTED:,} more, which --json lists"


def _restore(
    backups: Backups, wanted: Sequence[Backup], to: Path | None, into_folder: bool
) -> None:
    """Restore the latest of these backups of each file, or none if one has no place to go."""
    first, latest = wanted[0], {(each.worktree, each.path): each for each in wanted}.values()
    if to:
        roots = os.path.commonpath([each.worktree for each in latest])
        below = (Path(each.worktree, each.path).relative_to(roots) for each in latest)
        targets = [to / path for path in below] if into_folder else [to]
    else:
        targets = [_place_of(each) for each in latest]
    cause = Cause(uuid4().hex, f"`memex v1 recover {first.id}`")
    for backup, target in zip(latest, targets, strict=True):
        if not to and target.exists():
            _back_up(backups, backup, target, cause)
    for backup, target in zip(latest, targets, strict=True):
        _write(backups, backup, target)
        say(f"Restored #{backup.id} to {target}.")
        if not backup.exact:
            say("Credential-looking values were not kept: fill in each [hidden].")


def _place_of(backup: Backup) -> Path:
    root = Path(backup.worktree)
    target, location = Path(os.path.realpath(root / backup.path)), locate(root)
    if location is None:
        raise MemexError(f"The worktree {root} is gone. {_elsewhere(backup)}")
    if not target.is_relative_to(root):
        raise MemexError(f"{backup.path} now leads out of {root}. {_elsewhere(backup)}")
    if target.exists() and not target.is_file():
        raise MemexError(f"{backup.path} is no longer a file. {_elsewhere(backup)}")
    return target


def _back_up(backups: Backups, backup: Backup, target: Path, cause: Cause) -> None:
    """Back up the file that `backup` will replace, or refuse to go on."""
    location, state, path = locate(target), FileState.of(target), backup.path
    if location and state:
        root, path = location.root, target.relative_to(location.root).as_posix()
        backups.pending.take(root, {path: state}, until=math.inf, room=math.inf)
        if not backups.keep(
            location, [Copy(path, copy_name(root, path, state), state.mode)], cause
        ):
            say(f"Kept the present {quoting.name(path)} as #{backups.id_of(root, path, cause)}.")
            return
    raise MemexError(f"What is at {path} now could not be kept in turn. {_elsewhere(backup)}")


def _write(backups: Backups, backup: Backup, target: Path) -> None:
    usual = 0o777 if backup.executable else 0o666
    mode = backup.mode | 0o600 if backup.mode else usual
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            backups.open(backup) as content,
            atomic_file(target, mode=mode, keep_mode=not backup.mode) as draft,
            draft.open("wb") as file,
        ):
            shutil.copyfileobj(content, file)
    except OSError as error:
        raise MemexError(
            f"Copy #{backup.id} could not be restored to {target}: {error}."
        ) from error
    if backup.mode:
        target.chmod(backup.mode)


def _elsewhere(backup: Backup) -> str:
    return f"Use `memex v1 recover {backup.id} --to FILE`."
