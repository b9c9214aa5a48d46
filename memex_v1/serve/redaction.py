"""Keep the server's own errors, which name its paths and its database, for the operator's log."""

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

LogWriter = Callable[[str], None]

SEE_LOG = "The server's log has the cause."
_REPEAT_INTERVAL = 60  # seconds until the same line is written again
_DRIVERS = "sqlite3", "neo4j"


class OperatorLog:
    def __init__(self, write_log: LogWriter) -> None:
        self._write, self._last, self._when = write_log, "", -math.inf

    def write(self, line: str) -> None:
        if line != self._last or time.monotonic() - self._when > _REPEAT_INTERVAL:
            self._last, self._when = line, time.monotonic()
            self._write(line)

    @contextmanager
    def redacting(self, home: Path) -> Iterator[None]:
        """Log a server fault and raise a general error instead. A request's own faults pass."""
        try:
            with friendly_errors(home):
                yield
        except (MemexError, OSError) as error:
            if not _is_server_fault(error):
                raise
            self.write(str(error))
            raise Unavailable(
                "The team server cannot reach its database or its files. Try again shortly, but "
                f"a write may have been made. {SEE_LOG}"
            ) from None


def _is_server_fault(error: Exception) -> bool:
    cause = error.__cause__ or error.__context__
    from_driver = type(cause).__module__.startswith(_DRIVERS)
    return from_driver or isinstance(error, Unavailable | OSError) or isinstance(cause, GitError)


class RedactingSearch(SemanticSearch):
    """A semantic search that hides its model's folder and failures from the caller."""

    def __init__(self, semantic: SemanticSearch, log: OperatorLog) -> None:
        self._semantic, self._log = semantic, log

    @property
    def model(self) -> str:
        return "on" if self._semantic.model else ""

    @property
    def trouble(self) -> str:
        if trouble := self._semantic.trouble:
            self._log.write(trouble)
        return trouble and f"The model for vectors does not answer. {SEE_LOG}"

    def near(self, project: str, text: str, where: FactFilter) -> list[SemanticMatch]:
        return self._semantic.near(project, text, where)

    def duplicates(self, project: str, text: str, where: FactFilter) -> list[str]:
        return self._semantic.duplicates(project, text, where)

    def embed_facts(self, project: str, facts: Sequence[Fact]) -> None:
        self._semantic.embed_facts(project, facts)
