"""A team server as a peer. The other end is `serve/team/acts.py`."""

from __future__ import annotations

from collections.abc import Sequence

from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import Act
from memex_v1.knowledge.team.client import Client, Refused
from memex_v1.knowledge.team.exchange import Lost, Page, Refusal

PATH = "/team/v1/acts"
GONE = 410  # the status for a cursor that the server does not know


class Remote:
    def __init__(self, client: Client) -> None:
        self._client = client

    def arrivals(self, cursor: str) -> Page:
        try:
            answer = self._client.get(PATH, after=cursor)
        except Refused as error:
            if error.status == GONE and cursor:
                raise Lost from None
            raise
        match answer:
            case {"acts": [], "cursor": str(after), "more": bool(has_more)}:
                return Page((), after, has_more)
            case {"acts": [*given], "cursor": str(after), "more": bool(has_more)}:
                from memex_v1.knowledge.team import admission  # pydantic is slow to import

                acts, refusals = admission.sorted_out(given, admission.from_a_server)
                return Page(acts, after, has_more, refusals)
        raise self._garbled()

    def append(self, acts: Sequence[Act]) -> Sequence[Refusal]:
        """One that is too large, or is no JSON, would have the whole request refused."""
        from memex_v1.knowledge.team import admission

        fit, refusals = admission.sorted_out(map(Act._asdict, acts), admission.sendable)
        answer = self._client.post(PATH, {"acts": [act._asdict() for act in fit]})
        try:
            refused = ([str(each[name]) for name in Refusal._fields] for each in answer["refused"])
            return [*refusals, *map(Refusal._make, refused)]
        except (KeyError, TypeError):
            raise self._garbled() from None

    def _garbled(self) -> MemexError:
        url = self._client.link.url
        return MemexError(f"The answer of {url} makes no sense. Check the address.")
