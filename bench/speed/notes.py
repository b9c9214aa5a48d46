"""Time storing and searching notes through a real MCP client, with few of them and with very many.

The notes are passages of the repository's own documentation, so they name its real code.
"""

import json
import os
import random
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio
from mcp.types import Tool

from bench.speed import processes, seed_facts
from bench.speed.figures import Figure, against_p95, spread, timed
from bench.speed.sandbox import MEMEX, Sandbox, scratch
from bench.speed.tool_calls import TimedCaller, client_of
from bench.tools import BenchError
from bench.tools import run as run_command
from memex_v1.knowledge.answers.packet import size_of, tokens
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.notes import writing
from memex_v1.knowledge.notes.drafts import NoteDraft
from memex_v1.knowledge.text.sentences import sentences
from memex_v1.util.errors import MemexError

_TARGETS = {1_500: 0.025, 50_000: 0.1}  # seconds, by the number of notes
_ROUNDS, _WARM_UP = 300, 5
_PAUSE = 0.05  # seconds
_AREAS = "orm forms admin templates http auth testing deployment".split()  # noqa: SIM905


def run(repo: Path, vectors: bool = False) -> Iterator[Figure]:
    # A server embeds a long note after it has answered, which its next call may wait for.
    pauses = (0, _PAUSE) if vectors else (0,)
    with scratch() as sandbox:
        passages = passages_in(sandbox, sandbox.clone(repo))
        sandbox.index()
        stored, fresh = 0, iter(reversed(passages))
        for count, target in _TARGETS.items():
            fill(sandbox, passages[stored:count])
            stored = count
            if vectors:
                command = MEMEX, "vectors", "use"
                took = timed(partial(run_command, *command, cwd=sandbox.repo, env=sandbox.env))
                yield Figure(f"`memex vectors use`, up to {count:,} notes", f"{took:.0f} s")
            for pause in pauses:
                yield from anyio.run(measure, sandbox, passages[:count], fresh, target, pause)


def passages_in(sandbox: Sandbox, paths: Sequence[str]) -> list[str]:
    """Cut the docs into shuffled passages of one to four consecutive sentences."""
    rng, found = random.Random(0), dict[str, None]()
    for path in (p for p in paths if p.startswith("docs/") and p.endswith((".txt", ".rst", ".md"))):
        text = (sandbox.repo / path).read_text("utf-8", "replace").replace("``", "`")
        prose = (p for p in text.split("\n\n") if re.match(r" *(?:[*-] )?[A-Z`].*\w \w+ \w", p))
        said = [s for paragraph in prose for s in sentences(paragraph) if 30 < len(s) < 400]
        for start in range(len(said)):
            found |= {" ".join(said[start : start + n]): None for n in rng.sample(range(1, 5), 2)}
    if len(found) < max(_TARGETS) + 1_000:
        raise BenchError(f"The repository's docs/ give only {len(found):,} passages.")
    return rng.sample(list(found), len(found))


def fill(sandbox: Sandbox, passages: Sequence[str]) -> None:
    """Store notes as `memory_store` would, but in one transaction and with no check for repeats."""
    rng, events = random.Random(0), []
    with seed_facts.open_project(sandbox) as project:
        recorder = FactRecorder(project.view(), "an agent", FactOrigin.AGENT)
        for text in passages:
            draft = NoteDraft(text, area=rng.choice(_AREAS), importance=rng.randint(1, 5))
            with suppress(MemexError):
                events.append(fact_events.statement(writing.drafted(recorder, draft)))
        project.store.append(project.id, events)


async def measure(
    sandbox: Sandbox, stored: Sequence[str], fresh: Iterator[str], target: float, pause: float
) -> list[Figure]:
    rng, syncs = random.Random(1), []
    async with client_of(sandbox) as client:
        call, listed = TimedCaller(client), (await client.list_tools()).tools
        await call("memory_stats")
        await anyio.sleep(5)  # an agent reads its prompt while the server loads a model
        for number in range(_WARM_UP + _ROUNDS):
            words = rng.choice(stored).split()
            query = words[:12] if number % 2 else sorted(words, key=len)[-3:]
            area = {} if number % 5 else {"area": rng.choice(_AREAS)}
            await call("memory_search", query=" ".join(query), **area)
            await call("memory_store", content=next(fresh))
            syncs.append(_sync(sandbox.state / "probe"))
            await anyio.sleep(pause)
        megabytes = processes.megabytes(processes.child(os.getpid(), "serve") or 0)
    figures = []
    for tool, floor in (("memory_store", spread(syncs)), ("memory_search", "")):
        title = f"`{tool}`, {len(stored):,} notes"
        if pause:
            title += f", {pause} s after a write"
        figures.append(against_p95(title, call.times[tool][_WARM_UP:], target, floor))
    figures.append(Figure("The server's memory then", f"{megabytes:.0f} MB"))
    if len(stored) == min(_TARGETS) and not pause:
        figures += _schemas(listed)
    return figures


def _schemas(tools: Sequence[Tool]) -> Iterator[Figure]:
    for name in ("memory", "graph"):
        own = [tool for tool in tools if tool.name.startswith("memory_") == (name == "memory")]
        sent = [t.model_dump(include={"name", "description", "input_schema"}) for t in own]
        size = size_of(json.dumps(sent, separators=(",", ":")))
        cost = f"{size:,} bytes, about {tokens(size):,} tokens"
        yield Figure(f"The schemas of the {len(own)} {name} tools", cost)


def _sync(file: Path) -> float:
    """Time an fsync: the floor of a write, which is on the disk before it is acknowledged."""
    with file.open("ab") as stream:
        start = time.perf_counter()
        stream.write(bytes(4_096))
        stream.flush()
        os.fsync(stream.fileno())
        return time.perf_counter() - start
