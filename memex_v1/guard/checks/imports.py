"""Imports that still bind a name, but to something else, where that lies outside the project.

Within the project the two definitions are compared. A library's cannot be, so the import is all
that there is to go by.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from memex_v1.code.changes import Change
from memex_v1.code.outline import MODULE, WHOLE, Kind
from memex_v1.code.resolve import Resolution, Unresolved
from memex_v1.guard.grounding import seen_version
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge

# The starts of paths that linters and upgrades swap, and the one spelling that stands for each.
_SYNONYMS = {
    r"(typing_extensions|collections\.abc|collections|contextlib|re)(?=\.)": "typing",
    r"mock\b": "unittest.mock",
    r"node:": "",
    r"lodash-es\b": "lodash",
    r"golang\.org/x/(exp/(?=slices|slog)|net/(?=context))": "",
    r"(core|alloc)(?=\.)": "std",
    r"jakarta(?=\.)": "javax",
}


def rebound(
    context: CheckContext, role: Role, name: str, then: Resolution, now: Resolution
) -> Iterator[Finding]:
    """`then` and `now` are the trails of `name`, as the agent remembers it and as it is."""
    if not (then.via and now.via) or _origin(then) == _origin(now):
        return
    for hop in (hop for hop in then.via if hop.symbol.kind is Kind.IMPORT):
        source = context.now(hop.path)
        symbol = source.outline.symbols.get(hop.symbol.name)
        if symbol is None or symbol.type == hop.symbol.type:
            continue
        seen_symbol = seen_version.definition_seen(context, *hop.key) or seen_version.use_seen(
            context, hop, hop, name
        )
        if seen_symbol and seen_symbol.symbol.type != symbol.type:
            old = Region(hop.path, seen_symbol.source, seen_symbol.symbol.rows, seen_symbol.symbol)
            new = Region(hop.path, source, symbol.rows, symbol)
            # An import has no body to miss: to know a use of it is to know all of it.
            verdict = judge(role, Extent.BODY, Change.BODY)
            yield Finding(role, Extent.BODY, Change.BODY, old, new, verdict, "import changed")


def _origin(resolution: Resolution) -> str:
    """What a library calls it, in the spelling that all synonyms share; nothing if it is ours."""
    if resolution.end is not Unresolved.EXTERNAL:
        return ""
    steps = (step for step in resolution.via[-1].symbol.type if step not in ("default", WHOLE))
    origin = ".".join(steps).removeprefix(MODULE)
    for pattern, usual in _SYNONYMS.items():
        origin = re.sub(f"^{pattern}", usual, origin)
    return origin
