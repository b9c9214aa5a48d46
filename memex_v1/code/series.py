"""Read a file's place in a series, such as migrations: its number, or the parent that it names."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

# Further groups of digits belong to the number after a dot, in a date, and before `__`.
_NUMBERED = re.compile(
    r"(?P<prefix>(?:[A-Za-z]{1,10}[-_]|[A-Za-z]|Version)?)"
    r"(?P<number>\d+(?:_\d+)+(?=__)|(?:19|20)\d\d+(?:[-_]\d+)+|\d\d-\d\d-\d{4}|\d+(?:\.\d+)*)"
    r"(?:[-_ ]+(?P<title>[^.]*))?(?:\..*)?"
)
_DATE = re.compile(r"(?:19|20)\d\d(?:[-_]?\d\d){0,2}|\d\d-\d\d-\d{4}")
_TWIN = re.compile(r"(?:^|[-_])(?:up|down|undo|rollback|test|spec)$", re.I)
_PARENT = re.compile(
    r"^[ \t\"'#*/-]{0,12}(?P<key>down_?revision|revises|depend\w{0,8}|parents?|previous)\b"
    r"[^=\n]{0,80}?(?:=|:(?![^=\n]{0,80}=))[ \t]*(?P<value>\[[^]]{0,2000}|\([^)]{0,2000}|.{0,200})",
    re.I | re.M,
)
_OWN_ID = re.compile(r"^revision\b[^=\n]{0,80}=[ \t]*[\"']([\w.-]+)", re.M)
_ID = re.compile(r"[\w.-]+")
_HEAD_BYTES = 20_000
_FEW = 10  # a series starts no higher than this, unless it has more steps


class Numbered(NamedTuple):
    prefix: str
    number: tuple[int, ...]
    written: str  # the number, with its zeros
    title: str  # which the files of one step share, such as `.up.sql` and `.down.sql`
    extension: str


def numbered(name: str) -> Numbered | None:
    """Read a name such as `002_carts.sql` or `V2__carts.sql`. A mere date is no number."""
    found = _NUMBERED.fullmatch(name) if len(name) < 256 else None
    if found is None or _DATE.fullmatch(found["number"]):
        return None
    number = tuple(map(int, re.findall(r"\d+", found["number"])))
    title, extension = _TWIN.sub("", found["title"] or ""), posixpath.splitext(name)[1]
    return Numbered(found["prefix"], number, found["number"], title, extension)


def with_same_number(
    name: str, known: Collection[str], there: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield the names that are `there` and not `known`, with the number of `name`, and that number.

    There are none unless the `known` names are a series in which each step has its own number.
    """
    new, added = numbered(name), sorted(set(there).difference(known, [name]))
    if new is None or name in known or not added:
        return
    earlier = [each for each in map(numbered, known) if each and each.prefix == new.prefix]
    if _shares_numbers(earlier) or not _continues(new, earlier):
        return
    extensions = {new.extension}
    if any(each.extension == new.extension for each in earlier):
        titles = {each.title for each in earlier if each.extension == new.extension}
        extensions |= {each.extension for each in earlier if each.title not in titles}
    steps = {new.title}
    for other in added:
        step = numbered(other)
        if (
            step
            and step[:2] == new[:2]
            and step.extension in extensions
            and step.title not in steps
        ):
            steps.add(step.title)
            yield other, step.written


def highest(name: str, names: Collection[str]) -> str:
    """Return the name with the highest number in the series of `name`, which is numbered."""
    steps = {each: step for each in (name, *sorted(names)) if (step := numbered(each))}
    kind = steps[name].prefix, steps[name].extension
    alike = (each for each, step in steps.items() if (step.prefix, step.extension) == kind)
    return max(alike, key=lambda each: steps[each].number)


def _shares_numbers(earlier: Collection[Numbered]) -> bool:
    """Whether it is the habit here that several steps have one number, and no accident."""
    titles: dict[tuple[int, ...], set[str]] = {}
    for each in earlier:
        titles.setdefault(each.number, set()).add(each.title)
    shared = sum(len(each) > 1 for each in titles.values())
    return shared * 2 > len(titles) or (shared > 1 and shared * 3 >= len(titles))


def _continues(new: Numbered, earlier: Collection[Numbered]) -> bool:
    """Whether a number counts steps, as that of an error page or of a ticket does not."""
    if any(each.number == new.number for each in earlier):
        return False
    is_counter = new.written.startswith("0") or new.prefix == "V" or len(new.written) >= 10
    lower = sorted({each.number[-1] for each in earlier if each.number < new.number})
    *_, second_last, last = 0, 0, *lower
    step = new.number[-1] - last
    if step == 1 and lower:
        return is_counter or lower[0] <= _FEW or len(lower) > _FEW
    return is_counter or (step == last - second_last and step % _FEW == 0)


def parents(text: str) -> dict[str, bool]:
    """Return what a file may name as its parents, each with whether it surely is one."""
    found: dict[str, bool] = {}
    for line in _PARENT.finditer(text[:_HEAD_BYTES]):
        is_sure = "revision" in line["key"].lower()
        value = line["value"]
        ids = re.findall(r"[\"']([\w.-]+)[\"']", value) or ([] if is_sure else _ID.findall(value))
        found |= {id: is_sure for id in ids if is_sure or any(map(str.isdigit, id))}
    return found


def among(named: Mapping[str, bool], names: Collection[str]) -> set[str]:
    """Return those of the parents that are sure, or that are files with these names."""
    ids = {id for name in names for id in ids_of(name)}
    return {parent for parent, is_sure in named.items() if is_sure or parent in ids}


def ids_of(name: str, text: str = "") -> tuple[str, ...]:
    """Return what others may call a file as their parent: its name, or an id that its text sets."""
    stem = name.partition(".")[0]
    return *_OWN_ID.findall(text[:_HEAD_BYTES]), name, stem, re.split(r"[-_]", stem)[0]
