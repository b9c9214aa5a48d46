"""Tell a program's options from its operands, in the manner of GNU getopt."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    pairs: list[tuple[str, str]]  # in order, named as written: ("-n", "5"), ("--force", "")
    operands: list[str]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def only(self, names: str) -> bool:
        return {name for name, _ in self.pairs} <= set(names.split())

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.pairs if name in wanted]

    def value(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]


def parse_options(
    arguments: Sequence[str], valued: str = "", *, optional: str = "", in_order: bool = False
) -> Options:
    """Split arguments into options and operands. Options are named in one string: "-n --lines".

    Those in `valued` take a value, and those in `optional` only an attached one. With `in_order`,
    the first operand ends the options, as for a program that runs another.
    """
    needs_value, may_have_value = valued.split(), optional.split()
    options = Options([], [])
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            options.operands.extend(rest)
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            separate = not equals and name in needs_value
            options.pairs.append((name, next(rest, "") if separate else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                name = "-" + letter
                if name in needs_value or name in may_have_value:
                    separate = end == len(word) and name in needs_value
                    options.pairs.append((name, next(rest, "") if separate else word[end:]))
                    break
                options.pairs.append((name, ""))
        else:
            options.operands.append(word)
            if in_order:
                options.operands.extend(rest)
    return options
