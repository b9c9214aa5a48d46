"""Which changes hold an edit. docs/v1/rules.md gives this table in words."""

from enum import Enum, IntEnum, auto

from memex_v1.code.changes import Change


class Verdict(IntEnum):
    PASS = auto()
    ADVISE = auto()
    HOLD = auto()


class Role(IntEnum):
    """How an edit rests on something, most direct first."""

    DISCARDED = auto()  # a git command throws away this uncommitted work of someone else's
    STASHED = auto()  # or puts it aside
    COMMITTED = auto()  # or commits it
    OVERWRITTEN = auto()  # it replaces or deletes the whole file
    SHIFTED = auto()  # it picks lines by number, and this came or went above them
    REPLACED = auto()  # it changes these very lines
    USED = auto()  # its own lines refer to it
    CALLER = auto()  # it uses an interface that the edit changes
    REVERSED = auto()  # it was given as a fact about these symbols, and has been taken back
    NEARBY = auto()  # the rest of the edited function refers to it
    GUESSED = auto()  # it has a common name that the edit uses on something of unknown type
    DEPENDENCY = auto()  # the edit imports it from a locked package
    DECIDED = auto()  # it is a decision about what the edit replaces, and has not been given
    UNMERGED = auto()  # the edit and this, on another branch, will not fit together
    SEEN = auto()  # there is no edit: the agent has only seen it

    @property
    def is_sweep(self) -> bool:
        return self in (Role.DISCARDED, Role.STASHED, Role.COMMITTED)


class Extent(Enum):
    """How much of a symbol the agent saw."""

    USE = auto()
    SIGNATURE = auto()
    BODY = auto()  # all of it, or the part that changed


_PASS, _ADVISE, _HOLD = Verdict

# For a change that can break a use; for another in a body that was seen; for any other.
_POLICY = {
    Role.DISCARDED: (_HOLD, _HOLD, _HOLD),
    Role.STASHED: (_HOLD, _HOLD, _HOLD),
    Role.COMMITTED: (_HOLD, _HOLD, _HOLD),
    Role.OVERWRITTEN: (_HOLD, _HOLD, _HOLD),
    Role.SHIFTED: (_HOLD, _HOLD, _HOLD),
    Role.REPLACED: (_HOLD, _HOLD, _HOLD),
    Role.USED: (_HOLD, _HOLD, _PASS),
    Role.CALLER: (_HOLD, _HOLD, _HOLD),
    Role.REVERSED: (_HOLD, _HOLD, _HOLD),
    Role.NEARBY: (_HOLD, _ADVISE, _PASS),
    Role.GUESSED: (_HOLD, _PASS, _PASS),
    Role.DEPENDENCY: (_ADVISE, _ADVISE, _ADVISE),
    Role.DECIDED: (_ADVISE, _ADVISE, _ADVISE),
    Role.UNMERGED: (_ADVISE, _PASS, _PASS),
    Role.SEEN: (_ADVISE, _ADVISE, _PASS),
}


def judge(role: Role, extent: Extent, change: Change) -> Verdict:
    breaking, seen, other = _POLICY[role]
    return breaking if change.breaks else seen if extent is Extent.BODY else other
