"""For an event that did not get through: a marker, a line in the log, and a word to the user."""

import json
from pathlib import Path

from memex_v1.daemon import failures, markers, process
from memex_v1.util.errors import MemexError

START_FAILURE = "the daemon could not start"


def report_unchecked(home: Path, payload: bytes, moment: float, error: Exception) -> bytes:
    """What the hook should print, which is nothing if the session has been told already."""
    session = markers.session_of(payload)
    markers.mark_missed(home, session, moment)
    text = f"a hook went unchecked: {_explain(home, error)}"
    failures.record(home, text)
    news = markers.mark_told(home, session, text)
    if news is None:  # no way to say it just once, so say it only when the user is at the keyboard
        news = b'"SessionStart"' in payload or b'"UserPromptSubmit"' in payload
    return json.dumps({"systemMessage": f"memex: {text}"}).encode() if news else b""


def _explain(home: Path, error: Exception) -> str:
    try:  # whatever the symptom, such a folder is the cause
        process.check_writable(str(home))
    except OSError as problem:
        return (
            f"the state folder {home} cannot be written ({problem.strerror}). "
            "Mend that, or set MEMEX_HOME to another folder."
        )
    match error:
        case MemexError():
            return str(error)
        case process.StartFailed():
            texts = (failure.text for failure in reversed(failures.recent(home)))
            cause = next((text for text in texts if text.startswith(START_FAILURE)), START_FAILURE)
            return f"{cause}. Reinstall memex, then run `memex v1 doctor`."
        case _:
            return f"the hook client failed with {failures.describe(error)}. Run `memex v1 doctor`."
