"""The result of judging one use."""

from enum import IntEnum, auto
from typing import NamedTuple


class Fit(IntEnum):
    """How a change bears on a use, from least to most."""

    UNAFFECTED = auto()
    OTHER_BODY = auto()  # it fits, but the code or the value behind the name may act differently
    OTHER_DEFAULT = auto()  # it fits, but a parameter that it omits has another default
    IN_DOUBT = auto()  # it may no longer fit, or its arguments land elsewhere
    BROKEN = auto()  # it fitted, and now cannot compile or run


class Judgement(NamedTuple):
    fit: Fit
    problem: str = ""  # why it is BROKEN, said of the use: "lacks the argument currency"


UNAFFECTED = Judgement(Fit.UNAFFECTED)
OTHER_BODY = Judgement(Fit.OTHER_BODY)
OTHER_DEFAULT = Judgement(Fit.OTHER_DEFAULT)
IN_DOUBT = Judgement(Fit.IN_DOUBT)
