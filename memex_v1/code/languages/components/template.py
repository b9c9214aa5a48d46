"""Put a template's code among the scripts: only as much of it as some rows need."""

from collections.abc import Sequence
from functools import lru_cache

from memex_v1.code.language import Language
from memex_v1.code.languages.components.markup import CUT, Piece, Reader, words
from memex_v1.code.lines import Rows, span, split, union
from memex_v1.code.outline import Outline
from memex_v1.code.parse.embedded import EVERY_ROW, Embedded
from memex_v1.code.parse.trees import parse

# The bytes that may be parsed in search of a template's half-written expressions.
_BUDGET, _BUDGET_PER_BYTE, _COST_OF_A_TRY = 30_000, 3, 300


class ScriptsAndTemplate(Embedded):
    """`scripts` has each script between two cuts, and `implied` is what follows the last row."""

    def __init__(
        self, language: Language, reader: Reader, outline: Outline, scripts: str, implied: str
    ) -> None:
        self.language, self.reader, self.scripts, self.implied = language, reader, scripts, implied
        self.outline = outline
        inside = (span(reader.row(s.start) + 1, reader.row(s.end)) for s in reader.scripts)
        self.script_rows = union(inside)

    def lines(self, rows: Rows) -> Sequence[str]:
        return _written(self, rows)[0]

    def markup(self) -> str:
        wrong = sorted(_written(self, EVERY_ROW)[1])
        return words([*self.reader.markup, *(piece.code for piece in wrong)])


@lru_cache(maxsize=8)
def _written(file: ScriptsAndTemplate, rows: Rows) -> tuple[list[str], set[Piece]]:
    """Return the lines of code, and the pieces that do not parse, which count as markup."""
    reader = file.reader
    wanted = _statements_in(reader, rows)
    needed = {p: None for p in reader.pieces if p.statement is None or p.statement in wanted}
    wrong = _unparsable(file.language, [piece for piece in needed if piece.frame])
    pieces = (p if p in needed and p not in wrong else _blanked(p) for p in reader.pieces)
    template = reader.render(pieces, 0, len(reader.text))
    pairs = enumerate(zip(template.split(CUT), file.scripts.split(CUT), strict=True))
    code = "".join(pair[index % 2] for index, pair in pairs)
    return split(f"{code}\n{file.implied}"), wrong


def _statements_in(reader: Reader, rows: Rows) -> set[int]:
    first: dict[int, int] = {}
    found, row = set(), 0
    for piece in reader.pieces:
        start = max(row, reader.row(piece.at))
        row = start + piece.code.count("\n")
        statement = piece.statement
        if statement is not None and rows & span(first.setdefault(statement, start), row + 1):
            found.add(statement)
    return found


def _blanked(piece: Piece) -> Piece:
    """Leave spaces for a piece, so that the others have the same columns whatever is left out."""
    lines = piece.code.encode(errors="replace").split(b"\n")
    return Piece(piece.at, "\n" * (len(lines) - 1) + " " * len(lines[-1]))


def _unparsable(language: Language, written: list[Piece]) -> set[Piece]:
    waiting, wrong = [written] if written else [], set()
    budget = _BUDGET + _BUDGET_PER_BYTE * sum(len(p.frame + p.code) for p in written)
    while waiting:
        pieces = waiting.pop()
        framed = "\n".join(piece.frame % piece.code for piece in pieces)
        budget -= len(framed) + _COST_OF_A_TRY
        if budget > 0 and not parse(language, framed).has_error:
            continue
        if budget <= 0 or len(pieces) == 1:
            wrong.update(pieces)
        else:
            waiting += [pieces[len(pieces) // 2 :], pieces[: len(pieces) // 2]]
    return wrong
