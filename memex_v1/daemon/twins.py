"""A plugin beside a project install fires every hook twice. Only one of the two may count."""

from collections import OrderedDict

_WINDOW_SECONDS = 5.0


class Twins:
    """Pairs a payload from the plugin with the same bytes from a project install, in any order."""

    def __init__(self) -> None:
        # Per payload: when it last came, and by how many the plugin's copies outnumber the others.
        self._unpaired: OrderedDict[int, tuple[float, int]] = OrderedDict()

    def is_second(self, host: str, payload: bytes, now: float) -> bool:
        while self._unpaired and next(iter(self._unpaired.values()))[0] < now - _WINDOW_SECONDS:
            self._unpaired.popitem(last=False)
        key, side = hash(payload), 1 if host == "plugin" else -1
        _, lead = self._unpaired.pop(key, (now, 0))
        if lead + side:
            self._unpaired[key] = now, lead + side
        return lead * side < 0
