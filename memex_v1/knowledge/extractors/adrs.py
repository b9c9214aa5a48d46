"""Read architecture decision records: Nygard's form, MADR and Y-statements, in any common markup.

A record is first reduced to its named parts. A heading, a `Status: accepted` line, a row of a
table, a field and a key of the front matter all name one, so the forms need no code of their own.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from memex_v1.knowledge.extractors.mined import RATIONALE_LENGTH, TEXT_LENGTH, Mined
from memex_v1.knowledge.text.sentences import join_sentences, names_in, sentences

_READ = 60_000
_LINE = 2000
_SENTENCES = 3
_DEEPEST = 9  # the level of a label that stands alone on its line

_FOLDER = re.compile(
    r"(?:^|[-_. ])(?:adrs?|madr)$|^(?:(?:architectur\w+|arch|design|tech\w*)[-_ ])?"
    r"decisions?(?:[-_ ](?:records?|log))?$"
)
_ELSEWHERE = frozenset({"templates", "tests", "fixtures", "testdata", "node_modules", "vendor"})
_DOCUMENT = re.compile(r"(.+)\.(?:md|mdx|markdown|rst|adoc|asciidoc)")
_NO_RECORD = re.compile(
    r"(?:adr)?[-_ \dnx]*(?:(?:m?adr|decision|record)[-_ ])*"
    r"(?:template(?:[-_.](?:bare|minimal|short|long|full))*"
    r"|(?:readme|index|toc|summary|contributing|changelog|process|overview)(?:\.\w+)?)"
)

_HEADING = re.compile(r"(#{1,6}|={1,6}) +(.*)")
_UNDERLINE = re.compile(r"([-=~^#*+])\1{2,}")
_FENCE = re.compile(r"```|~~~")
_FIELD = re.compile(
    r"(?i)[-*|: ]*(title|status|state|date|revdate|decision|context|rationale|superseded[-_ ]by)"
    r" ?[:|]+ ?(.*)"
)
_LABEL = re.compile(r"[\w ]+::|Consequences:")
_BOLD_FIELD = re.compile(r"^\*\*(Status|Date)\*\* +(?=\w)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\(([^()]*)\)")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) +")
_NUMBER = re.compile(r"(?i)^\[?(?:adr[-_ #]*\d+|adr(?=:)|\d+)\]?(?:[-.:\u2013\u2014 ]+|$)")
_FILE = re.compile(r"[\w.-]{1,120}\.(?:md|rst|adoc)\b")

_STATUS = re.compile(
    r"(?i)\b(?:part\w+ \w+|(?P<replaced>(?:super[sc]eded|replaced)(?: by)?)"
    r"|(?P<ended>rejected|deprecated|obsolete|withdrawn|abandoned|declined|reverted|retired)"
    r"|(?P<open>proposed|proposal|draft|pending|in review|under \w+|wip|open|deferred|postponed)"
    r"|accepted|approved|adopted|implemented|decided)\b"
)
_Y_STATEMENT = re.compile(r"(?i)\b(we (?:have )?decided .{3,600}?),? ((?:in order )?to achieve .*)")
_CHOSEN = re.compile(r"(?i)chosen option:? (.*?)(?:,? because:?| (because .*))?")
_DATE = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d? [A-Z]\w+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4}")
_DATE_FORMS = "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"


@dataclass
class _Part:
    name: str
    row: int
    level: int = 0  # of its heading; a field has none
    lines: list[str] = field(default_factory=list)

    @property
    def sentences(self) -> list[str]:
        paragraphs = _LINK.sub(r"\1", "\n".join(self.lines)).split("\n\n")
        return [sentence for paragraph in paragraphs for sentence in sentences(paragraph)]


def is_adr(path: str) -> bool:
    *folders, name = path.lower().split("/")
    document = _DOCUMENT.fullmatch(name)
    if document is None or _NO_RECORD.fullmatch(document[1]) or not _ELSEWHERE.isdisjoint(folders):
        return False
    return bool(re.match(r"adr[-_ ]?\d", name)) or any(map(_FOLDER.search, folders[-2:]))


def in_adr(text: str) -> Mined | None:
    parts = _parts(text[:_READ])
    ended = _ended(parts)
    title = _title(parts)
    decision, why, row = _decision(parts)
    if ended is None or not (decision or (title and _named(parts, "stat(us|e)"))):
        return None
    stated = join_sentences(decision[:_SENTENCES], TEXT_LENGTH - len(title) - 2)
    said = stated or title
    if title.lower() not in said.lower():
        said = f"{title}: {stated}"
    reasons = _named(parts, "rationale|justification") or _named(parts, "context.*|problem.*")
    rationale = join_sentences([*why, *(reasons.sentences if reasons else [])], RATIONALE_LENGTH)
    names = names_in(title, *decision, rationale)
    return Mined(said, rationale, row, ended=ended, names=names, date=_date(parts))


def _parts(text: str) -> list[_Part]:
    """Split a record into named parts. One without text takes that of its first subsection."""
    parts = [_Part("", 0)]
    within = parts[:]
    for row, level, line in _lines(text):
        named = _FIELD.fullmatch(line)
        if named and named[2]:
            parts.append(_Part(named[1], row, lines=[named[2].strip("|\"' ")]))
        elif level or named or _LABEL.fullmatch(line):
            level = level or _DEEPEST
            parts.append(_Part(named[1] if named else line.rstrip(":"), row, level))
            within = [p for p in within if 0 < p.level < level and not any(p.lines)] + parts[-1:]
        else:
            item = _ITEM.match(line)
            for part in within:
                part.lines += ["", line[item.end() :]] if item else [line]
    return parts


def _lines(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield each line of prose with its row, and its level if it is a heading."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines = [line[:_LINE].strip() for line in text.split("\n")]
    if lines[0] == "---" and "---" in lines[1:]:
        lines[lines.index("---", 1)] = ""  # or the front matter's end would underline a heading
    fenced = False
    levels: dict[str, int] = {}  # by the order in which underlines appear
    for row, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        fenced ^= bool(_FENCE.match(line)) and not _UNDERLINE.fullmatch(line)
        if fenced or _FENCE.match(line) or _UNDERLINE.fullmatch(line) or line.startswith(".. "):
            continue
        line = _BOLD_FIELD.sub(r"\1: ", line)
        line = line.replace("**", "").replace("``", "`").removeprefix("> ")
        if heading := _HEADING.fullmatch(line):
            yield row, len(heading[1]), heading[2].strip("#= ")
        elif line and _UNDERLINE.fullmatch(below):
            yield row, levels.setdefault(below[0], len(levels) + 1), line
        else:
            yield row, 0, line


def _named(parts: list[_Part], name: str) -> _Part | None:
    pattern = re.compile(rf"(?i)[\d. ]*(?:{name})")
    return next((part for part in parts if pattern.fullmatch(part.name) and part.sentences), None)


def _title(parts: list[_Part]) -> str:
    first = next((part for part in parts if part.level or part.name.lower() == "title"), parts[0])
    title = " ".join(first.sentences[:1]) if first.name.lower() == "title" else first.name
    if title.lower() in ("status", "context", "decision"):
        return ""
    return join_sentences([_NUMBER.sub("", title)], TEXT_LENGTH // 2).rstrip(".")


def _decision(parts: list[_Part]) -> tuple[list[str], list[str], int]:
    """Return the decision's sentences, those that give its reason, and its row."""
    for part in parts:
        if statement := _Y_STATEMENT.search(" ".join(part.sentences)):
            return sentences(statement[1]), sentences(statement[2]), part.row
    section = _named(parts, "(?:the )?(?:decisions?|outcome)(?: outcome)?")
    section = section or _named(parts, "proposal|(?:proposed |chosen )?solution")
    if section is None:
        return [], [], 0
    first, *rest = section.sentences
    if chosen := _CHOSEN.fullmatch(first):
        return [chosen[1].strip('".,')], [*filter(None, [chosen[2]]), *rest], section.row
    return [first, *rest], [], section.row


def _ended(parts: list[_Part]) -> str | None:
    """Return why the record no longer holds: "" if it does, and None if it was never accepted."""
    status = _named(parts, "stat(us|e)")
    said = " ".join(status.lines)[:_LINE] if status else ""
    if successor := _named(parts, "superseded.by"):
        said += f" superseded by {successor.lines[0]}"
    found = {word.lastgroup: word for word in _STATUS.finditer(said)}
    if replaced := found.get("replaced"):
        rest = said[replaced.end() :].strip(": ")
        if file := _FILE.search(rest):
            return f"superseded by {file[0]}"
        name = join_sentences(sentences(_LINK.sub(r"\1", rest))[:1], 80).rstrip(".")
        return f"superseded by {name}" if name else "superseded"
    if "ended" in found:
        return found["ended"][0].lower()
    return None if set(found) == {"open"} else ""


def _date(parts: list[_Part]) -> str:
    part = _named(parts, "(?:rev)?date") or _named(parts, "status")
    if part and (date := _DATE.search(" ".join(part.lines))):
        for form in _DATE_FORMS:
            with suppress(ValueError):
                return datetime.strptime(date[0], form).date().isoformat()
    return ""
