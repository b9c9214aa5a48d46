"""Judge the files under a clean filter, such as Git LFS, without running the filter.

With its filter off, git would read all of such a file whenever its times moved, and find it unlike
its blob. So these files are hidden from `git status`, and judged here by their index entries.
"""

import hashlib
import os
import re
import shutil
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memex_v1.repo.disk import Stamp, WorktreeDisk, is_settled, stamp_of
from memex_v1.repo.location import Location
from memex_v1.util.cache import Cache

CLEAN, MODIFIED, UNSURE = ".", "M", "~"  # all verdicts but the last are git's letters
Verdicts = dict[str, tuple[str, str]]  # by path: the verdict and the staged blob
_Run = Callable[..., list[str]]

_QUICK_BYTES, _THOROUGH_BYTES = 10_000_000, 220_000_000  # that one call may read
_OPENING_BYTES = 20_000  # what it counts as to open a file or a blob
_SMALL_BYTES = 2_000_000  # no digest of a larger file is remembered
_MOST_REMEMBERED = 10_000
_MOST_NAMED = 50  # git compares each path with each pathspec, so more are hidden by their filter
_SECOND, _WORD = 10**9, 2**32  # the index keeps 32 bits of a size or an inode
_PASSED_OVER = 0x4000_B000  # an entry's flags for skip-worktree, assume-unchanged and a conflict
_INTENT_TO_ADD = 0x2000_0000
_FLAGS = os.O_RDONLY | sum(getattr(os, f"O_{x}", 0) for x in ("NONBLOCK", "NOFOLLOW", "BINARY"))
_POINTER = re.compile(rb"version https://\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n")
_ENTRY = re.compile(
    r"(1[02]0\d+) (\w+) \d\t([^\0]+)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n"
    r"  dev: \d+\tino: (\d+)\n  uid: (\d+)\tgid: (\d+)\n  size: (\d+)\tflags: (\w+)\n"
)


class Entry(NamedTuple):
    """A filtered file, as the index has it."""

    path: str
    filter: str
    mode: int
    blob: str
    ctime: int
    mtime: int
    identity: tuple[int, ...]  # inode, user and group
    size: int  # 0 if git has not looked, or has wiped it to make itself look again
    flags: int


class Survey(NamedTuple):
    verdicts: Verdicts  # of the hidden files
    excludes: list[str]  # the pathspecs that hide them
    hides_untracked: bool


@dataclass
class _Memory:
    """What has been learnt of one path with one blob."""

    clean: tuple[Stamp, str] | None = None  # the stamp and digest when it was last known clean
    judged: tuple[Stamp, str] | None = None  # the latest verdict that took reading it


@dataclass
class _Pass:
    """The terms of one survey."""

    config: Mapping[str, str]
    written: int  # when the index was
    thorough: bool  # whether LFS files are hashed
    room: int  # bytes that may still be read

    def is_on(self, setting: str) -> bool:
        return self.config.get(setting, "true").lower() not in ("false", "no", "off", "0", "")

    def spend(self, size: int) -> bool:
        if size + _OPENING_BYTES > self.room:
            return False
        self.room -= size + _OPENING_BYTES
        return True


