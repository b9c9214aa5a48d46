"""Imports that still bind a name, but to something else, where that lies outside the project.

Within the project the two definitions are compared. A library's cannot be, so the import is all
that there is to go by.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from memex_v1.code.changes import Change
from memex_v1.code.languages.typescript_modules import WHOLE
from memex_v1.code.outline import MODULE, Kind
from memex_v1.code.resolve import Nowhere, Trail
from memex_v1.guard import recall
from memex_v1.guard.findings import Finding, Passage
from memex_v1.guard.policy import Extent, Role, judge
from memex_v1.guard.scene import Scene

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


def rebound(scene: Scene, role: Role, name: str, then: Trail, now: Trail) -> Iterator[Finding]:
    """`then` and `now` are the trails of `name`, as the agent remembers it and as it is."""
    if not (then.via and now.via) or _origin(then) == _origin(now):
        return
    for hop in (hop for hop in then.via if hop.symbol.kind is Kind.IMPORT):
        source = scene.now(hop.path)
        symbol = source.outline.symbols.get(hop.symbol.name)
        if symbol is None or symbol.type == hop.symbol.type:
            continue
        belief = recall.definition_seen(scene, *hop.key) or recall.use_seen(scene, hop, hop, name)
        if belief and belief.symbol.type != symbol.type:
            old = Passage(hop.path, belief.source, belief.symbol.rows, belief.symbol)
            new = Passage(hop.path, source, symbol.rows, symbol)
            # An import has no body to miss: to know a use of it is to know all of it.
            verdict = judge(role, Extent.BODY, Change.BODY)
            yield Finding(role, Extent.BODY, Change.BODY, old, new, verdict, "import changed")


def _origin(trail: Trail) -> str:
    """What a library calls it, in the spelling that all synonyms share; nothing if it is ours."""
    if trail.end is not Nowhere.EXTERNAL:
        return ""
    steps = (step for step in trail.via[-1].symbol.type if step not in ("default", WHOLE))
    origin = ".".join(steps).removeprefix(MODULE)
    for pattern, usual in _SYNONYMS.items():
        origin = re.sub(f"^{pattern}", usual, origin)
    return origin
