"""A request on each line of standard input, and its result on a line of standard output."""

import json
import sys
from collections.abc import Iterator
from typing import BinaryIO

import anyio

from memex_v1.serve.memory_tool.backend import MemoryToolBackend
from memex_v1.serve.memory_tool.commands import MAX_REQUEST


def serve(backend: MemoryToolBackend) -> None:
    for request in _requests(sys.stdin.buffer):
        print(json.dumps(anyio.run(backend.answer, request)._asdict()), flush=True)


def _requests(stream: BinaryIO) -> Iterator[bytes]:
    """Of a line that is too long, only enough is kept to refuse it."""
    while request := stream.readline(MAX_REQUEST + 1):
        rest = request
        while len(rest) > MAX_REQUEST and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_REQUEST + 1)
        if request.strip():
            yield request
