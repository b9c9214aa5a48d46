"""The shell's file operations, played on a draft."""

from collections.abc import Callable
from pathlib import Path

from memex_v1.guard.edits import Draft
from memex_v1.hosts.shell.limits import MAX_SED_STEPS, MAX_TEXT, Unpredictable, WorkLimit
from memex_v1.hosts.shell.printing import LazyText
from memex_v1.hosts.shell.sed import Sed


class DraftDisk:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        # What the script wrote to files that the draft drops, such as /tmp/new.py, or None for a
        # file whose content is unknown. Either can be moved into the worktree later.
        self._outside: dict[Path, str | None] = {}
        self._sed_steps = WorkLimit(MAX_SED_STEPS)

    def read(self, path: Path) -> str:
        text = self._outside[path] if path in self._outside else self.draft.read(path)
        if text is None:
            raise Unpredictable
        return text

    def write(self, path: Path, content: LazyText | None, append: bool) -> None:
        """Write or append to a file. Content that is None is unknown."""

        def read(source: Path) -> str:
            # The shell empties the file before the command reads it.
            return "" if source == path and not append else self.read(source)

        try:
            text = content(read) if content else None
        except Unpredictable:
            text = None
        if text is not None:
            text = text.replace("\r\n", "\n")
        if not append:
            self._replace(path, text)
        elif text is None or self._outside.get(path, "") is None:
            self._outside[path] = None
        elif path not in self._outside and self.draft.read(path) is None:
            self._replace(path, text)
        elif text:
            self._change(path, lambda old: old + text)

    def run_sed(self, path: Path, sed: Sed) -> None:
        def change(old: str) -> str:
            return sed.run(old, self._sed_steps).replace("\r\n", "\n")

        self._change(path, change, sed.counts_lines)

    def remove(self, path: Path, recursive: bool) -> None:
        self._outside.pop(path, None)
        for file in (self.draft.files(path) if recursive else []) or [path]:
            if self.draft.read(file) is not None:
                self.draft.overwrite(file, None)

    def transfer(self, source: Path, target: Path, *, move: bool, exists: bool = False) -> None:
        """Copy or move a file or folder. `exists` vouches for a file that the draft may lack."""
        files = self.draft.files(source) or [source]
        for file, copy in [(file, target / file.relative_to(source)) for file in files]:
            if file in self._outside:
                self._replace(copy, self._outside[file])
                if move:
                    self.remove(file, recursive=False)
            elif (text := self.draft.read(file)) is not None:
                (self.draft.move if move else self.draft.copy)(file, copy)
                self._remember(copy, text)
            elif exists:
                self._replace(copy, None)

    def _replace(self, path: Path, text: str | None) -> None:
        if text is not None:
            self.draft.overwrite(path, text.removeprefix("\ufeff"))
        elif self.draft.read(path) is not None:
            self.draft.overwrite(path, "")  # Whatever comes instead, the old content is gone.
        self._remember(path, text)

    def _change(self, path: Path, change: Callable[[str], str], by_number: bool = False) -> None:
        try:
            old = self.read(path)
            new = change(old)
            WorkLimit(MAX_TEXT).spend(len(new))
        except Unpredictable:
            if path in self._outside or self.draft.read(path) is not None:
                self._outside[path] = None
            return
        if new != old:
            self.draft.edit(path, new, by_number)
            self._remember(path, new)

    def _remember(self, path: Path, text: str | None) -> None:
        if text is None or self.draft.read(path) is None:
            self._outside[path] = text
        else:
            self._outside.pop(path, None)
