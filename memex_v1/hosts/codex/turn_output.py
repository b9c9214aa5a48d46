"""The text that one turn's calls gave Codex's model.

A hook reports all that a command wrote, but the model gets only what its own script prints of
that, under one cap for the whole script, and often inside a JSON string.
"""

import json
import re

_OUTPUT_FIELD = re.compile(r'"output": ?"((?>(?:[^"\\\n]|\\.)*))"?')
_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-f]{4})')
_SCRIPT_RUNS = re.compile(r"^Script running with cell ID", re.MULTILINE)
_COMMAND_RUNS = re.compile(r'^Process running with session ID|"session_id": ?[0-9]', re.MULTILINE)


class TurnOutput:
    def __init__(self, outputs: list[str]) -> None:
        self._text, self._at = "\n".join(outputs), 0

    @property
    def has_running_script(self) -> bool:
        return bool(_SCRIPT_RUNS.search(self._text))

    @property
    def has_running_command(self) -> bool:
        return bool(_COMMAND_RUNS.search(self._text))

    @property
    def plain(self) -> str:
        """The text with each command's output lifted from its JSON, which a cut may have broken."""
        return _OUTPUT_FIELD.sub(lambda field: f"\n{_unescaped(field[1])}\n", self._text)

    def has(self, line: str) -> bool:
        """Whether a line reached the model. The search goes on from the last line found."""
        if not line.isascii() and "\ufffd" in self._text:  # a file in another encoding
            line = max(re.split(r"[^\x00-\x7f]", line), key=len)
        for form in dict.fromkeys([line, once := _escaped(line), _escaped(once)]):
            for start in (self._at, 0):
                if (at := self._text.find(form, start)) >= 0:
                    self._at = at
                    return True
        return False


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
