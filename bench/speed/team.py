"""A team server on Neo4j: publishing a large graph, and tool calls over a hundred projects.

One project is the whole repository. Each other is a run of its source files, so all share their
words, which is the hard case for an index that spans projects.
"""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import filterfalse
from pathlib import Path
from statistics import median
from typing import NamedTuple

import anyio

from bench import tools
from bench.speed import asking, notes, processes, record
from bench.speed.figures import Figure, p95, range_of
from bench.speed.machine import MEMEX, Json, Machine, scratch
from bench.speed.office import Office, office_beside
from bench.tools import BenchError
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.graph.sketch import is_indexed
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.notes.prose import objection
from memex_v1.knowledge.team import joining, publishing
from memex_v1.knowledge.team.link import Link

_PROJECTS, _FILES, _NOTES = 100, 200, 100
_COMMITS = 5
_ROUNDS, _LARGE_ROUNDS = 3, 40  # calls of each tool to each small project, and to the large one
_PUBLISHING, _ANSWERING = 30, 0.1  # seconds


class Subject(NamedTuple):
    """What there is to ask about in a project."""

    id: str
    places: Sequence[Place]
    queries: Sequence[str]
    notes: Sequence[str]  # those that it has
    fresh: Iterator[str]  # others


def run(repo: Path) -> Iterator[Figure]:
    with scratch() as machine, office_beside(machine) as office:
        with office.serving():
            tracked = machine.clone(repo)
            sources = [path for path in tracked if path.endswith(".py") and is_indexed(path)]
            yield from _publishing(machine, office, sum(map(is_indexed, tracked)), sources)
            subjects = list(_projects(machine, office, tracked, sources))
        with office.serving() as server:
            yield from anyio.run(_answering, office, subjects)
            yield Figure("The server's memory then", f"{processes.megabytes(server):.0f} MB")


def _publishing(
    machine: Machine, office: Office, files: int, sources: list[str]
) -> Iterator[Figure]:
    def memex_team(*arguments: str) -> float:
        """A graph that was not published has no speed worth reporting."""
        start, env = time.perf_counter(), machine.env | {"MEMEX_TEAM_KEY": office.key}
        said = tools.run(MEMEX, "team", *arguments, cwd=machine.repo, env=env).stdout
        seconds = time.perf_counter() - start
        if f"graph is at {machine.git('rev-parse', 'HEAD')[:7]}" not in said:
            raise BenchError(f"The graph was not published:\n{said}")
        return seconds

    machine.index()
    seconds = memex_team("join", office.url)
    measure = f"`memex team join`: the first publishing of {files:,} files, to a new Neo4j"
    yield Figure(measure, f"{seconds:.1f} s", "", f"{_PUBLISHING} s", seconds < _PUBLISHING)
    chance, further, idle = random.Random(0), [], []
    for number in range(_COMMITS):
        texts = {path: (machine.repo / path).read_text() for path in chance.sample(sources, 3)}
        added = f"\n\ndef added_{number}(value):\n    return repr(value)\n"
        machine.commit({path: text + added for path, text in texts.items()})
        machine.git("update-ref", "refs/remotes/origin/HEAD", "HEAD")  # as a push would
        further.append(memex_team("sync"))
        idle.append(memex_team("sync"))
    measure = "`memex team sync` after a further commit to 3 files; the floor has nothing to send"
    yield Figure(measure, f"{median(further):.2f} s", f"{median(idle):.2f} s")


def _projects(
    large: Machine, office: Office, tracked: list[str], sources: list[str]
) -> Iterator[Subject]:
    passages, chance = filterfalse(objection, notes.passages_in(large, tracked)), random.Random(0)
    yield _furnished(large, office, sources, passages)
    code = [path for path in sources if not is_test(path) and "/locale/" not in path]
    for number in range(1, _PROJECTS):
        (root := large.repo.with_name(f"project-{number}")).mkdir()
        small, start = Machine(root), chance.randrange(max(len(code) - _FILES, 1))
        paths, small.state = code[start : start + _FILES], large.state
        small.git("init", "--quiet", "--initial-branch=main")
        small.commit({path: (large.repo / path).read_text() for path in paths})
        yield _furnished(small, office, paths, passages)


def _furnished(
    machine: Machine, office: Office, sources: list[str], passages: Iterator[str]
) -> Subject:
    """Its graph and its facts reach the server as any laptop's do."""
    written = [next(passages) for _ in range(_NOTES)]
    record.fill(machine, sources)
    notes.fill(machine, written)
    with record.opened(machine) as project:
        id, places = project.id, record.functions(project.outlook(), sources, 2 * record.FACTS)
    with closing(Library(machine.state)) as library:
        link = joining.introduced(Link(office.url), office.key, id)
        joining.sync(team := joining.join(library, id, link, office.key))
        said = publishing.publish(library, team.client(publishing.SECONDS), always=True)
        if "graph is at" not in said or team.standing.bookmark.refusals:
            raise BenchError(f"{id} did not reach the server whole. {said}")
    return Subject(id, places, asking.queries_in(machine, sources), written, passages)


async def _answering(office: Office, subjects: list[Subject]) -> list[Figure]:
    """One after another, in a random order of projects and tools."""
    chance, large = random.Random(2), subjects[0]
    calls = [
        (subject, *call)
        for subject in subjects
        for _ in range(_LARGE_ROUNDS if subject is large else _ROUNDS)
        for call in _calls(subject, chance)
    ]
    chance.shuffle(calls)
    async with office.client() as client:
        first, of_small, of_large = (asking.Caller(client) for _ in range(3))
        known: set[str] = set()
        for subject, tool, arguments in calls:
            later = of_large if subject is large else of_small
            await (later if subject.id in known else first)(tool, project=subject.id, **arguments)
            known.add(subject.id)
    both = {tool: [*of_small.times[tool], *of_large.times[tool]] for tool in sorted(of_large.times)}
    return [
        Figure(
            f"A new server's first call to each of {len(known)} projects", range_of(_all(first))
        ),
        _figure(f"{len(calls) - len(known):,} further calls", _all(of_small) + _all(of_large)),
        *(_figure(f"… `{tool}`", times) for tool, times in both.items()),
        _figure(f"The {len(_all(of_large))} of them to the large project", _all(of_large)),
        *(_figure(f"… `{tool}`", of_large.times[tool]) for tool in both),
    ]


def _calls(subject: Subject, chance: random.Random) -> Iterator[tuple[str, Json]]:
    path, name = place = chance.choice(subject.places)
    yield from asking.questions(place, chance.choice(subject.queries), chance)
    yield "memory_search", {"query": " ".join(chance.choice(subject.notes).split()[:12])}
    yield "memory_store", {"content": next(subject.fresh)}
    yield (
        "record_decision",
        {"text": record.decision(place, chance), "module": path, "symbol": name},
    )
    yield "record_problem", {"text": record.problem(place, chance), "module": path}


def _all(caller: asking.Caller) -> list[float]:
    return [seconds for times in caller.times.values() for seconds in times]


def _figure(measure: str, times: list[float]) -> Figure:
    return Figure(measure, range_of(times), "", "p95 100 ms", p95(times) < _ANSWERING)
