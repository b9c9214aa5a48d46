"""Read a Jupyter notebook as the Python text of its cells. Outputs and metadata are left out."""

import json
import re

from memex_v1.code.lines import join, split

_MAGIC = re.compile(r"\s*[%!]")


def flatten(text: str) -> str | None:
    """Return the cells as one text, or None if `text` is not a notebook."""
    try:
        return "".join(_cell(cell) for cell in json.loads(text)["cells"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _cell(cell: dict[str, str]) -> str:
    lines = split("".join(cell["source"]).replace("\r\n", "\n"))
    is_python = cell["cell_type"] == "code" and not "".join(lines[:1]).startswith("%%")
    code = (line if is_python and not _MAGIC.match(line) else f"# {line}" for line in lines)
    return join(["# %%", *code])
