"""Find decisions in commit messages: choices and rules that a later contributor should respect.

Most commits only report work, and a false decision costs more than a missed one. So a message
counts only if it declares a decision, if its subject is a choice, or if its prose states a policy.
"""

import re
from collections.abc import Iterator

from memex_v1.knowledge.extractors.mined import TEXT_LENGTH, Mined, stated
from memex_v1.knowledge.text.sentences import sentences

_READ = 8000  # characters; what follows is a log or a list of squashed commits
_MOST = 5
_EXPLAINED = 3  # words of prose that amount to a reason


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_TYPE = re.compile(
    r"(?i)(?:\[[^\]]*\] *)*(?:(?P<type>[\w./, -]{1,30})(?:\([^)]*\))?(?P<breaking>!)?: +)?"
)
_PULL_REQUEST = re.compile(r"(?: \(#\d+\))+$")
_ROUTINE = _any(
    r"(?:merged? |bump|revert |fixup! |squash! |wip\b|release v?\d|version v?\d|v?\d+\.\d)",
    r"prepare .*release|\W*(?:update )?(?:docs?|readme|changelog)\b",
)
_ASIDE = _any(r"docs?|tests?|testing|style|changelog|readme|examples?|typo|wip|deps-dev")
_FIX = _any(r"(?:bug ?|hot)?fix|correct|repair")

_DECLARED = re.compile(r"(?i)(?:design )?(?:decision|decided|breaking[ -]changes?): *")
_WHY = re.compile(r"(?i)(?:rationale|reason|why): *")
_CHOICE = _any(
    r"^(?:use|using|store|keep|return|raise|throw|replace) .* (?:instead of|rather than) ",
    r"\b(?:in favou?r of|from now on|must (?:not|never|always))\b|\bdeprecated? .* for removal",
    r"^(?:deprecate|disallow|forbid|ban|prefer|adopt|standardi[sz]e on|never|always)\b",
    r"^(?:drop|remove|end)\w* (?:support for|.{1,50} support\b)",
    r"^(?:require|drop) \w+ ?[>=v ]*\d|^(?:raise|move|set) .*\bminimum (?:\w+ )*version\b",
    r"^(?:switch|migrate)\w* (?:to|from|over|.{1,50} (?:from .{1,40} )?to)\b",
    r"^(?:switch|change)\w* .{0,40}\bdefault\b",
    r"^(?:do not|don't|stop) (?:use|using|allow|support|include|depend|rely|expose|store|log)",
    r"^(?:use|replace|keep|store|avoid|remove|drop)\b.* (?:because|since|so that|to avoid) ",
)
_CHOICE_IF_EXPLAINED = _any(
    r"(?:use|avoid|do not|don't|stop|no longer|only|keep|require|replace|drop|get rid of) ",
    r"(?:choose|enforce|treat|store) |.* (?:instead of|rather than|should(?: not)?) ",
)
# These turn "don't" or "use" into the report of a fix or of tidying.
_TIDYING = _any(
    r"\b(?:crash|panic|fail|quit|hang|leak|break|cause|bug|issue|typo|doc|docs|link|comment)\b",
    r"\b(?:unnecessar|unneeded|unused|unreachable|redundant|dead|duplicat|temporar|tests?\b)",
    r"warning",
)
_POLICY = _any(
    r"\b(?:we|i)(?:'ve| have)? (?:decided|chose|chosen|opted|settled on|agreed|went with)\b",
    r"\b(?:from now on|going forward|by design|chosen because|(?:is|are) intentional)\b",
    r"\b(?:is|are|we) (?:deliberately|intentionally)\b",
    r"(?<!not )\b(?:a|one(?: slightly)?) breaking change\b",
    r"\bwe (?:\w+ )?(?:must|should never|should always|don't intend|do not intend|prefer)\b",
    r"\b(?:must (?:never|always|not)|(?:callers|clients|code|handlers|users) must)\b",
    r"^(?-i:Never|Always) |^we (?:now |will )?(?:use|keep|store) .* (?:instead of|rather than) ",
    r"\b(?:instead of|rather than) .{1,120} (?:because|so that|to avoid) ",
    r"^(?:decided|chose|opted) |^we (?:now |will )?(?:use|keep|store) .{1,120} (?:because|since) ",
    r"^(?:instead of|rather than) [^,]+, (?:we )?(?:use|rewrite|keep|store)\b",
)

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|^(?:--HG--|---$).*", re.DOTALL | re.M)
_NO_PROSE = _any(
    r"\s*(?:[>|$#]|[-*] \[[ x]\]|\[[^\]]+\]: |https?://\S+$|[-=]{3}|at \S+\(|traceback )",
    r"(?!breaking-)[a-z]+(?:-[a-z]+)+: |(?:cc|link|refs?|see|bug|tested|test plan): ",
    r"for more information, see ",
    r"(?:[-*] )?(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|pr|see|related to):? \S*[#/]\S+$",
    r"(?:fixes|closes):? #|\W*generated (?:with|by) |\(cherry picked |this reverts commit ",
    r"\*\*[^*]+\*\*:?$|conflicts:|\s*(?-i:[A-Z]\w+(?:Error|Exception|Warning)|ERROR|WARN\w*)[: ]",
)
_ITEM = re.compile(r" {0,3}(?:[-*•]|\d+[.)]) +")


