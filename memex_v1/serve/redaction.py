"""What ails a server is for its operator. The words name its paths and its database's address."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.projects.manager import friendly_errors
from memex_v1.knowledge.storage.protocol import FactFilter, Unavailable
from memex_v1.knowledge.vectors.protocol import SemanticMatch, SemanticSearch
from memex_v1.repo.git import GitError
from memex_v1.util.errors import MemexError

LogWriter = Callable[[str], None]  # of the operator

SEE_LOG = "The server's log has the cause."
_PAUSE = 60  # seconds until the same thing is told again
_DRIVERS = "sqlite3", "neo4j"


class OperatorLog:
    def __init__(self, write_log: LogWriter) -> None:
        self._tell, self._last, self._when = write_log, "", -math.inf

    def note(self, news: str) -> None:
        if news != self._last or time.monotonic() - self._when > _PAUSE:
            self._last, self._when = news, time.monotonic()
            self._tell(news)

    @contextmanager
    def keeping_failures(self, home: Path) -> Iterator[None]:
        """What is wrong with the request itself passes."""
        try:
            with friendly_errors(home):
                yield
        except (MemexError, OSError) as error:
            if not _is_the_servers(error):
                raise
            self.note(str(error))
            raise Unavailable(
                "The team server cannot reach its database or its files. Try again shortly, but "
                f"a write may have been made. {SEE_LOG}"
            ) from None


def _is_the_servers(error: Exception) -> bool:
    cause = error.__cause__ or error.__context__
    is_of_a_driver = type(cause).__module__.startswith(_DRIVERS)
    return is_of_a_driver or isinstance(error, Unavailable | OSError) or isinstance(cause, GitError)


class RedactingSearch(SemanticSearch):
    """The same, but that a model's folder and its failures are not given away."""

    def __init__(self, semantic: SemanticSearch, log: OperatorLog) -> None:
        self._meaning, self._log = semantic, log

    @property
    def model(self) -> str:
        return "on" if self._meaning.model else ""

    @property
    def trouble(self) -> str:
        if trouble := self._meaning.trouble:
            self._log.note(trouble)
        return trouble and f"The model for vectors does not answer. {SEE_LOG}"

    def near(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        return self._meaning.near(project, text, where)

    def duplicates(self, project: str, text: str, where: FactFilter) -> list[str]:
        return self._meaning.duplicates(project, text, where)

    def embed_facts(self, project: str, facts: Sequence[Fact]) -> None:
        self._meaning.embed_facts(project, facts)
