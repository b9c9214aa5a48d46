"""Put a question to a program that speaks JSON-RPC in lines on its standard streams."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import IO

from memex_v1.util.json_types import Json
from memex_v1.util.threads import run_detached

TIMEOUT = 10  # seconds


def ask(command: Sequence[str], messages: Sequence[Json], cwd: Path | None = None) -> object:
    """Send the messages, and return the last one's result, or None if none comes in time."""
    try:
        server = Popen(command, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        return None
    assert server.stdin and server.stdout
    result = run_detached(partial(_await_result, server.stdout, messages[-1]["id"]))
    try:
        server.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
        server.stdin.flush()  # and not closed, which a server takes as the order to quit
        return result.result(TIMEOUT)
    except OSError:  # which includes a timeout
        return None
    finally:
        with suppress(OSError):
            server.stdin.close()
        _end(server)


def _await_result(lines: IO[bytes], id: object) -> object:
    with lines:
        for line in lines:
            with suppress(ValueError, AttributeError):
                if (reply := json.loads(line)).get("id") == id:
                    return reply.get("result")
    return None


def _end(server: Popen[bytes]) -> None:
    """Wait, then terminate, then kill: a launcher script cannot pass a kill on to its child."""
    for insist in (server.terminate, server.kill):
        with suppress(TimeoutExpired):
            server.wait(1)
            return
        insist()
    server.wait()
