"""Time every graph tool from a real MCP client over stdio, each time about something else."""

import os
import posixpath
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from bench.speed import processes, seed_facts
from bench.speed.figures import Figure, against_p95, ms
from bench.speed.sandbox import MEMEX, Sandbox
from bench.tools import BenchError
from memex_v1.knowledge.model.fact import ID_PATTERN
from memex_v1.knowledge.model.rows import Place
from memex_v1.util.json_types import Json

_ROUNDS = 60
_TARGET = 0.05  # seconds
_ID = re.compile(ID_PATTERN)
_DOCSTRING = re.compile(r'"""\s*([A-Z][^"\n]{30,})')


class TimedCaller:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.times: dict[str, list[float]] = defaultdict(list)

    async def __call__(self, tool: str, **arguments: object) -> str:
        start = time.perf_counter()
        result = await self._client.call_tool(tool, arguments)
        self.times[tool].append(time.perf_counter() - start)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise BenchError(f"{tool} refused {arguments}: {text}")
        return text

    def all_times(self) -> list[float]:
        return [seconds for times in self.times.values() for seconds in times]


def client_of(sandbox: Sandbox) -> Client:
    env, cwd = sandbox.env, sandbox.repo
    return Client(StdioServerParameters(command=str(MEMEX), args=["serve"], env=env, cwd=cwd))


def run(sandbox: Sandbox, sources: list[str]) -> Iterator[Figure]:
    rng = random.Random(2)
    with seed_facts.open_project(sandbox) as project:  # half of these symbols have facts
        places = seed_facts.functions(project.view(), sources, 2 * seed_facts.FACTS)
    queries = queries_in(sandbox, sources)
    commits = sandbox.git("rev-list", "--max-count=100", "--min-parents=1", "HEAD").split()
    subjects = [
        (rng.choice(places), rng.choice(queries), rng.choice(commits)) for _ in range(_ROUNDS + 1)
    ]
    yield from anyio.run(_measure, sandbox, subjects, rng)


async def _measure(
    sandbox: Sandbox, subjects: list[tuple[Place, str, str]], rng: random.Random
) -> list[Figure]:
    start = time.perf_counter()
    async with client_of(sandbox) as client:
        connected, call = time.perf_counter() - start, TimedCaller(client)
        for subject in subjects:
            await _round(call, *subject, rng)
        megabytes = processes.megabytes(processes.child(os.getpid(), "serve") or 0)
    first = {tool: times.pop(0) for tool, times in call.times.items()}
    every = call.all_times()
    return [
        Figure("Starting `memex serve`, until it is connected", ms(connected)),
        Figure("The first call, made at once", ms(next(iter(first.values())))),
        against_p95(f"{len(every):,} tool calls after each tool's first", every, _TARGET),
        *(
            against_p95(f"… `{tool}`", times, _TARGET, more=f"; the first {ms(first[tool])}")
            for tool, times in call.times.items()
        ),
        Figure("The server's memory then, with its git processes", f"{megabytes:.0f} MB"),
    ]


def queries_in(sandbox: Sandbox, sources: list[str]) -> list[str]:
    """Take a sentence from each file's docstrings, as a query."""
    texts = ((sandbox.repo / path).read_text("utf-8", "replace") for path in sources)
    return [query for text in texts for query in _DOCSTRING.findall(text)[:1]]


def questions(place: Place, query: str, rng: random.Random) -> Iterator[tuple[str, Json]]:
    """Yield a call of each graph tool that only reads and needs no checkout."""

    def any_scope(parameter: str) -> Json:
        """The whole project, the symbol's folder or its file."""
        return rng.choice([{}, {parameter: posixpath.dirname(path)}, {parameter: path}])

    path, name = place
    yield "get_project_context", any_scope("scope")
    yield "get_context_briefing", any_scope("scope")
    yield "get_engineering_context", {"query": query}
    named = [{"symbol_name": name.rpartition(".")[2]}, {"symbol_name": name, "file": path}]
    yield "get_symbol_context", rng.choice(named)
    yield "get_recent_decisions", any_scope("module")
    yield "get_open_problems", any_scope("module")
    words = sorted(query.split(), key=len)[-3:]
    yield "search_context", {"query": rng.choice([query, " ".join(words), name])}
    yield "get_stale_context", {"threshold": rng.choice([0.3, 0.5, 0.7])}
    yield "predict_impact", {"file_path": path}


async def _round(
    call: TimedCaller, place: Place, query: str, commit: str, rng: random.Random
) -> None:
    path, name = place
    for tool, arguments in questions(place, query, rng):
        await call(tool, **arguments)
    await call("explain_change", commit_sha=commit)
    decided, found = seed_facts.decision(place, rng), seed_facts.problem(place, rng)
    decision = await call("record_decision", text=decided, module=path, symbol=name)
    problem = await call("record_problem", text=found, module=path)
    # A repeat is answered with the fact that it repeats, which is as good to end.
    await call("resolve_problem", problem_id=_ID.findall(problem)[0], resolution_text="Mended.")
    await call("invalidate_edge", edge_id=_ID.findall(decision)[0], reason="No longer so.")
