"""Tell the texts that are too large or too deeply nested to parse."""

from functools import lru_cache

from memex_v1.util import limits

_ONLY_BRACKETS = (bytes.maketrans(b"[{]}", b"(())"), bytes(set(range(256)) - set(b"()[]{}")))


@lru_cache(maxsize=4)  # one check asks several times
def is_parsable(text: str) -> bool:
    """Whether `text` is within the limits on size and nesting."""
    if len(text) < limits.NESTING:
        return True
    if len(text) > limits.PARSED_BYTES or max(map(len, text.split("\n"))) > limits.LINE_LENGTH:
        return False
    is_indented_deeply = any(f"\n{space * limits.NESTING}" in text for space in " \t")
    return not is_indented_deeply and not _nests_deeply(text)


def _nests_deeply(text: str) -> bool:
    """Measure by removing the innermost pairs. A lone bracket, as in a string, adds no depth."""
    brackets = text.encode(errors="replace").translate(*_ONLY_BRACKETS)
    if b"(" * limits.NESTING in brackets:
        return True
    for _ in range(limits.NESTING):
        if b"()" not in brackets:
            return False
        brackets = brackets.replace(b"()", b"")
    return True
