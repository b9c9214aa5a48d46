"""Keep personal settings files out of git, through the git folder's `info/exclude`."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path

from memex_v1.hosts.install import files
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import FileChange
from memex_v1.repo.location import Location

_COMMENT = b"# Personal hook settings, added by memex"


def changes(hidden: Mapping[str, bool], location: Location, home: Path) -> Iterator[FileChange]:
    """Plan to hide the names that map to True, and to stop hiding those that map to False."""
    path = location.common_dir / "info" / "exclude"
    before = files.read(path)
    after, done = before or b"", defaultdict[str, list[str]](list)
    for name, hide in hidden.items():
        edited = with_pattern(after, name) if hide else without_pattern(after, name)
        if edited != after:
            done["keeps {} out of git" if hide else "no longer hides {}"].append(name)
        after = edited
    if done:
        was_missing = before is None or InstallBackup(home, path).made
        original = None if was_missing else reduce(without_pattern, hidden, after)
        purpose = "; ".join(verb.format(", ".join(names)) for verb, names in done.items())
        yield FileChange(path, before, after or original, original, purpose)


def with_pattern(content: bytes, name: str) -> bytes:
    pattern = f"/{name}".encode()
    if pattern in content.splitlines():
        return content
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    # Above a last line that has no line end, which thus needs none added.
    at = content.rfind(b"\n") + 1 or len(content) - len(content.removeprefix(codecs.BOM_UTF8))
    return content[:at] + _COMMENT + newline + pattern + newline + content[at:]


def without_pattern(content: bytes, name: str) -> bytes:
    """Remove the lines that `with_pattern` added. The same pattern from another hand stays."""
    return re.sub(rb"%s\r?\n/%s(\r?\n|\Z)" % (_COMMENT, re.escape(name.encode())), b"", content)


def name_in_git(worktree: Location, name: str) -> str:
    """Give the name that git sees, which is another if a folder on the way is a link."""
    real = files.real((worktree.root / name).parent) / Path(name).name
    is_inside = real.is_relative_to(worktree.root)
    return real.relative_to(worktree.root).as_posix() if is_inside else name


def tracks(worktree: Location, name: str) -> bool:
    """Whether git tracks the file, or the one that it links to."""
    names, real = [name], files.real(worktree.root / name)
    if real.is_relative_to(worktree.root):
        names.append(str(real.relative_to(worktree.root)))
    return is_tracked(worktree, *names)


def is_tracked(location: Location, *names: str) -> bool:
    from memex_v1.repo.git import Git, GitError  # slow to import, and --help comes through here

    try:
        return bool(Git(location).run("ls-files", "-z", "--", *names))
    except GitError:
        return False
