"""What is remembered of an agent's breaks in one worktree. The breaks are found anew each time."""

from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

from memex_v1.util.json_types import Json

ANY_NAME = ""
_MAX_KEPT = 500  # entries of each list


class MergeBreak(NamedTuple):
    """A definition that a merge left with a broken use."""

    path: str
    name: str
    version: str  # of its file, as the use knows it
    user: str  # the file with the use


@dataclass
class BreakState:
    held: list[str] = field(default_factory=list)  # by `use_key`: uses that are not held again
    told: list[str] = field(default_factory=list)  # each is named once for each occasion
    merged: list[MergeBreak] = field(default_factory=list)
    merge_start: str = ""  # the view before a merge or rebase that is yet to be checked
    returned: list[str] = field(default_factory=list)  # the subagents that have finished
    has_new_return: bool = False
    unchecked_since: float = 0  # the prompt after which it finished while a subagent worked on

    def dump(self) -> Json:
        for entries in (self.held, self.told, self.merged, self.returned):
            del entries[:-_MAX_KEPT]
        return asdict(self) if self != BreakState() else {}

    @classmethod
    def load(cls, state: Json) -> Self:
        loaded = cls(**state)
        loaded.merged = [MergeBreak(*fields) for fields in loaded.merged]
        return loaded


def use_key(path: str, scope: str, name: str = ANY_NAME) -> str:
    """Name the uses of a symbol, or of any, in one scope."""
    return f"{path}\0{scope}\0{name}"
