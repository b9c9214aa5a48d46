"""What the client does when it gets no reply: start a daemon, replace one, or tell the user.

Imports are late here so that hooks that only wait for a starting daemon stay cheap.
"""

import time

from memex_v1.daemon import client, process

START_FAILURE = "the daemon could not start"

_STUCK_SECONDS = 1.0  # of silence from a daemon that was due to answer
_KILL_SECONDS = 0.1
_DOCTOR = "Run `memex v1 doctor` if this happens again."


class _Unchecked(Exception):
    """The event did not get through. The message gives the cause and the fix."""


def recover(home: str, host: str, payload: bytes, started: float, reply: client.Reply) -> bytes:
    """What to print for a hook whose first attempt ended with `reply`."""
    try:
        return _deliver(home, host, payload, started, reply)
    except Exception as error:
        return _give_up(home, payload, started, error)


def _deliver(home: str, host: str, payload: bytes, started: float, reply: client.Reply) -> bytes:
    status, body = reply
    deadline, sent = started + client.DEADLINE, started
    while status in (client.UNREACHABLE, client.GAVE_WAY) and time.time() < deadline:
        process.ensure_started(home, deadline)
        time.sleep(2 * process.POLL_SECONDS)
        sent = time.time()
        status, body = client.send(home, host, payload, started)

    match status:
        case client.OK:
            return body
        case client.TOO_LARGE:
            limit = client.MAX_PAYLOAD >> 20
            raise _Unchecked(f"its payload is over the limit of {limit} MB. Others are unaffected.")
        case client.DIED:
            raise _Unchecked(f"the daemon died. The next hook starts a new one. {_DOCTOR}")
        case client.SILENT | client.UNREACHABLE | client.GAVE_WAY:
            if _remove_if_stuck(home, sent if status == client.SILENT else started):
                raise _Unchecked(f"the daemon did not answer and is being replaced. {_DOCTOR}")
            raise _Unchecked(f"the daemon was slow to start. {_DOCTOR}")
        case _:
            raise _Unchecked(body.decode(errors="replace"))


def _remove_if_stuck(home: str, silent_since: float) -> bool:
    """Spares a daemon that is still starting, or on a busy machine none would ever finish."""
    pid = process.pid(home)
    if time.time() - max(silent_since, process.due(home)) < _STUCK_SECONDS:
        return False
    if pid is not None:
        process.end(home, pid, grace=0, wait=_KILL_SECONDS)
    process.remove_stale_addresses(home)
    return True


def _give_up(home: str, payload: bytes, started: float, error: Exception) -> bytes:
    import json
    from pathlib import Path

    from memex_v1.daemon import failures, markers

    folder, session = Path(home), markers.session_of(payload)
    markers.mark_missed(folder, session, started)
    text = f"a hook went unchecked: {_explain(home, error)}"
    news = markers.mark_told(folder, session, text)
    failures.record(folder, text)
    if news is None:  # no way to say it just once, so say it only when the user is at the keyboard
        news = b'"SessionStart"' in payload or b'"UserPromptSubmit"' in payload
    return json.dumps({"systemMessage": f"memex: {text}"}).encode() if news else b""


def _explain(home: str, error: Exception) -> str:
    from pathlib import Path

    from memex_v1.daemon import failures

    try:  # whatever the symptom, such a folder is the cause
        process.check_writable(home)
    except OSError as problem:
        return (
            f"the state folder {home} cannot be written ({problem.strerror}). "
            "Mend that, or set MEMEX_HOME to another folder."
        )
    match error:
        case _Unchecked():
            return str(error)
        case process.StartFailed():
            texts = (failure.text for failure in reversed(failures.recent(Path(home))))
            cause = next((text for text in texts if text.startswith(START_FAILURE)), START_FAILURE)
            return f"{cause}. Reinstall memex, then run `memex v1 doctor`."
        case _:
            return f"the hook client failed with {failures.describe(error)}. {_DOCTOR}"
