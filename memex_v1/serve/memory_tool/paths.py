"""Check the tool's paths, and split them into their parts below /memories."""

import re
import unicodedata

from memex_v1.code import quoting, secrets
from memex_v1.util.errors import MemexError

ROOT, AREA = "/memories", "scratch"
SCRATCH = f"{ROOT}/{AREA}"

_MAX_PATH, _MAX_NAME = 4_096, 255  # characters: of any path, and of one in the scratch area
# These can do no harm in a key. They are refused because their writer meant something else by them.
_DISGUISED = re.compile(r"\\|%(?:25)*(?:2e|2f|5c|00)", re.IGNORECASE)


def parts_of(path: str) -> list[str]:
    if len(path) > _MAX_PATH:
        raise MemexError(f"The path has {len(path):,} characters. Give a shorter one.")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not path.startswith("/") or parts[:1] != [ROOT[1:]]:
        raise MemexError(f"The path {quoting.name(path)} is not in {ROOT}. Start it with {ROOT}/.")
    if ".." in parts:
        raise MemexError(f"The path {quoting.name(path)} has `..` in it. Give it from {ROOT} down.")
    return parts[1:]


def scratch_name(path: str) -> str:
    """Return a path's key in the scratch area, which is empty for the area itself."""
    parts = parts_of(path)
    if parts[:1] != [AREA]:
        raise MemexError(
            f"{quoting.name(path)} is read-only. Only {SCRATCH}/ can be written: use a path such "
            f"as {SCRATCH}/progress.md."
        )
    name = unicodedata.normalize("NFC", "/".join(parts[1:]))
    if len(name) > _MAX_NAME:
        raise MemexError(f"A path may go on for {_MAX_NAME} characters after {SCRATCH}/.")
    if secrets.mask(name, code=False) != name:
        raise MemexError("The path seems to hold a secret, which is never stored. Choose another.")
    if _DISGUISED.search(name) or "\t" in name or quoting.sanitized(name) != name:
        raise MemexError(
            f"The path {quoting.name(path)} has a backslash, a control character, or an encoded "
            "dot or slash in it. Use plain names, with / between them."
        )
    return name


def full_path(*parts: str) -> str:
    """Join parts under /memories, into one line that is safe to send back."""
    return quoting.sanitized("/".join(filter(None, [ROOT, *parts])))


def missing(path: str, advice: str) -> MemexError:
    return MemexError(f"The path {path} does not exist. {advice}")
