"""A Draft in memory, for testing edits without the guard."""

from pathlib import Path


class MemoryDraft:
    """Covers the files below `root`. `texts` and `calls` name them relative to it."""

    def __init__(self, root, texts=()):
        self.root = Path(root)
        self.texts = dict(texts)
        self.calls = []

    def read(self, path):
        return self.texts.get(self._name(path))

    def files(self, folder):
        paths = (self.root / name for name in sorted(self.texts))
        return [path for path in paths if folder in path.parents]

    def edit(self, path, text, by_number=False):
        self._record("edit", path)
        self._store(path, text)

    def overwrite(self, path, text):
        self._record("delete" if text is None else "overwrite", path)
        self._store(path, text)

    def discard(self, path):
        self._record("discard", path)
        for file in [path, *self.files(path)]:
            self._store(file, None)

    def copy(self, source, target):
        self._record("copy", source, target)
        self._store(target, self.read(source))

    def move(self, source, target):
        self._record("move", source, target)
        self._store(target, self.read(source))
        self._store(source, None)

    def _name(self, path):
        return path.relative_to(self.root).as_posix() if self.root in path.parents else None

    def _record(self, verb, *paths):
        if names := [name for path in paths if (name := self._name(path))]:
            self.calls.append(" ".join([verb, *names]))

    def _store(self, path, text):
        name = self._name(path)
        if text is None:
            self.texts.pop(name, None)
        elif name:
            self.texts[name] = text


def write_files(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def read_files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in paths}
