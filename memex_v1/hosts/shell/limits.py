"""Bounds on the work that one command can cause, all well above real use."""

MAX_COMMAND = 1_000_000  # characters, with heredocs
MAX_SYNTAX = 50_000  # characters, without them
MAX_OPERATORS = 1_000  # pipes, redirections and opening brackets, which the grammar is slow on
MAX_DEPTH = 32  # nested blocks, substitutions and shells; stages of a pipeline
MAX_STATEMENTS = 1_000  # with loops unrolled
MAX_EXPANSION = 2_000_000  # characters in all words, after expansion
MAX_WORDS = 500  # from one glob or one brace expansion
MAX_ENTRIES = 20_000  # folder entries that the globs of one command look at
MAX_TEXT = 8_000_000  # characters in one predicted file
MAX_SED_STEPS = 50_000_000  # worst-case character comparisons of one sed command
MAX_FILES = 200  # named in one output
MAX_NAMES = 200  # words and string literals of one command that are looked up on the disk
MAX_SCANNED = 2_000_000  # characters in all inline scripts and patches, with loops unrolled
MAX_CODE = 100_000  # characters at the start of an inline script that are scanned
MAX_TARGETS = 2_000


class Unpredictable(Exception):
    """The result cannot be worked out exactly, or not within the limits."""


class WorkLimit:
    def __init__(self, amount: int) -> None:
        self._left = amount

    def spend(self, amount: int = 1) -> None:
        self._left -= amount
        if self._left < 0:
            raise Unpredictable
