"""Serve the memory tool over stdio: a command on each line in, and its result on a line out."""

import json
import sys
from collections.abc import Iterator
from typing import BinaryIO

import anyio

from memex_v1.serve.memory_tool.backend import MemoryToolBackend
from memex_v1.serve.memory_tool.commands import MAX_REQUEST


def serve(backend: MemoryToolBackend) -> None:
    for request in _requests(sys.stdin.buffer):
        print(json.dumps(anyio.run(backend.answer, request)), flush=True)


def _requests(stream: BinaryIO) -> Iterator[bytes]:
    """Yield each line that is not blank. Of a long one, keep only enough to refuse it."""
    while request := stream.readline(MAX_REQUEST + 1):
        rest = request
        while len(rest) > MAX_REQUEST and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_REQUEST + 1)
        if request.strip():
            yield request
