"""Tell whether two facts say the same, and whether two decisions about the same code disagree.

Few shared words mostly mean another topic, and a contradiction often shares nearly all of them.
So `disagree` goes by what each decision affirms and denies, and looks for four kinds of clash:
one denies what the other affirms, they give different amounts for one thing, they take different
sides of a well-known choice, or they fill the same slot differently. It knows English only.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import sqrt

from memex_v1.knowledge.text.terms import distinct_terms, terms

Terms = frozenset[str]

_READ = 600  # characters of a decision; the rest is explanation
_FILLER = frozenset(
    terms(
        """about all also always any anymore each every get go goes here just keep kept may more
        must need now once only please s set shall store should through use via"""
    )
)

_REASON = re.compile(r"(?i)\b(?:because|since|so that|so|to avoid|in order to|otherwise)\b[^;.]*")
_CLAUSE = re.compile(r"(?i)[;:,()]\s|[.!]\s|\(|\b(?:but|and(?= (?:do |never|not)))\b")
_DENIAL = re.compile(
    r"(?i)\b(?:no longer|cannot|not|never|no|avoid)\b|n['\u2019]t\b"
    r"|^\s*(?:we )?(?:stop|drop|remove|disallow|forbid|ban)\b"
)
_CONDITION = re.compile(r"(?i)\b(?:when|if|that|whose|which|where|while)\b")
_PROVISO = re.compile(r"(?i)\b(?:until|unless|except|more than)\b")
_INSTEAD = re.compile(
    r"(?i)\b(?:instead of|rather than|without) (.+?)(?= (?:to|for|in|on|when|so|and) |$)"
)
_TIME_OUT = re.compile(r"(?i)\btime[sd]? out\b")
_REPLACE = re.compile(r"(?i)\b(?:replace (.+?) (?:with|by)|(?:switch|migrate|move) from (.+?) to) ")
_ORDER = re.compile(
    r"(?i)\W*(?:use|keep|store|cache|save|persist|put|hold|send|run|load|read|write|return|set) "
)
_NAME = re.compile(
    r"(?<=\w )[a-z]*[A-Z][\w+#-]*|\b(?i:use|uses|using|prefer) (?:an? |the )?([\w-]+)"
)

_NUMBERS = "two three four five six seven eight nine ten".split()  # noqa: SIM905
_SPELLED = {word: f"{n}" for n, word in enumerate(_NUMBERS, 2)} | {
    **dict.fromkeys(["hourly", "every hour"], "1 hour"),
    **dict.fromkeys(["daily", "nightly", "every day"], "1 day"),
    **dict.fromkeys(["weekly", "every week"], "1 week"),
    # What the stemmer does not join:
    "sent": "send",
    "built": "build",
    "written": "write",
    "held": "hold",
    "thrown": "throw",
    "configuration": "config",
    "db": "database",
    "authentication": "auth",
}
_SPELLING = re.compile(rf"(?i)\b(?:{'|'.join(_SPELLED)})\b")
_MILLISECONDS = {"ms millisecond": 1, "s sec second": 1e3, "min minute": 6e4, "h hr hour": 36e5}
_MILLISECONDS |= {"d day": 864e5, "week": 6048e5, "month": 2592e6, "year": 31536e6}
_BYTES = {"byte": 1.0, "kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30}
_UNITS = {
    name: (dimension, size)
    for dimension, sizes in {"time": _MILLISECONDS, "size": _BYTES, "%": {"% percent": 1.0}}.items()
    for names, size in sizes.items()
    for name in names.split()
}
_AMOUNT = re.compile(
    rf"(?i)(?<![\w.])(?<![a-z]-)v?(\d+(?:[.,]\d+)*)(?:[ -]?({'|'.join(_UNITS)})s?(?!\w))?"
)

# One choice a line. Bars part its options, and commas the spellings of one option.
# One piece of code rarely takes two options of these:
_EXCLUSIVE = """\
kafka | rabbitmq | sqs | nats | pubsub
jwt, stateless | session cookie, server session, side session, stateful | api key | basic auth
bcrypt | argon2, argon2id | scrypt | pbkdf2 | md5 | sha1 | sha256
httpx | aiohttp | urllib, urllib3 | requests library
react | vue | svelte | angular
redux | zustand | mobx
npm | yarn | pnpm
pytest | unittest
jest | vitest | mocha
orm, sqlalchemy, prisma | raw sql
uuid | ulid | auto increment
utc | local time
cursor, keyset | offset
websocket, web socket | poll | server sent, sse
lru | lfu | fifo | lifo
exponential | linear | fixed interval, fixed delay
optimistic | pessimistic
fail open | fail closed
tabs | spaces""".splitlines()
# These clash only when they are said of the same thing:
_BY_TOPIC = """\
postgres, postgresql | mysql, mariadb | sqlite | mongodb, mongo | dynamodb | redis | memcached
redis | memcached | in-memory | disk, filesystem | s3 | database
rest | graphql | grpc | soap
json | yaml | toml | xml | csv | protobuf | msgpack | avro | parquet | plain text | pickle
cookie | localstorage | sessionstorage
integer, cents | float | decimal
thread | asyncio | multiprocessing
sync, synchronous, inline | async, asynchronous, background
parallel, concurrent | sequential, serially
raise, throw, exception, panic | return none, return null, return nil, ignore, swallow
lazy, lazily | eager, eagerly
soft | hard, permanently
mutable, mutate | immutable
required, mandatory | optional
enable | disable
allow, accept | reject, deny, forbid
include | exclude
sensitive | insensitive
safe | unsafe
ascending | descending
automatic | manual
public | private
server | client, browser
stream | buffer
mock | real
inheritance | composition
recursive | iterative
static | dynamic
true | false
absolute | relative
uppercase | lowercase
before | after""".splitlines()


@dataclass(frozen=True)
class _Claim:
    """A decision without its reasons."""

    said: list[str]  # the terms that it affirms, in order
    affirmed: Terms
    is_order: bool  # whether it starts with a verb, as far as a short list can tell
    denials: list[tuple[list[str], list[str]]]  # a subject, and what is denied of it
    amounts: frozenset[tuple[str, str]]  # a dimension and a value
    names: Terms  # of what it picks, such as a library
    sides: frozenset[tuple[str, str]]  # a well-known choice, and which of its options


def similarity(one: str, other: str) -> float:
    """Score shared terms from 0 to 1. The root lets a short sentence differ by a word at 0.85."""
    ours, theirs = set(distinct_terms(one)) - _FILLER, set(distinct_terms(other)) - _FILLER
    if not ours or not theirs:
        return float(re.findall(r"\w+", one.casefold()) == re.findall(r"\w+", other.casefold()))
    return sqrt(2 * len(ours & theirs) / (len(ours) + len(theirs)))


def disagree(one: str, other: str) -> bool:
    """Whether two decisions that are anchored to the same code may conflict."""
    a, b = _claim(one[:_READ]), _claim(other[:_READ])
    if _denies(a, b) or _denies(b, a):
        return True
    if _have_other_subjects(a, b):
        return False
    return _amounts_differ(a, b) or _sides_differ(a, b) or _picks_differ(a, b)


def _denies(a: _Claim, b: _Claim) -> bool:
    """Whether `a` denies what `b` affirms. A denial that says much more is only an exception."""
    agreed = {term for _, denied in b.denials for term in denied}
    for subject, denied in a.denials:
        point = [term for term in denied if term not in a.affirmed]
        if point and point[0] in b.affirmed and not agreed.issuperset(point):
            whole = {*subject, *denied}
            if len(whole & b.affirmed) >= 0.65 * len(whole):
                return True
    return False


def _have_other_subjects(a: _Claim, b: _Claim) -> bool:
    """Whether only the subjects differ: "access tokens expire", "refresh tokens expire"."""
    if len(a.said) < 3 or len(b.said) < 3 or a.said[1] != b.said[1] or a.is_order or b.is_order:
        return False
    firsts = {a.said[0], b.said[0]}
    known = a.affirmed & b.affirmed | a.names | b.names
    return not any(first in known or first in _options() for first in firsts)


def _amounts_differ(a: _Claim, b: _Claim) -> bool:
    ours, theirs = dict(a.amounts - b.amounts), dict(b.amounts - a.amounts)
    own = min(len(a.affirmed - b.affirmed), len(b.affirmed - a.affirmed))
    is_one_thing = own <= 1 and bool(a.affirmed & b.affirmed)
    is_same_topic = is_one_thing or _overlap(a.affirmed, b.affirmed) > 0.5
    return is_same_topic and bool(ours.keys() & theirs.keys())


def _sides_differ(a: _Claim, b: _Claim) -> bool:
    ours, theirs = dict(a.sides - b.sides), dict(b.sides - a.sides)
    choices = ours.keys() & theirs.keys()
    if not choices or not choices.isdisjoint(_EXCLUSIVE):
        return bool(choices)
    # "Cache sessions in Redis" leaves room for "Keep orders in Postgres".
    topics = a.affirmed.difference(_options()), b.affirmed.difference(_options())
    return bool(topics[0] & topics[1]) or not all(topics)


def _picks_differ(a: _Claim, b: _Claim) -> bool:
    """Whether they say the same thing of two names, or differ only in their last word."""
    if a.names - b.affirmed and b.names - a.affirmed:
        return _overlap(a.affirmed - a.names, b.affirmed - b.names) > 0.65
    return len(a.said) > 2 and a.said[:-1] == b.said[:-1] and a.said != b.said


def _overlap(ours: Terms, theirs: Terms) -> float:
    return len(ours & theirs) / (min(len(ours), len(theirs)) or 1)


@lru_cache(maxsize=2048)  # each decision is compared with all the others on its code
def _claim(text: str) -> _Claim:
    text = _REASON.sub("", text.replace("`", "")) or text
    text = _REPLACE.sub(lambda old: f"not {old[1] or old[2]}, use ", text)
    text = _SPELLING.sub(lambda word: _SPELLED.get(word[0].lower(), ""), text)
    stances = list(_stances(_TIME_OUT.sub("timeout", text)))
    denials = [(_content(subject), _content(denied)) for subject, denied in stances if denied]
    text = "; ".join(clause for clause, denied in stances if not denied)
    said = _content(_AMOUNT.sub(" ", text))
    names = Terms(said).intersection(terms(" ".join(n[1] or n[0] for n in _NAME.finditer(text))))
    phrases = [*said, *map(" ".join, pairwise(said))]
    sides = frozenset(side for phrase in phrases for side in _options().get(phrase, ()))
    is_order, amounts = bool(_ORDER.match(text)), frozenset(_amounts(text))
    return _Claim(said, Terms(said), is_order, denials, amounts, names, sides)


def _stances(text: str) -> Iterator[tuple[str, str]]:
    """Yield each clause up to its "not", with what it denies: nothing, if it affirms."""
    for clause in _CLAUSE.split(text):
        yield from (("", rejected) for rejected in _INSTEAD.findall(clause))
        clause = _INSTEAD.sub("", clause)
        denial = _DENIAL.search(clause)
        if denial is None or _CONDITION.search(clause, 0, denial.start()):
            yield clause, ""
        elif not _PROVISO.search(clause):
            yield clause[: denial.start()], clause[denial.end() :]


def _content(text: str) -> list[str]:
    return [term for term in terms(text) if term not in _FILLER]


def _amounts(text: str) -> Iterator[tuple[str, str]]:
    for number, unit in _AMOUNT.findall(text):
        number = number.replace(",", "")
        if unit and number.count(".") < 2:
            dimension, size = _UNITS[unit.lower()]
            yield dimension, f"{float(number) * size:g}"
        else:
            yield "", number


@lru_cache(maxsize=1)
def _options() -> dict[str, list[tuple[str, str]]]:
    """Map the terms of each spelling to the choices and options that it stands for."""
    options: dict[str, list[tuple[str, str]]] = {}
    for choice in (*_EXCLUSIVE, *_BY_TOPIC):
        for option in choice.split("|"):
            for spelling in option.split(","):
                options.setdefault(" ".join(_content(spelling)), []).append((choice, option))
    return options
