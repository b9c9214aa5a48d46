"""Marks, which stand for hidden values.

A mark holds 24 bits of a hash: enough to notice that a value changed, too few to recover it.
A mark never spans lines and keeps the syntax, so rows and outlines are not disturbed.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b

Offsets = tuple[int, int]

HIDDEN = "[hidden]"
MARK = re.compile(r"hidden_[0-9a-f]{6}_")
_SCHEME = re.compile(r"(?:Basic|Bearer) (?=\S)")


def mark(value: str) -> str:
    """Return the mark that stands for `value`."""
    return f"hidden_{blake2b(value.encode(errors='replace'), digest_size=3).hexdigest()}_"


def strip_hashes(text: str) -> str:
    """Replace each mark with HIDDEN, so that `text` may be shown."""
    return MARK.sub(HIDDEN, text)


def has_mark(text: str) -> bool:
    return bool(MARK.search(text))


def is_masked_form(masked: str, line: str) -> bool:
    """Whether `masked` is `line` with marks for some values, whatever made secrets of them."""
    head, *tails = MARK.split(masked)
    if not line.startswith(head):
        return False
    at = len(head)
    for number, (wanted, tail) in enumerate(zip(MARK.findall(masked), tails, strict=True), 1):
        end = line.rfind(tail, at) if number == len(tails) else line.find(tail, at)
        if end < 0 or mark(line[at:end]) != wanted:
            return False
        at = end + len(tail)
    return at == len(line)


def mark_spans(text: str, spans: Iterable[Offsets]) -> str:
    """Replace the spans with marks. Those that overlap get one, and a mark is left as it is."""
    merged: list[Offsets] = []
    for start, end in sorted(span for span in spans if not MARK.fullmatch(text, *span)):
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    parts: list[str] = []
    at = 0
    for start, end in merged:
        if scheme := _SCHEME.match(text, start, end):  # the same mark, whichever rule found it
            start = scheme.end()
        parts += text[at:start], mark(text[start:end])
        at = end
    return "".join(parts) + text[at:]