def in_commit(subject: str, body: str) -> list[Mined]:
    subject = _PULL_REQUEST.sub("", subject[:TEXT_LENGTH].strip())
    paragraphs = list(_paragraphs(body[:_READ].replace("\r", "")))
    prose = [s for p in paragraphs if not _is_aside(p) for s in sentences(_unmarked(p))]
    prose = [sentence for sentence in prose if sentence not in subject]
    if declared := [p for p in [subject, *paragraphs] if _DECLARED.match(p)]:
        texts = (sentences(_DECLARED.sub("", p, count=1)) for p in declared[:_MOST])
        return [stated(said[:2], [*said[2:], *prose]) for said in texts if said]
    return [stated(said, prose)] if (said := _statement(subject, prose)) else []


def _statement(subject: str, prose: list[str]) -> list[str]:
    """Return the sentences that state the decision, if there is one."""
    prefix = _TYPE.match(subject)
    assert prefix  # all of it is optional
    kind, summary = prefix["type"] or "", subject[prefix.end() :]
    if prefix["breaking"]:
        return [subject]
    if not summary or _ROUTINE.match(summary) or _ASIDE.fullmatch(kind):
        return []
    is_explained = sum(sentence.count(" ") + 1 for sentence in prose) >= _EXPLAINED
    if _is_choice(kind, summary, is_explained):
        return [subject]
    policy = next(filter(_POLICY.search, prose), "")
    if policy and len(subject) + len(policy) >= TEXT_LENGTH - 1:
        return [policy]
    return [subject, policy] if policy else []


def _is_choice(kind: str, summary: str, is_explained: bool) -> bool:
    if _FIX.match(summary):
        return False
    is_tidying = _FIX.match(kind) or _TIDYING.search(summary)
    if _CHOICE.search(summary):
        return is_explained or not is_tidying
    return is_explained and not is_tidying and bool(_CHOICE_IF_EXPLAINED.match(summary))


def _paragraphs(body: str) -> Iterator[str]:
    """Yield each paragraph on one line, without trailers, code, logs, quotes and templates."""
    for block in re.split(r"\n\s*\n", _HIDDEN.sub("", body)):
        if block.startswith(("    ", "\t")):
            continue
        lines: list[str] = []
        for line in block.split("\n"):
            is_prose = not _NO_PROSE.match(line)
            if not is_prose or _ITEM.match(line) or _DECLARED.match(line) or _WHY.match(line):
                yield " ".join(lines)
                lines = []
            if is_prose:
                lines.append(line.strip())
        yield " ".join(lines)


def _is_aside(paragraph: str) -> bool:
    """Whether a paragraph gives no reason: it declares a decision, or lists a squashed commit."""
    return paragraph.startswith("* ") or bool(_DECLARED.match(paragraph))


def _unmarked(paragraph: str) -> str:
    mark = _ITEM.match(paragraph) or _WHY.match(paragraph)
    return paragraph[mark.end() :] if mark else paragraph