class FilterConfig:
    """Git's `filter` and `core` settings, asked for again only when a config file has changed."""

    def __init__(self, location: Location, run: _Run) -> None:
        self._root, self._run = location.root, run
        home, prefix = os.path.expanduser("~"), Path(shutil.which("git") or "").parent.parent
        self._usual = [  # a file that is missing or empty is not among those that git names
            location.common_dir / "config",
            location.git_dir / "config.worktree",
            location.git_dir / "HEAD",  # an include may depend on the branch
            Path(os.environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig"),
            Path(os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config", "git/config"),
            Path(os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig"),
            prefix / "etc/gitconfig",
        ]
        self._known: tuple[list[Path], object, dict[str, str]] = (self._usual, None, {})

    def read(self) -> dict[str, str]:
        files, known_texts, config = self._known
        texts = {file: file.read_bytes() for file in files if _is_readable(file)}
        if texts != known_texts:
            fields = self._run("config", "-z", "--list", "--show-origin")
            files, config = list(self._usual), {}
            for origin, setting in zip(fields[::2], fields[1::2], strict=False):
                key, has_value, value = setting.partition("\n")
                files.append(file := self._root / origin.removeprefix("file:"))
                if key.startswith("include") and key.endswith(".path"):
                    files.append(file.parent / os.path.expanduser(value))
                elif key.startswith(("filter.", "core.")):
                    config[key] = value if has_value else "true"
            self._known = list(set(files)), texts, config
        return config


class FilteredFiles:
    def __init__(self, location: Location, run: _Run, blob: Callable[[str], bytes | None]) -> None:
        self._root, self._run, self._blob = str(location.root), run, blob
        self._disk, self._git_dir = WorktreeDisk(location.root), WorktreeDisk(location.git_dir)
        self._listed: tuple[object, list[Entry]] = (None, [])
        self._memory: Cache[tuple[str, str], _Memory] = Cache(2 * _MOST_REMEMBERED)

    def survey(self, config: Mapping[str, str], thorough: bool, wanted: _Run | None) -> Survey:
        """Judge the files that git must not read: all, or those that `wanted` lists."""
        commands = (key for key in config if key.endswith((".clean", ".process")) and config[key])
        names = {key[7:].rpartition(".")[0] for key in commands if key.startswith("filter.")}
        index = self._git_dir.stamp("index")
        if not names or not index:
            return Survey({}, [], False)
        key, entries = self._listed
        if is_new := key != (index, names):
            self._listed = _, entries = (index, names), self._list(names)
        terms = _Pass(config, index[2], thorough, _THOROUGH_BYTES if thorough else _QUICK_BYTES)
        found = {entry.path: self._stat(entry.path) for entry in entries}
        hidden = [entry for entry in entries if _git_may_read(entry, found[entry.path], terms)]
        excludes = [f":(top,exclude,literal){entry.path}" for entry in hidden]
        names = {entry.filter for entry in hidden if re.fullmatch("[A-Za-z0-9_-]+", entry.filter)}
        if by_filter := len(hidden) > _MOST_NAMED and bool(names):
            hidden = [entry for entry in hidden if entry.filter not in names]
            excludes = [f":(top,exclude,literal){entry.path}" for entry in hidden]
            excludes += [f":(top,exclude,attr:filter={name})" for name in names]
            # Attributes can change while the index does not, and all that is hidden must be judged.
            current = entries if is_new else self._list(names)
            hidden += [entry for entry in current if entry.filter in names]
        if hidden and wanted:
            paths = set(wanted())
            hidden = [entry for entry in hidden if entry.path in paths]
        verdicts = {}
        for entry in hidden:
            now = found.get(entry.path) or self._stat(entry.path)
            verdicts[entry.path] = self._judge(entry, now, terms), entry.blob
        for entry in [entry for entry in entries if entry.filter != "lfs"][:_MOST_REMEMBERED]:
            self._remember(entry, found[entry.path], terms)
        return Survey(verdicts, excludes, by_filter)

    def _list(self, names: set[str]) -> list[Entry]:
        """List the index's files and links that are under one of these filters."""
        any_filter = ":(exclude,attr:!filter)", ":(exclude,attr:filter=)"
        listing = self._run("ls-files", "-z", "--stage", "--debug", "--", *any_filter)
        rows = _ENTRY.findall("\0".join(listing))
        if not rows:
            return []
        paths = os.fsencode("".join(f"./{row[2]}\0" for row in rows))
        filters = self._run("check-attr", "-z", "--stdin", "filter", stdin=paths)[2::3]
        entries = []
        for (mode, blob, path, *numbers, flags), name in zip(rows, filters, strict=False):
            if name in names and not int(flags, 16) & _PASSED_OVER:
                c, c_ns, m, m_ns, inode, user, group, size = map(int, numbers)
                recorded = c * _SECOND + c_ns, m * _SECOND + m_ns, (inode, user, group), size
                entries.append(Entry(path, name, int(mode, 8), blob, *recorded, int(flags, 16)))
        return entries

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self._root}/{path}")
        except OSError:
            return None

    def _judge(self, entry: Entry, now: os.stat_result | None, terms: _Pass) -> str:
        if now is None or stat.S_ISDIR(now.st_mode):
            return "D"
        if entry.flags & _INTENT_TO_ADD:
            return "A"
        if stat.S_IFMT(now.st_mode) != stat.S_IFMT(entry.mode):
            if terms.is_on("core.symlinks") or not stat.S_ISLNK(entry.mode):
                return "T"
        elif stat.S_ISLNK(now.st_mode):
            with suppress(OSError):
                target = os.fsencode(os.readlink(f"{self._root}/{entry.path}"))
                return CLEAN if _digest(target, entry) == entry.blob else MODIFIED
        elif (now.st_mode ^ entry.mode) & stat.S_IXUSR and terms.is_on("core.filemode"):
            return MODIFIED
        if _is_known_clean(entry, now, terms):
            return CLEAN
        if entry.size and entry.size != now.st_size % _WORD:
            return MODIFIED
        stamp, memory = stamp_of(now), self._memory.get((entry.path, entry.blob)) or _Memory()
        if memory.judged and memory.judged[0] == stamp:
            return memory.judged[1]
        was_settled, verdict = is_settled(stamp), self._compare(entry, stamp, memory, terms)
        if verdict and was_settled:
            self._memory.add((entry.path, entry.blob), memory).judged = stamp, verdict
        return verdict or UNSURE

    def _compare(self, entry: Entry, stamp: Stamp, memory: _Memory, terms: _Pass) -> str | None:
        """Judge a file by its content. None means that this call may not, or cannot, read it."""
        size, clean = stamp[0], memory.clean
        if clean and entry.size not in (0, clean[0][0]):  # git has since found other content clean
            clean = None
        if not clean and (terms.thorough or not entry.size):
            if not terms.spend(0):
                return None
            blob = self._blob(entry.blob) or b""
            terms.room -= len(blob)
            if pointer := _POINTER.fullmatch(blob):
                if size == int(pointer[2]):
                    may_read = terms.thorough and terms.spend(size)
                    return self._compare_large(entry.path, pointer[1]) if may_read else None
                if size == len(blob) and self._disk.read(entry.path) == blob:  # never downloaded
                    return CLEAN
                return MODIFIED
        if clean and size > _SMALL_BYTES:
            return MODIFIED
        if not clean and (size > _SMALL_BYTES or not terms.thorough):
            return None
        data = self._disk.read(entry.path) if terms.spend(size) else None
        if data is None:
            return None
        if _digest(data, entry) in (entry.blob, clean and clean[1]):
            return CLEAN
        return MODIFIED if clean else UNSURE

    def _remember(self, entry: Entry, now: os.stat_result | None, terms: _Pass) -> None:
        """Keep the digest of a small file that the index shows to be clean."""
        if now and now.st_size <= _SMALL_BYTES and _is_known_clean(entry, now, terms):
            stamp, memory = stamp_of(now), self._memory.add((entry.path, entry.blob), _Memory())
            if not memory.clean or memory.clean[0] != stamp:
                data = self._disk.read(entry.path) if terms.spend(now.st_size) else None
                memory.clean = memory.judged = None
                if data is not None and self._disk.stamp(entry.path) == stamp:
                    memory.clean = stamp, _digest(data, entry)

    def _compare_large(self, path: str, sha256: bytes) -> str | None:
        """Judge a file of any size by its hash, unless it is unreadable or behind a link."""
        full = os.path.normpath(f"{self._root}/{path}")
        if os.path.realpath(full) == full:
            with suppress(OSError), open(os.open(full, _FLAGS), "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                return CLEAN if digest == sha256.decode() else MODIFIED
        return None


def _is_readable(file: Path) -> bool:
    return os.path.isfile(file) and os.access(file, os.R_OK)


def _digest(data: bytes, entry: Entry) -> str:
    """Return the id that `data` would have as a blob."""
    algorithm = "sha1" if len(entry.blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


def _git_may_read(entry: Entry, now: os.stat_result | None, terms: _Pass) -> bool:
    """Whether git needs the content. It distrusts the whole second of the index's own time."""
    if now is None or not stat.S_ISREG(now.st_mode) or entry.size not in (0, now.st_size % _WORD):
        return False
    is_racy = entry.mtime // _SECOND >= terms.written // _SECOND
    return is_racy or not _is_known_clean(entry, now, terms)


def _is_known_clean(entry: Entry, now: os.stat_result, terms: _Pass) -> bool:
    """Whether a file's stat is as in the index, and so old that an edit would have moved it."""
    if entry.size != now.st_size % _WORD or entry.mtime >= terms.written:
        return False
    if not _is_same_time(entry.mtime, now.st_mtime_ns):
        return False
    if terms.config.get("core.checkstat") == "minimal":
        return True
    if entry.identity[0] and entry.identity != (now.st_ino % _WORD, now.st_uid, now.st_gid):
        return False
    return _is_same_time(entry.ctime, now.st_ctime_ns) or not terms.is_on("core.trustctime")


def _is_same_time(recorded: int, now: int) -> bool:
    return recorded in (now, now - now % _SECOND)  # some programs record only whole seconds
