"""A team server as a `Peer`: the client side of the events route."""

from collections.abc import Sequence

from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.team.client import RequestRefused, TeamClient
from memex_v1.knowledge.team.exchange import EventPage, RefusedEvent, UnknownCursor
from memex_v1.util.errors import MemexError

EVENTS_ROUTE = "/team/v1/acts"
GONE = 410  # the status for a cursor that the server does not know


class ServerPeer:
    def __init__(self, client: TeamClient) -> None:
        self._client = client

    def events_after(self, cursor: str) -> EventPage:
        try:
            answer = self._client.get(EVENTS_ROUTE, after=cursor)
        except RequestRefused as error:
            if error.status == GONE and cursor:
                raise UnknownCursor from None
            raise
        match answer:
            case {"acts": [], "cursor": str(after), "more": bool(has_more)}:
                return EventPage((), after, has_more)
            case {"acts": [*given], "cursor": str(after), "more": bool(has_more)}:
                from memex_v1.knowledge.team import validation  # pydantic is slow to import

                events, refusals = validation.validate_each(given, validation.accept_from_server)
                return EventPage(events, after, has_more, refusals)
        raise self._garbled()

    def append(self, events: Sequence[FactEvent]) -> Sequence[RefusedEvent]:
        """Check the events first: one bad event would have the whole request refused."""
        from memex_v1.knowledge.team import validation

        fit, refusals = validation.validate_each(
            map(FactEvent._asdict, events), validation.check_outgoing
        )
        answer = self._client.post(EVENTS_ROUTE, {"acts": [event._asdict() for event in fit]})
        try:
            refused = (
                [str(each[name]) for name in RefusedEvent._fields] for each in answer["refused"]
            )
            return [*refusals, *map(RefusedEvent._make, refused)]
        except (KeyError, TypeError):
            raise self._garbled() from None

    def _garbled(self) -> MemexError:
        url = self._client.link.url
        return MemexError(f"The answer of {url} makes no sense. Check the address.")
