"""Time a team server on Neo4j: publishing a large graph, and tool calls over a hundred projects.

One project is the whole repository. Each other is a run of its source files, so all share their
words, which is the hard case for an index that spans projects.
"""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import filterfalse
from pathlib import Path
from statistics import median
from typing import NamedTuple

import anyio

from bench import tools
from bench.speed import notes, processes, seed_facts, tool_calls
from bench.speed.figures import Figure, against_p95, range_of
from bench.speed.sandbox import MEMEX, Sandbox, scratch
from bench.speed.team_server import TeamServer, team_server_beside
from bench.tools import BenchError
from memex_v1.knowledge.model.paths import is_indexed, is_test
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.notes.prose import objection
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.team import membership, publishing
from memex_v1.knowledge.team.link import TeamLink
from memex_v1.util.json_types import Json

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
    with scratch() as sandbox, team_server_beside(sandbox) as server:
        with server.serving():
            tracked = sandbox.clone(repo)
            sources = [path for path in tracked if path.endswith(".py") and is_indexed(path)]
            yield from _publishing(sandbox, server, sum(map(is_indexed, tracked)), sources)
            subjects = list(_projects(sandbox, server, tracked, sources))
        with server.serving() as pid:
            yield from anyio.run(_answering, server, subjects)
            yield Figure("The server's memory then", f"{processes.megabytes(pid):.0f} MB")


def _publishing(
    sandbox: Sandbox, server: TeamServer, files: int, sources: list[str]
) -> Iterator[Figure]:
    def memex_team(*arguments: str) -> float:
        """Time the command, and raise if it did not publish the graph."""
        start, env = time.perf_counter(), sandbox.env | {"MEMEX_TEAM_KEY": server.key}
        said = tools.run(MEMEX, "team", *arguments, cwd=sandbox.repo, env=env).stdout
        seconds = time.perf_counter() - start
        if f"graph is at {sandbox.git('rev-parse', 'HEAD')[:7]}" not in said:
            raise BenchError(f"The graph was not published:\n{said}")
        return seconds

    sandbox.index()
    seconds = memex_team("join", server.url)
    measure = f"`memex team join`: the first publishing of {files:,} files, to a new Neo4j"
    yield Figure(measure, f"{seconds:.1f} s", "", f"{_PUBLISHING} s", seconds < _PUBLISHING)
    rng, further, idle = random.Random(0), [], []
    for number in range(_COMMITS):
        texts = {path: (sandbox.repo / path).read_text() for path in rng.sample(sources, 3)}
        added = f"\n\ndef added_{number}(value):\n    return repr(value)\n"
        sandbox.commit({path: text + added for path, text in texts.items()})
        sandbox.git("update-ref", "refs/remotes/origin/HEAD", "HEAD")  # as a push would
        further.append(memex_team("sync"))
        idle.append(memex_team("sync"))
    measure = "`memex team sync` after a further commit to 3 files; the floor has nothing to send"
    yield Figure(measure, f"{median(further):.2f} s", f"{median(idle):.2f} s")


def _projects(
    large: Sandbox, server: TeamServer, tracked: list[str], sources: list[str]
) -> Iterator[Subject]:
    passages, rng = filterfalse(objection, notes.passages_in(large, tracked)), random.Random(0)
    yield _published(large, server, sources, passages)
    code = [path for path in sources if not is_test(path) and "/locale/" not in path]
    for number in range(1, _PROJECTS):
        (root := large.repo.with_name(f"project-{number}")).mkdir()
        small, start = Sandbox(root), rng.randrange(max(len(code) - _FILES, 1))
        paths, small.state = code[start : start + _FILES], large.state
        small.git("init", "--quiet", "--initial-branch=main")
        small.commit({path: (large.repo / path).read_text() for path in paths})
        yield _published(small, server, paths, passages)


def _published(
    sandbox: Sandbox, server: TeamServer, sources: list[str], passages: Iterator[str]
) -> Subject:
    """Fill a project with facts, and send it to the server as a teammate's machine would."""
    written = [next(passages) for _ in range(_NOTES)]
    seed_facts.fill(sandbox, sources)
    notes.fill(sandbox, written)
    with seed_facts.open_project(sandbox) as project:
        id, places = project.id, seed_facts.functions(project.view(), sources, 2 * seed_facts.FACTS)
    with closing(ProjectManager(sandbox.state)) as manager:
        link = membership.authenticate(TeamLink(server.url), server.key, id)
        membership.sync(team := membership.join(manager, id, link, server.key))
        said = publishing.publish(manager, team.client(publishing.PUBLISH_TIMEOUT), always=True)
        if "graph is at" not in said or team.status.checkpoint.refusals:
            raise BenchError(f"{id} did not reach the server whole. {said}")
    return Subject(id, places, tool_calls.queries_in(sandbox, sources), written, passages)


async def _answering(server: TeamServer, subjects: list[Subject]) -> list[Figure]:
    """Time the calls one after another, in a random order of projects and tools."""
    rng, large = random.Random(2), subjects[0]
    calls = [
        (subject, *call)
        for subject in subjects
        for _ in range(_LARGE_ROUNDS if subject is large else _ROUNDS)
        for call in _calls(subject, rng)
    ]
    rng.shuffle(calls)
    async with server.client() as client:
        first, of_small, of_large = (tool_calls.TimedCaller(client) for _ in range(3))
        known: set[str] = set()
        for subject, tool, arguments in calls:
            later = of_large if subject is large else of_small
            await (later if subject.id in known else first)(tool, project=subject.id, **arguments)
            known.add(subject.id)
    both = {tool: [*of_small.times[tool], *of_large.times[tool]] for tool in sorted(of_large.times)}
    figure = partial(against_p95, most=_ANSWERING)
    cold, to_small, to_large = first.all_times(), of_small.all_times(), of_large.all_times()
    return [
        Figure(f"A new server's first call to each of {len(known)} projects", range_of(cold)),
        figure(f"{len(calls) - len(known):,} further calls", to_small + to_large),
        *(figure(f"… `{tool}`", times) for tool, times in both.items()),
        figure(f"The {len(to_large)} of them to the large project", to_large),
        *(figure(f"… `{tool}`", of_large.times[tool]) for tool in both),
    ]


def _calls(subject: Subject, rng: random.Random) -> Iterator[tuple[str, Json]]:
    path, name = place = rng.choice(subject.places)
    yield from tool_calls.questions(place, rng.choice(subject.queries), rng)
    yield "memory_search", {"query": " ".join(rng.choice(subject.notes).split()[:12])}
    yield "memory_store", {"content": next(subject.fresh)}
    decision = seed_facts.decision(place, rng)
    yield "record_decision", {"text": decision, "module": path, "symbol": name}
    yield "record_problem", {"text": seed_facts.problem(place, rng), "module": path}
