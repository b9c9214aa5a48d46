"""Fill a project with decisions and problems, as agents would have after some months."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from bench.speed.sandbox import Sandbox
from memex_v1.cli._support.options import locate_repo
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.model.fact import FactKind, FactOrigin
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.query.view import ProjectView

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
def open_project(sandbox: Sandbox, watch: bool = False) -> Iterator[Project]:
    with closing(ProjectManager(sandbox.state, watch)) as manager:
        yield manager.project(locate_repo(sandbox.repo))


def decision(place: Place, rng: random.Random) -> str:
    return f"{place.name} {rng.choice(_RULES)}."


def problem(place: Place, rng: random.Random) -> str:
    return f"{place.name} {rng.choice(_FAULTS)}."


def functions(view: ProjectView, paths: Sequence[str], count: int) -> list[Place]:
    """Draw one function from each of `count` random files."""
    rng, found = random.Random(0), []
    for path in rng.sample(paths, len(paths)):
        if own := [node.place for node in view.graph.nodes_of(path) if node.kind == "function"]:
            found.append(rng.choice(sorted(own)))
        if len(found) == count:
            break
    return found


def fill(sandbox: Sandbox, paths: Sequence[str], first: Sequence[Place] = ()) -> None:
    """Record facts about `first`, and about functions of `paths`. Every fourth is a problem."""
    with open_project(sandbox) as project:
        view = project.view()
        _record(view, [*first, *functions(view, paths, FACTS - len(first))])


def _record(view: ProjectView, places: Sequence[Place]) -> None:
    rng = random.Random(0)
    for number, place in enumerate(places, 1):
        about = {"module": place.path, "symbol": place.name}
        if number % 4:
            claim = Claim(FactKind.DECISION, decision(place, rng), "It once broke.", **about)
        else:
            claim = Claim(FactKind.PROBLEM, problem(place, rng), severity="medium", **about)
        FactRecorder(view, "an agent", FactOrigin.AGENT).state(claim, force=True)
