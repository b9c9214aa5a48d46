"""One thing that `doctor` found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str  # a stable name, for scripts
    status: Literal["ok", "warn", "fail"]  # fail: some edits are not guarded
    message: str
    fix: str | None = None
    host: str | None = None
