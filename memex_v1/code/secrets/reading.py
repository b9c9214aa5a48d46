"""Mask secrets as a file is read, before its text is parsed or stored.

Versions and digests are hashes of the masked text, and facts and snapshots keep them. So what is
masked here must stay as it is, or an upgrade would make unchanged code look changed. A new rule
belongs in showing.py.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b

from memex_v1.code.secrets import assignments
from memex_v1.code.secrets.credentials import Strength, could_be_key, is_credential
from memex_v1.code.secrets.marks import MARK, Offsets, mark, mark_spans
from memex_v1.util.cache import Cache

# A pattern that starts with a literal is found some twenty times faster than one that does not.
# So a line is picked by one of these first, which all the matches of `_TOKENS` have.
_TOKEN_HINTS = tuple(
    map(
        re.compile,
        (
            r"_(?=\w{12})(?:(?<=gh[pousr]_)|(?<=_pat_)|(?<=k_live_|k_test_)|(?<=npm_|mxk_)|(?<=hf_))",
            r"-(?=[\w-]{10})(?:(?<=glpat-)|(?<=\bsk-)|(?<=xox.-|pypi-))",
            r"I(?:(?<=A[KS]I)A|(?<=AI)za)",
            r"J(?<=eyJ)",
            r"G(?<=SG)\.",
        ),
    )
)
_TOKENS = re.compile(
    r"""\b(?P<value>
        A[KS]IA[A-Z0-9]{16} | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | sk-(?=[\w-]{0,99}\d)[\w-]{20,} | [rs]k_(?:live|test)_\w{12,} | xox[a-z]-[\w-]{10,}
      | AIza[\w-]{30,} | (?<!-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* | (?:npm|hf)_[A-Za-z0-9]{30,}
      | pypi-[\w-]{40,} | SG\.[\w-]{16,}\.[\w-]{16,} | mxk_[0-9a-f]{32,}
    )""",
    re.VERBOSE,
)
# The places that only a credential stands in, and how sure each is.
_URL = re.compile(r"/(?<=:/)/(?:[^\s/:@]*+:|hooks\.|discord)")  # the start of each of the next
_PLACES = {
    re.compile(r"://[^\s/:@]*+:(?P<value>[^\s/@\"'{}$]{3,}+)@"): Strength.CERTAIN,
    re.compile(r"://hooks\.slack\.com/\w+/(?P<value>[\w/-]{16,})"): Strength.CERTAIN,
    re.compile(r"://discord(?:app)?\.com/api/webhooks/(?P<value>[\w/-]{16,})"): Strength.CERTAIN,
}
_BEARER = re.compile(r"rer (?<=\b[Bb]earer )(?P<value>[\w.~+/=-]{16,})")
_BASIC = re.compile(r"Basic (?<=\bBasic )(?P<value>[A-Za-z0-9+/]+=*)")
_IDENTIFIED = re.compile(r"'(?<=(?i:identified by) ')(?P<value>[^\s'\"\\]+)'")
_USER = re.compile(r"-(?<= -)(?:u|-user) [\"']?[\w.@-]+:(?P<value>[^\s\"'`\\]+)")
# `-u` is also the flag for an owner and a group. It counts in a line with one of these.
_REQUEST_HINTS = (
    *("://", "bearer ", "akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-"),
    *("sk-", "k_live_", "k_test_", "xox", "aiza", "eyj", "npm_", "hf_", "pypi-", "sg."),
    *("basic ", "identified by", "curl ", "mxk_"),
)
_KEY_BLOCK = re.compile(r"PRIVATE KEY-----(?:.{0,20000}?(?=-----END)|.{0,20000})", re.DOTALL)
_BASE64 = re.compile(r"(?<![\\\w])[A-Za-z0-9+/]{24,}=*|(?<=\\n)[A-Za-z0-9+/]{24,}=*")

# The hashes of paragraphs that held no secret, as text and as code. An edit changes few of them.
_clean: dict[bool, set[int]] = {False: set(), True: set()}
_MOST_CLEAN = 30_000

_BLOCK = 32_000  # characters, and then to the end of the line or of a key
# By the hash of a block: its masked text, or "" if that is the same.
_masked_blocks: Cache[bytes, str] = Cache(4_000_000, lambda masked: len(masked) + 2_000)


def mask_all(text: str) -> str:
    """Replace each line with a mark, for a file that holds nothing but secrets."""
    return "\n".join(line and mark(line) for line in text.split("\n"))


def mask(text: str, *, code: bool) -> str:
    """Hide credential-looking values. In `code`, a value without quotes is an expression."""
    paragraphs, clean = mask_keys(text).split("\n\n"), _clean[code]
    new = [paragraph for paragraph in paragraphs if hash(paragraph) not in clean]
    masked = dict(zip(new, _mask_values("\n\n".join(new), code).split("\n\n"), strict=False))
    if len(clean) > _MOST_CLEAN:
        clean.clear()
    clean.update(hash(paragraph) for paragraph in new if masked[paragraph] == paragraph)
    return "\n\n".join([masked.get(paragraph, paragraph) for paragraph in paragraphs])


def mask_keys(text: str) -> str:
    """Mask the lines of the private keys in `text`."""
    return _KEY_BLOCK.sub(lambda block: _BASE64.sub(_mask_key_line, block[0]), text)


def known_tokens(text: str) -> Iterator[Offsets]:
    for hint in _TOKEN_HINTS:
        for line in _lines_with(text, hint):
            yield from (found.span("value") for found in _TOKENS.finditer(text, *line))


def known_places(text: str) -> Iterator[Offsets]:
    places = {_BEARER: Strength.CERTAIN, _IDENTIFIED: Strength.CERTAIN, _BASIC: Strength.WEAK}
    if _URL.search(text):
        places |= _PLACES
    for pattern, strength in places.items():
        for found in pattern.finditer(text):
            if is_credential(found["value"], strength):
                yield found.span("value")


def _mask_key_line(match: re.Match[str]) -> str:
    """Mask a line of a key, but not the long names in code that only mentions a key's header."""
    is_name = match[0].isalpha() and not could_be_key(match[0])
    return match[0] if is_name else mark(match[0])


def _mask_values(text: str, code: bool) -> str:
    spans = [*known_tokens(text), *known_places(text), *_logins(text)]
    for name, (start, end), strength in assignments.find(text, code=code):
        if is_credential(text[start:end], strength, name):
            spans.append((start, end))
    return mark_spans(text, (span for span in spans if not MARK.search(text, *span)))


def _logins(text: str) -> Iterator[Offsets]:
    for start, end in _lines_with(text, _USER):
        line = assignments.lowered(text[start:end])
        if any(hint in line for hint in _REQUEST_HINTS):
            for found in _USER.finditer(text, start, end):
                if is_credential(found["value"], Strength.STRONG):
                    yield found.span("value")


def _lines_with(text: str, pattern: re.Pattern[str]) -> Iterator[Offsets]:
    end = 0
    while found := pattern.search(text, end):
        end = text.find("\n", found.start()) + 1 or len(text)
        yield text.rfind("\n", 0, found.start()) + 1, end


def mask_in_blocks(text: str) -> str:
    """Mask a long plain text piece by piece, so that a log which has grown costs only its end."""
    pieces, start = [], 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        if text.rfind("-----BEGIN", start, end) > text.rfind("-----END", start, end):
            end = text.find("\n", max(text.find("-----END", end), end)) + 1 or len(text)
        block = text[start:end]
        key = blake2b(block.encode(errors="replace"), digest_size=16).digest()
        masked = _masked_blocks.get(key)
        if masked is None:
            masked = mask(block, code=False)
            _masked_blocks.add(key, "" if masked == block else masked)
        pieces.append(masked or block)
        start = end
    return "".join(pieces)
