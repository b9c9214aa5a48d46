"""Hide what may be a secret in repository text that is about to be quoted.

The text has been masked as it was read. Nothing here is stored, so these rules are free to change.
"""

from memex_v1.code.secrets import blocks, formats, generated, names, places
from memex_v1.code.secrets.marks import mark_spans


def conceal(line: str) -> str:
    """Replace with marks all that looks generated, and all that stands where a password does."""
    spans = [*places.find(line), *blocks.find(line), *names.find(line, names.SHORT)]
    return mark_spans(line, [*spans, *formats.find(line), *generated.find(line)])


def conceal_blocks(lines: list[str]) -> list[str]:
    """Replace with marks what `conceal` cannot see in one line alone."""
    text = "\n".join(lines)
    spans = [*blocks.find(text), *names.find(text, names.SHORT)]
    return mark_spans(text, spans).split("\n") if spans else lines
