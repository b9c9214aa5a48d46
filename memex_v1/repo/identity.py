"""Work out the id of the project that a repository belongs to.

The id is kept in the git folder from its first use on, so that a project keeps its facts when it
gains a remote or the remote is renamed.
"""

import os
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from memex_v1.repo.git import Git, GitError
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError
from memex_v1.util.files import atomic_write
from memex_v1.util.text import decode

_FILE = "memex/project"
_LONGEST = 200
_URL = re.compile(
    r"(?:\w[\w+.-]*://(?:.*@)?(?P<host>[^/]+?)(?::\d+)?/|(?:.*@)?(?P<scp>[^/:]{2,}):)"
)


def project_id(location: Location, git: Git) -> str:
    """Return the pinned id, or else the one that the remote gives, or else ""."""
    return pinned_id(location) or _id_from_remote(location, git)


def pinned_id(location: Location) -> str:
    """Return the id that is kept in the git folder, or ""."""
    try:
        text = decode((location.common_dir / _FILE).read_bytes()) or ""
    except OSError:
        return ""
    return text.strip().partition("\n")[0][:_LONGEST].strip()


def ensure_id(location: Location, git: Git) -> str:
    """Return the id, and pin one first if need be. Of processes that race, the first wins."""
    if not pinned_id(location):
        name = re.sub(r"[^\w.-]+", "-", location.main.root.name.encode(errors="replace").decode())
        remote = _id_from_remote(location, git)
        try:
            _write(location, remote or f"{name[:60]}-{secrets.token_hex(4)}", replace=False)
        except OSError:
            if not remote:
                raise
            return remote  # a read-only clone does without
    return pinned_id(location)


def pin(location: Location, id: str) -> None:
    _write(location, check_id(id), replace=True)


def check_id(id: str) -> str:
    if not (0 < len(id) <= _LONGEST and id.isprintable() and id == id.strip()):
        raise MemexError(
            f"{id[:_LONGEST]!r} cannot be a project id. Use up to {_LONGEST} printable characters, "
            "such as github.com/acme/shop."
        )
    return id


def id_from_url(url: str) -> str:
    """Turn a remote's URL into an id, which is the same for any protocol and has no credentials."""
    match = _URL.match(url)
    if match is None or url.startswith("file:"):
        return ""
    path = unquote(re.split("[?#]", url[match.end() :])[0]).strip("/").removesuffix(".git")
    return f"{match['host'] or match['scp']}/{path}".lower()


def matching_ids(name: str, ids: Collection[str]) -> list[str]:
    """List the ids that `name` can mean: as a whole id or a URL, or else as an id's last part."""
    whole = [id for id in ids if id == name] or [id for id in ids if id == id_from_url(name)]
    return whole or sorted(id for id in ids if id.endswith(f"/{name.lower()}"))


def _write(location: Location, id: str, replace: bool) -> None:
    file = location.common_dir / _FILE
    file.parent.mkdir(exist_ok=True)
    is_blank = file.exists() and not pinned_id(location)
    with suppress(FileExistsError):  # another process was first
        atomic_write(file, f"{id}\n".encode(), mode=0o666, replace=replace or is_blank)


def _id_from_remote(location: Location, git: Git) -> str:
    urls: dict[str, str] = {}
    with suppress(GitError):
        for entry in git.run("config", "-z", "--local", "--get-regexp", r"^remote\..*\.url$"):
            key, _, url = entry.partition("\n")
            urls.setdefault(key, url)
    url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
    if not url:
        return ""
    if id := id_from_url(url):
        return id
    # A clone of a folder belongs to the project of that folder.
    folder = Path(os.path.realpath(location.main.root / url.removeprefix("file://")))
    origin = locate(folder)
    is_checkout = origin is not None and folder in (origin.root, origin.common_dir)
    id = (pinned_id(origin) if origin and is_checkout else "") or f"file:{folder.as_posix()}"
    return id.encode(errors="replace").decode()[-_LONGEST:]
