"""What the client does when it gets no reply: start a daemon, replace one, or give up."""

import time

from memex_v1.daemon import client, process
from memex_v1.util.errors import MemexError

_RETRY_SECONDS = 0.05
_STUCK_SECONDS = 1.0  # of silence from a daemon that was due to answer
_KILL_SECONDS = 0.1
_DOCTOR = "Run `memex v1 doctor` if this happens again."


def recover(
    home: str, host: str, payload: bytes, started: float, sent: float, reply: client.Reply
) -> bytes:
    """What to print for a hook whose first request, made at `sent`, ended with `reply`."""
    try:
        return _deliver(home, host, payload, started, sent, reply)
    except Exception as error:
        # Imported late, so that hooks that only wait for a starting daemon stay cheap.
        from pathlib import Path

        from memex_v1.daemon.fail_open import report_unchecked

        return report_unchecked(Path(home), payload, started, error)


def _deliver(
    home: str, host: str, payload: bytes, started: float, sent: float, reply: client.Reply
) -> bytes:
    status, body = reply
    deadline, last_sent = started + client.GUARD_TIMEOUT, sent
    while status in (client.UNREACHABLE, client.GAVE_WAY) and time.time() < deadline:
        process.ensure_started(home, deadline)
        time.sleep(_RETRY_SECONDS)
        last_sent = time.time()
        status, body = client.send(home, host, payload, started)

    match status:
        case client.OK:
            return body
        case client.TOO_LARGE:
            limit = client.MAX_PAYLOAD >> 20
            raise MemexError(f"its payload is over the limit of {limit} MB. Others are unaffected.")
        case client.DIED:
            raise MemexError(f"the daemon died. The next hook starts a new one. {_DOCTOR}")
        case client.SILENT | client.UNREACHABLE | client.GAVE_WAY:
            if _remove_if_stuck(home, last_sent if status == client.SILENT else sent):
                raise MemexError(f"the daemon did not answer and is being replaced. {_DOCTOR}")
            raise MemexError(f"the daemon was slow to start. {_DOCTOR}")
        case _:
            raise MemexError(body.decode(errors="replace"))


def _remove_if_stuck(home: str, silent_since: float) -> bool:
    """Spares a daemon that is still starting, or on a busy machine none would ever finish."""
    pid = process.pid(home)
    if time.time() - max(silent_since, process.due(home)) < _STUCK_SECONDS:
        return False
    if pid is not None:
        process.end(home, pid, grace=0, wait=_KILL_SECONDS)
    process.remove_stale_addresses(home)
    return True
