"""The log of past verdicts, for `memex v1 log`. An entry is stored under its fields' names."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from memex_v1.repo.database import Database
from memex_v1.util import limits


@dataclass(frozen=True)
class VerdictEntry:
    time: float
    worktree: str
    mode: str
    verdict: str
    host: str
    session: str
    subagent: str
    files: list[str]  # that the edit writes
    read: list[dict[str, str]]  # the file and lines of each read that the edit rests on
    changes: list[dict[str, str]]  # the file, the symbol, the change, and how much had been seen
    notice: str
    command: str  # if the verdict is on a git command, and not on an edit
    label: str | None = None  # what the user thought of it


class VerdictCount(NamedTuple):
    verdict: str
    label: str | None
    times: int


class DailyCount(NamedTuple):
    worktree: Path
    day: str  # ISO, in local time
    host: str
    verdict: str
    mode: str
    times: int


def append(database: Database, entry: VerdictEntry) -> None:
    row = entry.time, json.dumps(entry.worktree), entry.verdict, json.dumps(vars(entry))
    database.query("INSERT INTO verdicts (time, root, verdict, entry) VALUES (?, ?, ?, ?)", *row)
    if entry.verdict != "pass":
        day = date.fromtimestamp(entry.time).isoformat()
        database.query(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, 1) "
            "ON CONFLICT DO UPDATE SET times = times + 1",
            *(row[1], day, entry.host, entry.verdict, entry.mode),
        )


def daily(database: Database) -> list[DailyCount]:
    """Return each day's counts of holds and advice. Unlike the entries, they are never trimmed."""
    rows = database.query("SELECT root, day, host, verdict, mode, times FROM tallies")
    return [DailyCount(Path(json.loads(root)), *rest) for root, *rest in rows]


def latest(
    database: Database, root: Path, verdicts: Collection[str], count: int
) -> dict[int, VerdictEntry]:
    """Return the last entries with one of these verdicts, by id, oldest first."""
    rows = database.query(
        "SELECT id, entry, label FROM verdicts WHERE root = ? AND instr(?, verdict) "
        "ORDER BY id DESC LIMIT ?",
        json.dumps(str(root)),
        " ".join(verdicts),
        count,
    )
    return {
        id: VerdictEntry(**json.loads(text) | {"label": label}) for id, text, label in rows[::-1]
    }


def set_label(database: Database, id: int, label: str) -> bool:
    """Label a hold or advice. Return False if there is none with this id."""
    sql = "UPDATE verdicts SET label = ? WHERE id = ? AND verdict != 'pass' RETURNING id"
    return bool(database.query(sql, label, id))


def counts(database: Database, root: Path, since: float) -> list[VerdictCount]:
    sql = "SELECT verdict, label, count(*) FROM verdicts WHERE root = ? AND time >= ? GROUP BY 1, 2"
    return [VerdictCount(*row) for row in database.query(sql, json.dumps(str(root)), since)]


def trim(database: Database, before: float) -> None:
    database.query(
        "DELETE FROM verdicts WHERE time < ? OR id <= (SELECT max(id) FROM verdicts) - ?",
        before,
        limits.KEPT_VERDICTS,
    )
