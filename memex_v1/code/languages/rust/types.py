"""Spell Rust's types, with all that a parameter of each takes."""

import re
from collections.abc import Iterator

from memex_v1.code.nodes import compact

_NOISE = re.compile(r"//.*|'\w+\s*[,+]?|\+\s*'\w+|(?:::)?\b\w+::|^mut (?=self)")
_TEXT = ("&str", "&String", "String")
_PATH = (*_TEXT, "&Path", "&PathBuf", "PathBuf")
# What else can be given for a parameter, by coercion or by a standard trait.
_TAKES: dict[str, tuple[str, ...]] = {
    r"&self": ("self",),
    r"&str": ("&String",),
    r"&Path": ("&PathBuf",),
    r"&OsStr": ("&OsString",),
    r"&(mut)?\[(.+)\]": (r"&\1 Vec<\2>",),
    r"impl (?:AsRef<str>|Into<String>|Into<Cow<str>>|ToString|Display)": _TEXT,
    r"impl (?:AsRef<Path>|Into<PathBuf>|AsRef<OsStr>)": _PATH,
    r"impl AsRef<\[(.+)\]>": (r"&[\1]", r"&Vec<\1>", r"Vec<\1>"),
    r"impl (?:AsRef|Borrow)<(.+)>": (r"&\1",),
    r"impl Into<(.+)>": (r"\1",),
    r"impl IntoIterator<Item=&(.+)>": (r"&[\1]", r"&Vec<\1>"),
    r"impl IntoIterator<Item=(.+)>": (r"Vec<\1>", r"impl Iterator<Item=\1>"),
    r"impl FnOnce(\(.*)": (r"impl FnMut\1", r"impl Fn\1", r"fn\1"),
    r"impl FnMut(\(.*)": (r"impl Fn\1", r"fn\1"),
    r"impl Fn(\(.*)": (r"fn\1", r"&dyn Fn\1"),
    r"&(mut )?impl (.+)": (r"&\1dyn \2",),
}


def plain(written: str) -> str:
    """Spell a type without its paths, lifetimes and layout."""
    return compact(_NOISE.sub("", written)).replace("<>", "")


def taken_by(spelling: str, is_static: bool) -> frozenset[str]:
    """List the types that a parameter takes. If it `is_static`, they must live for ever."""
    kinds = {spelling, *_coerced(spelling)}
    shared = (kind for kind in kinds if re.match(r"&(?!mut\b)", kind))
    kinds |= {plain(f"&mut {kind[1:]}") for kind in shared}
    lasting = {f"'static {kind}" for kind in kinds}
    return frozenset(lasting if is_static else kinds | lasting)


def _coerced(spelling: str) -> Iterator[str]:
    for pattern, others in _TAKES.items():
        if match := re.fullmatch(pattern, spelling):
            yield from (plain(match.expand(other)) for other in others)
