"""The scratch area's commands, on a mapping from path to text.

A folder is there while a file is in it. A command that fails may have changed the mapping, so its
caller keeps the mapping only if the command returns.
"""

from typing import assert_never

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.answers.packet import size_of
from memex_v1.serve.memory_tool import display, paths
from memex_v1.serve.memory_tool.commands import (
    CreateCommand,
    DeleteCommand,
    InsertCommand,
    RenameCommand,
    ReplaceCommand,
    ViewCommand,
    WriteCommand,
)
from memex_v1.serve.memory_tool.paths import AREA, SCRATCH, scratch_name
from memex_v1.util.errors import MemexError

FILE_BYTES, AREA_BYTES, FILES = 100_000, 2_000_000, 1_000

_CONTEXT_LINES = 2  # on each side of an edit
_MASKED = "What looked like a secret was stored as [hidden]."


class ScratchArea:
    def __init__(self, files: dict[str, str]) -> None:
        self.files = files
        self._has_masked = False

    @property
    def sizes(self) -> dict[str, int]:
        return {name: size_of(text) for name, text in self.files.items()}

    def view(self, command: ViewCommand) -> str:
        name, span = scratch_name(command.path), command.view_range
        if self._is_folder(name):
            return display.folder(_path(name), display.below(_prefix(name), self.sizes), span)
        return display.file(_path(name), self._text(name), span)

    def write(self, command: WriteCommand) -> str:
        match command:
            case CreateCommand():
                result = self._create(scratch_name(command.path), command.file_text)
            case ReplaceCommand(old_str=old, new_str=new):
                result = self._replace(scratch_name(command.path), old, new or "")
            case InsertCommand(insert_line=after, insert_text=text):
                result = self._insert(scratch_name(command.path), after, text)
            case DeleteCommand():
                self._remove(name := scratch_name(command.path))
                result = f"Successfully deleted {_path(name)}"
            case RenameCommand():
                result = self._rename(*map(scratch_name, (command.old_path, command.new_path)))
            case _:
                assert_never(command)
        return f"{result}\n{_MASKED}" if self._has_masked else result

    def _create(self, name: str, text: str) -> str:
        self._require_free(name, "Edit it, delete it first, or choose another path.")
        if len(self.files) >= FILES:
            raise MemexError(f"{SCRATCH} is full, with {FILES:,} files. Delete or merge some.")
        self._save(name, text)
        return f"File created successfully at: {_path(name)}"

    def _replace(self, name: str, old: str, new: str) -> str:
        text = self._text(name)
        if old not in text and "\r\n" in text:  # a model seldom writes the carriage returns back
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if (at := text.find(old)) < 0:
            raise MemexError(
                f"No replacement was performed: old_str did not appear verbatim in {_path(name)}. "
                "View the file, and give its text without the line numbers."
            )
        if text.find(old, at + 1) >= 0:
            raise MemexError(
                "No replacement was performed. Multiple occurrences of old_str in lines: "
                f"{quoting.listed(_lines_with(text, old), 20)}. Give enough text to be unique."
            )
        self._save(name, text[:at] + new + text[at + len(old) :])
        row, lines = text.count("\n", 0, at), display.lines_of(self.files[name])
        rows = range(max(row - _CONTEXT_LINES, 0), min(row + _CONTEXT_LINES + 1, len(lines)))
        snippet = (display.numbered(row + 1, _cut(lines[row])) for row in rows)
        return "\n".join(["The memory file has been edited.", *snippet])

    def _insert(self, name: str, after: int, text: str) -> str:
        lines = display.lines_of(self._text(name))
        if not 0 <= after <= len(lines):
            raise MemexError(
                f"Invalid `insert_line` parameter: {after}. It should be within the range of lines "
                f"of the file: [0, {len(lines)}]."
            )
        lines.insert(after, text.removesuffix("\n"))
        self._save(name, "\n".join(lines) + "\n")
        return f"The file {_path(name)} has been edited."

    def _rename(self, old: str, new: str) -> str:
        if new.startswith(_prefix(old)) and self._is_folder(old):
            raise MemexError(f"{_path(old)} cannot be moved into itself. Choose another path.")
        self._require_free(new, "Give the whole new path, or delete what is there first.")
        for name, text in self._remove(old).items():
            self.files[scratch_name(f"{SCRATCH}/{new}{name.removeprefix(old)}")] = text
        return f"Successfully renamed {_path(old)} to {_path(new)}"

    def _save(self, name: str, text: str) -> None:
        """Store a file. All of it is masked, because an edit can complete an earlier secret."""
        kept = secrets.redact(text)
        self._has_masked = kept != text
        size, before = size_of(kept), size_of(self.files.get(name, ""))
        self.files[name] = kept
        if size > max(FILE_BYTES, before):
            raise MemexError(
                f"{_path(name)} would have {size:,} bytes, and a file may have {FILE_BYTES:,}. "
                "Shorten it, or divide it."
            )
        if size > before and (total := sum(self.sizes.values())) > AREA_BYTES:
            raise MemexError(
                f"{SCRATCH} would have {total:,} bytes, and may have {AREA_BYTES:,}. "
                "Delete what is no longer needed."
            )

    def _remove(self, name: str) -> dict[str, str]:
        """Remove a file, or all files in a folder, and return them."""
        names = [each for each in self.files if each == name or each.startswith(_prefix(name))]
        if name and not names:
            raise _missing(name)
        return {each: self.files.pop(each) for each in names}

    def _text(self, name: str) -> str:
        if name in self.files:
            return self.files[name]
        if self._is_folder(name):
            raise MemexError(f"{_path(name)} is a directory. Name a file in it.")
        raise _missing(name)

    def _require_free(self, name: str, advice: str) -> None:
        if name in self.files or self._is_folder(name):
            raise MemexError(f"{_path(name)} already exists. {advice}")
        if file := next((each for each in self.files if name.startswith(_prefix(each))), None):
            raise MemexError(f"{_path(file)} is a file, and not a directory. Choose another path.")

    def _is_folder(self, name: str) -> bool:
        return not name or any(each.startswith(_prefix(name)) for each in self.files)


def _path(name: str) -> str:
    return paths.full_path(AREA, name)


def _prefix(name: str) -> str:
    return name and f"{name}/"


def _missing(name: str) -> MemexError:
    return paths.missing(_path(name), f"View {SCRATCH} for what is there.")


def _lines_with(text: str, part: str) -> list[str]:
    """Return the numbers of the lines in which `part` starts."""
    numbers, number, start = [], 1, 0
    while (at := text.find(part, start)) >= 0:
        number += text.count("\n", start, at)
        numbers.append(str(number))
        start, number = text.find("\n", at) + 1 or len(text), number + 1
    return numbers


def _cut(line: str) -> str:
    return line if len(line) <= 500 else f"{line[:500]}…"
