"""Query a repository with git, without taking a lock or running a program that its config names."""

import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # a missing git is reported when it is needed

import git

from memex_v1.repo.filters import CLEAN, UNSURE, FilterConfig, FilteredFiles, Verdicts
from memex_v1.repo.location import Location, first_line
from memex_v1.util import limits
from memex_v1.util.cache import Cache

# A repository's configuration can name programs for git to run. These are the ones that reading
# commands reach; filters have names of their own, and `_without_filters` looks those up.
_SETTINGS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "log.showSignature=false")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
}
_STATUS = ("status", "--porcelain=2", "-z", "--no-renames", "-uall", "--ignore-submodules")
_STAGED = ("diff", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative")
_OTHERS = ("ls-files", "-z", "--full-name", "--others", "--exclude-standard")
_DEFAULT_BRANCH = "refs/remotes/origin/HEAD"
_ID = re.compile("[0-9a-f]{40,64}")
_TREE, _FILE = b"40000", b"100"  # a folder's mode, and how a regular file's starts

T = TypeVar("T")


class GitError(Exception):
    pass


class LogEntry(NamedTuple):
    id: str
    parents: list[str]  # the nearest earlier commits that changed the file, or that end the range
    author: str
    subject: str


class GitStatus(NamedTuple):
    commit: str
    branch: str
    paths: list[str]  # modified, deleted or untracked
    ignored: list[str]  # files, and folders with a "/" at the end


class DirtyFile(NamedTuple):
    path: str
    state: str  # "?" if untracked, "!" if ignored, or a letter for the index and one for the disk
    committed: str = ""  # the blobs, where there are any
    staged: str = ""
    sure: bool = True  # if not, only a filter that is never run could tell whether it changed


class TreeEntry(NamedTuple):
    mode: bytes
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith(_FILE)


class Git:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._git = git.Git(location.root)
        self._git.update_environment(**_ENVIRONMENT, GIT_WORK_TREE=str(location.root))
        self._git.set_persistent_git_options(c=list(_SETTINGS))
        self._lock = threading.Lock()  # for the two long-lived `git cat-file` processes
        self._trees: Cache[str, dict[str, TreeEntry]] = Cache(20_000, lambda tree: len(tree) + 3)
        self._folders: Cache[str, dict[str, TreeEntry]] = Cache(20_000, lambda tree: len(tree) + 3)
        self._diffs: Cache[tuple[str, str], Set[str]] = Cache(50_000, lambda d: len(d) + 1)
        self._bases: Cache[tuple[str, str], str] = Cache(500)
        self._upstreams: Cache[tuple[str, int], list[str]] = Cache(20)
        self._config = FilterConfig(location, self.run)
        self._filtered = FilteredFiles(location, self.run, self.blob)

    def run(self, *arguments: str, settings: Sequence[str] = (), stdin: bytes = b"") -> list[str]:
        """Run git and return its NUL-separated output. Exit code 1 only means "none"."""
        options = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
        try:
            done = subprocess.run(
                [git.Git.GIT_PYTHON_GIT_EXECUTABLE or "git", *options, *arguments],
                cwd=self._location.root,
                env=os.environ | self._git.environment(),
                input=stdin,
                capture_output=True,
                timeout=limits.GIT_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git could not be run: {error}") from error
        if done.returncode not in (0, 1):
            name = arguments[2] if arguments[0] == "-C" else arguments[0]
            raise GitError(f"git {name}: {done.stderr.decode(errors='replace').strip()}")
        return [os.fsdecode(field) for field in done.stdout.split(b"\0") if field]

    def status(self) -> GitStatus:
        headers, files = self._status(self._location.root, (), ignored=True, thorough=False)
        paths = dict.fromkeys(file.path for file in files if file.sure and file.state != "!")
        commit = "" if headers["branch.oid"] == "(initial)" else headers["branch.oid"]
        ignored = [file.path for file in files if file.state == "!"]
        return GitStatus(commit, headers.get("branch.head", ""), list(paths), ignored)

    def dirty(self, folder: Path, pathspecs: Sequence[str], ignored: bool) -> list[DirtyFile]:
        """List the uncommitted files that `pathspecs`, given in `folder`, match."""
        return self._status(folder, pathspecs, ignored, thorough=True)[1]

    def _status(
        self, folder: Path, pathspecs: Sequence[str], ignored: bool, thorough: bool
    ) -> tuple[dict[str, str], list[DirtyFile]]:
        """Run `git status` on all but the filtered files that it would read, then add those."""
        config = self._config.read()
        run = partial(self.run, "-C", str(folder), settings=_without_filters(config))
        wanted = partial(run, "ls-files", "-z", "--full-name", "--", *pathspecs)
        survey = self._filtered.survey(config, thorough, wanted if pathspecs else None)
        verdicts, excludes, hides_untracked = survey
        scope = ["--", *(pathspecs or ([":/"] if excludes else []))]
        flags = ["--ignored=matching"] if ignored else []
        if hides_untracked:
            flags = ["-uno"]
        records = run(*_STATUS, "--branch", "--no-ahead-behind", *flags, *scope, *excludes)
        headers = dict(r[2:].split(" ", 1) for r in records if r.startswith("# "))
        files = list(_listed_files(records))
        if excludes:
            listed, staged = {f.path for f in files}, run(*_STAGED, "--ignore-submodules", *scope)
            files += [file for file in _hidden_files(staged, verdicts) if file.path not in listed]
        if hides_untracked:
            files += [DirtyFile(p, "?") for p in run(*_OTHERS, *scope) if not p.endswith("/")]
            paths = run(*_OTHERS, "--ignored", "--directory", *scope) if ignored else []
            folders = self.ignored([p[:-1] for p in paths if p.endswith("/")])
            files += [DirtyFile(p, "!") for p in paths if p[-1] != "/" or p[:-1] in folders]
        return headers, files

    def ignored(self, paths: Sequence[str]) -> set[str]:
        if not paths:
            return set()
        names = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
        return {path[2:] for path in self.run("check-ignore", "-z", "--stdin", stdin=names)}

    def resolve(self, revision: str) -> str:
        """Return the id of the commit that `revision` names, or "" if there is none."""
        if revision == "HEAD" and (commit := self._head_from_files()):
            return commit
        header = self._header(f"{revision}^{{commit}}") if revision.isprintable() else None
        return header[0] if header else ""

    def _head_from_files(self) -> str:
        """Read the commit of HEAD from files: most checks need it, and git is slower."""
        line = first_line(f"{self._location.git_dir}/HEAD")
        if line.startswith("ref: refs/heads/") and ".." not in line:
            line = first_line(f"{self._location.common_dir}/{line.removeprefix('ref: ')}")
        return line if _ID.fullmatch(line) else ""

    def changed(self, old: str, new: str) -> Set[str]:
        """Return the paths that differ between two commits, of which one may be "" for none."""
        if old == new:
            return frozenset()
        known = self._diffs.get((old, new))
        if known is None:
            command = ("diff-tree", "--no-renames") if old and new else ("ls-tree",)
            paths = self.run(*command, "-r", "-z", "--name-only", *filter(None, (old, new)))
            known = self._diffs.add((old, new), dict.fromkeys(paths).keys())
        return known

    def merge_base(self, one: str, other: str) -> str:
        """Return the merge base, or "" if there is no common history, as in a shallow clone."""
        if not (one and other):
            return ""
        if one == other:
            return one
        known = self._bases.get((one, other))
        if known is None:
            known = self._bases.add((one, other), "".join(self.run("merge-base", one, other)))
        return known.strip()

    def upstreams(self, branch: str) -> dict[str, str]:
        """Name the upstream of `branch` and the default branch, by their last fetched commits."""
        key = branch, self._location.common_dir.joinpath("config").stat().st_mtime_ns
        known = self._upstreams.get(key)
        if known is None:
            formats = "--format=%(upstream:short)%(symref:short)%00"
            refs = self.run("for-each-ref", formats, f"refs/heads/{branch}", _DEFAULT_BRANCH)
            known = self._upstreams.add(key, list(filter(None, map(str.strip, refs))))
        return {commit: name for name in known if (commit := self.resolve(name))}

    def log(self, old: str, new: str, path: str, count: int) -> list[LogEntry]:
        """List the latest commits to `path` that `new` has and `old` has not."""
        span = f"{old}..{new}" if old else new
        options = "-z", f"-{count}", "--topo-order", "--parents", "--format=%H %P%n%an%n%s"
        entries = []
        for entry in self.run("log", "--no-follow", *options, span, "--", f":(literal){path}"):
            ids, author, subject = entry.split("\n", 2)
            id, *parents = ids.split()
            entries.append(LogEntry(id, parents, author, subject))
        return entries

    def folder(self, commit: str, path: str) -> dict[str, TreeEntry]:
        """Return the entries, by name, of the folder `path` in `commit`."""
        tree = self._folders.get(key := f"{commit}:{path}") if commit else {}
        if tree is None:
            if path:
                parent, _, name = path.rpartition("/")
                entry = self.folder(commit, parent).get(name)
                tree = self._tree(entry.id) if entry and entry.mode == _TREE else {}
            else:
                tree = self._tree(f"{commit}^{{tree}}")
            self._folders.add(key, tree)
        return tree

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        folder, _, name = path.rpartition("/")
        entry = self.folder(commit, folder).get(name)
        return entry if entry and entry.mode != _TREE else None

    def blob(self, id: str) -> bytes | None:
        """Return a blob's bytes, or None if it is too large or not in this clone."""
        header = self._header(id)
        return self._data(id) if header and header[1] <= limits.FILE_BYTES else None

    def _tree(self, name: str) -> dict[str, TreeEntry]:
        tree = self._trees.get(name)
        if tree is None:
            tree, data, at = {}, self._data(name) or b"", 0
            width = len(name.partition("^")[0]) // 2  # SHA-1 or SHA-256
            while at < len(data):
                end = data.index(b"\0", at)
                mode, _, file = data[at:end].partition(b" ")
                at = end + 1 + width
                tree[os.fsdecode(file)] = TreeEntry(mode, data[end + 1 : at].hex())
            self._trees.add(name, tree)
        return tree

    def _header(self, name: str) -> tuple[str, int] | None:
        header = self._cat_file(self._git.get_object_header, name)
        return header and (os.fsdecode(header[0]), header[2])

    def _data(self, name: str) -> bytes | None:
        found = self._cat_file(self._git.get_object_data, name)
        return found and found[3]

    def _cat_file(self, read: Callable[[str], T], name: str) -> T | None:
        """Ask `git cat-file`, restarting it once if it has died. None means no such object."""
        with self._lock:
            for _ in range(2):
                with suppress(ValueError, OSError, git.GitError):
                    return read(name)
                readers = (self._git.cat_file_header, self._git.cat_file_all)
                if all(r.proc.poll() is None for r in readers if r and r.proc):
                    break
                self.close()
        return None

    def close(self) -> None:
        with suppress(OSError):
            self._git.clear_cache()


def _without_filters(config: dict[str, str]) -> list[str]:
    names = {key.rpartition(".")[0] for key in config if key.startswith("filter.")}
    if any("=" in name for name in names):
        raise GitError("a filter whose name holds '=' cannot be switched off")
    return [f"{name}.{part}" for name in names for part in ("clean=", "process=", "required=false")]


def _listed_files(records: list[str]) -> Iterator[DirtyFile]:
    for record in records:
        if record[0] == "1":
            _, state, _, _, _, _, old, new, path = record.split(" ", 8)
            yield DirtyFile(path, state, _blob_id(old), _blob_id(new))
        elif record[0] == "u":  # in conflict: all that git will have of it is our side
            *_, ours, _, path = record.split(" ", 10)
            yield DirtyFile(path, "UU", _blob_id(ours), _blob_id(ours))
        elif record[0] == "!" or (record[0] == "?" and record[-1] != "/"):  # no nested repository
            yield DirtyFile(record[2:], record[0])


def _hidden_files(changes: list[str], verdicts: Verdicts) -> Iterator[DirtyFile]:
    """Join staged changes with verdicts. What is staged is sure, so a doubt is listed apart."""
    staged = {changes[at + 1]: changes[at].split()[2:] for at in range(0, len(changes), 2)}
    for path in sorted({*staged, *verdicts}):
        disk, blob = verdicts.get(path, (CLEAN, ""))
        old, new, index = staged.get(path, (blob, blob, CLEAN))
        if index == "U":
            disk, new = "U", old
        if disk == UNSURE:
            yield DirtyFile(path, ".M", _blob_id(old), blob, sure=False)
            disk = CLEAN
        if index + disk != "..":
            yield DirtyFile(path, index + disk, _blob_id(old), _blob_id(new))


def _blob_id(id: str) -> str:
    return id if id.strip("0") else ""
