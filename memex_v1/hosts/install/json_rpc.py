"""Put a question to a program that speaks JSON-RPC in lines on its standard streams."""

import json
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from memex_v1.hosts.install.entry import Json

REPLY_TIMEOUT = 10  # seconds


def ask(command: Sequence[str], messages: Sequence[Json], cwd: Path | None = None) -> object:
    """The result of the last message, or None if the program gives none in time."""
    try:
        server = subprocess.Popen(
            command,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError:
        return None
    assert server.stdin and server.stdout
    results: SimpleQueue[object] = SimpleQueue()
    wanted = messages[-1]["id"]
    threading.Thread(target=_listen, args=(server.stdout, wanted, results), daemon=True).start()
    try:
        server.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
        server.stdin.flush()  # and not closed, which a server takes as the order to quit
        return results.get(timeout=REPLY_TIMEOUT)
    except (OSError, Empty):
        return None
    finally:
        with suppress(OSError):
            server.stdin.close()
        _end(server)


def _listen(lines: IO[bytes], wanted: object, results: SimpleQueue[object]) -> None:
    with lines:
        for line in lines:
            with suppress(ValueError, AttributeError):
                if (reply := json.loads(line)).get("id") == wanted:
                    results.put(reply.get("result"))
    results.put(None)


def _end(server: subprocess.Popen[bytes]) -> None:
    """Ask before killing: a launcher script can pass on a request to end, and not a kill."""
    for insist in (server.terminate, server.kill):
        with suppress(subprocess.TimeoutExpired):
            server.wait(1)
            return
        insist()
    server.wait()
