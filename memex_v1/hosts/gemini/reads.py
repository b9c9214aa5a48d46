"""Find the lines of files that Gemini CLI shows its model: in a result, with a prompt, or unasked.

A hook gets a result before the client cuts it to size, so the same cuts are made here.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import Excerpt, OutputLine
from memex_v1.hosts.common.files import in_and_above
from memex_v1.hosts.common.parsing import as_list
from memex_v1.hosts.common.payload import Payload, ToolCall
from memex_v1.hosts.gemini.paths import path_of
from memex_v1.hosts.gemini.settings import FOLDER, NAME, lookup

RESULT_BYTES = 65_000  # the start of a result that is kept, less the client's note on the rest
_HEAD, _TAIL = 8_000, 32_000  # the characters that are kept of a command's long output

_PARTIAL = re.compile(
    r"\nIMPORTANT: The file content has been truncated\.\nStatus: Showing lines ([0-9]{1,9})-"
    r".*\n.*\n\n--- FILE CONTENT \(truncated\) ---\n"
)
_DISCOVERED = "\n\n--- Newly Discovered Project Context ---\n"
_INSTRUCTIONS = re.compile(r"^--- Context from: (.+) ---$", re.MULTILINE)
_HIT = re.compile(r"L([0-9]{1,9})[:-] ?(.*)", re.DOTALL)
_STATUS = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*){1,4}\Z")
_ATTACHED = "\n--- Content from referenced files ---"
_ATTACHMENT = re.compile(r"\nContent from @(.+):\n")
_FIRST_PART = re.compile(r"\[WARNING: This file was truncated\..*\n\n")
_HOOK_CONTEXT = re.compile(r"<hook_context>[^<]*</hook_context>\s*")


def shown_by(call: ToolCall, cwd: Path) -> list[Excerpt]:
    """Find what a result shows. The lines that an edit's result quotes do not count."""
    output = start_of(call.output)
    text, _, discovered = output.partition(_DISCOVERED)
    shown = [Excerpt([cwd / name], whole=True) for name in _INSTRUCTIONS.findall(discovered)]
    if call.tool_name == "read_file":
        partial = _PARTIAL.match(text)
        first, text = (int(partial[1]), text[partial.end() :]) if partial else (1, text)
        is_whole = not partial and output == call.output
        shown.append(_excerpt(path_of(call.given("file_path"), cwd), text, first, is_whole))
    elif call.tool_name == "grep_search":
        shown += _hits(text, cwd / call.given("dir_path"))
    return shown


def printed_by(call: ToolCall) -> list[str]:
    """Split a command's output into the parts that reach the model."""
    parts = [call.output]
    if len(call.output) > _HEAD + _TAIL:
        head, tail = call.output[:_HEAD], call.output[-_TAIL:]
        parts = [head.rpartition("\n")[0], tail.partition("\n")[2]]
    parts[0] = parts[0].removeprefix("Output: ")
    parts[-1] = _STATUS.sub("", parts[-1])
    return parts


def typed(prompt: str) -> str:
    """Strip a prompt down to the person's own words."""
    return _HOOK_CONTEXT.sub("", prompt.partition(_ATTACHED)[0])


def attached(prompt: str, cwd: Path) -> Iterator[Excerpt]:
    files = prompt.partition(_ATTACHED)[2].removesuffix("\n--- End of content ---")
    _, *parts = _ATTACHMENT.split(files)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        warning = _FIRST_PART.match(text)
        yield _excerpt(cwd / name, text[warning.end() if warning else 0 :], 1, not warning)


def instruction_files(payload: Payload) -> list[Path]:
    cwd = Path(payload.cwd)
    # The daemon has no GEMINI_CLI_HOME, but transcripts are kept below it.
    files = [folder / NAME for folder in (cwd / FOLDER, *payload.transcript.parents[3:4])]
    _, more = next(lookup(files, "context", "fileName"), (None, []))
    names = [more] if isinstance(more, str) else map(str, as_list(more))
    return in_and_above(cwd, "GEMINI.md", *names)


def start_of(output: str) -> str:
    """Cut a result to the whole lines that reach the model."""
    data = output.encode(errors="replace")
    if len(data) <= RESULT_BYTES:
        return output
    return data[:RESULT_BYTES].rpartition(b"\n")[0].decode()


def _excerpt(path: Path, text: str, first: int, is_whole: bool) -> Excerpt:
    if is_whole and path.suffix == ".ipynb":  # which the guard knows by its cells, not as JSON
        return Excerpt([path], whole=True)
    lines = [OutputLine(line, number) for number, line in enumerate(text.split("\n"), first)]
    return Excerpt([path], lines, whole=is_whole)


def _hits(output: str, folder: Path) -> Iterator[Excerpt]:
    for section in output.split("\n---\nFile: ")[1:]:
        name, *rest = section.split("\n")
        hits = filter(None, map(_HIT.fullmatch, rest))
        yield Excerpt([folder / name], [OutputLine(hit[2], int(hit[1])) for hit in hits])
