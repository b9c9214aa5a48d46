"""A plugin, a global install and a project's each fire every hook. Only one of them may count."""

from collections import Counter, OrderedDict

_WINDOW_SECONDS = 5.0


class DuplicateFilter:
    """Pairs a payload with the same bytes from another source, in any order."""

    def __init__(self) -> None:
        # Per payload: when it last came, and how many copies each source has sent.
        self._seen: OrderedDict[int, tuple[float, Counter[str]]] = OrderedDict()

    def is_second(self, host: str, payload: bytes, now: float) -> bool:
        while self._seen and next(iter(self._seen.values()))[0] < now - _WINDOW_SECONDS:
            self._seen.popitem(last=False)
        _, copies = self._seen.pop(key := hash(payload), (now, Counter[str]()))
        answered = max(copies.values(), default=0)
        copies[host] += 1
        self._seen[key] = now, copies
        return copies[host] <= answered
