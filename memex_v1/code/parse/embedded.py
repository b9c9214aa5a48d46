"""Describe a file that holds its code among markup, as a single-file component does."""

from collections.abc import Sequence

from memex_v1.code.language import Language
from memex_v1.code.lines import Rows
from memex_v1.code.outline import Outline

EVERY_ROW: Rows = -1


class Embedded:
    """A file's code, on the rows that it has there. What the file only implies follows below."""

    outline: Outline
    script_rows: Rows  # those that have no markup

    def lines(self, rows: Rows) -> Sequence[str]:
        """Return the code. What defines no name may be left out, unless it reaches into `rows`."""
        raise NotImplementedError

    def markup(self) -> str:
        """Return all that is no code, without its layout."""
        raise NotImplementedError


class Embedding(Language):
    """A language whose files are parsed as another's, once their code is taken out."""

    def extract(self, text: str) -> Embedded:
        raise NotImplementedError

    def dialect(self, text: str) -> Language:
        """Return the language that a file's code is written in."""
        return self
