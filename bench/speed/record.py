"""A record of decisions and problems, as agents would have left it after some months."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from bench.speed.machine import Machine
from bench.tools import BenchError
from memex_v1.knowledge.facts.model import Kind, Origin
from memex_v1.knowledge.facts.recording import Claim, Recorder
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.project import Project
from memex_v1.repo.location import locate

FACTS = 300

_RULES = (
    "must not cache its result between requests",
    "validates its input before it touches the database",
    "keeps the order of its arguments, for third-party callers",
    "raises an error and never returns a partial value",
    "stays free of network calls, since it runs under a lock",
    "treats an empty value as missing",
)
_FAULTS = ("is slow on large input", "leaks a connection on failure", "has no test for time zones")


@contextmanager
def opened(machine: Machine, watch: bool = False) -> Iterator[Project]:
    location = locate(machine.repo)
    if location is None:
        raise BenchError(f"{machine.repo} is no git repository.")
    with closing(Library(machine.state, watch)) as library:
        yield library.project(location)


def decision(place: Place, chance: random.Random) -> str:
    return f"{place.name} {chance.choice(_RULES)}."


def problem(place: Place, chance: random.Random) -> str:
    return f"{place.name} {chance.choice(_FAULTS)}."


def functions(outlook: Outlook, paths: Sequence[str], count: int) -> list[Place]:
    """One each of that many files, drawn at random."""
    chance, found = random.Random(0), []
    for path in chance.sample(paths, len(paths)):
        if own := [node.place for node in outlook.graph.nodes_of(path) if node.kind == "function"]:
            found.append(chance.choice(sorted(own)))
        if len(found) == count:
            break
    return found


def fill(machine: Machine, paths: Sequence[str], first: Sequence[Place] = ()) -> None:
    """Facts about `first`, and about functions of `paths`. Every fourth is a problem."""
    with opened(machine) as project:
        outlook = project.outlook()
        _state(outlook, [*first, *functions(outlook, paths, FACTS - len(first))])


def _state(outlook: Outlook, places: Sequence[Place]) -> None:
    chance = random.Random(0)
    for number, place in enumerate(places, 1):
        about = {"module": place.path, "symbol": place.name}
        if number % 4:
            claim = Claim(Kind.DECISION, decision(place, chance), "It once broke.", **about)
        else:
            claim = Claim(Kind.PROBLEM, problem(place, chance), severity="medium", **about)
        Recorder(outlook, "an agent", Origin.AGENT).state(claim, force=True)
