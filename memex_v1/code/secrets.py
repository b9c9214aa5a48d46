"""Replace secrets with marks before text is parsed, stored or shown.

A mark holds 24 bits of a hash: enough to notice that a value changed, too few to recover it.
Masking works line by line and keeps the syntax, so rows and outlines are not disturbed.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b

_MARK = re.compile(r"hidden_[0-9a-f]{6}_")
_SECRET_FILE = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[.-].*)? | .*\.env | \.envrc | \.dev\.vars
      | \.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials) | _netrc
      | id_(?:rsa|dsa|ecdsa|ed25519)[^/.]* | credentials | kubeconfig
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate)
      | (?:[^/]*[._-])?(?:secrets?|credentials|service[-_]?account)(?:[._-][^/]*)?
        \.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt|xml)
      | \.?secrets/[^/.]*(?:\.(?:json|ya?ml|toml|txt))?
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE = re.compile(r"\.(?:example|sample|template|dist)$", re.IGNORECASE)

_KEY_WORDS = ("secret", "pass", "pwd", "token", "credential", "key", "auth")
_TOKEN_HINTS = (
    *("://", "bearer ", "akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-"),
    *("sk-", "k_live_", "k_test_", "xox", "aiza", "eyj", "npm_", "hf_", "pypi-", "sg."),
)
_KEY = r"""(?:secret|passw(?:or)?d|passphrase|pwd|token|credentials?|auth(?:orization)?
    |(?:api|access|private|secret|signing|encryption|account|license|master|app)[_-]?key)
    (?:[_-]?(?:base|value|v?\d+|prod|live|test|dev))?"""
_ASSIGNED = (
    rf"""{_KEY} ["'\]]{{0,2}} (?:\s*:\s*[&\w]{{1,12}}|\ string)? \s* (?::=|=>|[:=](?!=)) \s*"""
)
_QUOTED = re.compile(
    rf"""{_ASSIGNED} [rbu]? (?P<quote>["'`])
    (?P<value>(?:(?!(?P=quote))[^\\]|\\.){{6,}}) (?P=quote)""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE = re.compile(rf"""{_ASSIGNED} (?P<value>[^\s"'`,;]{{6,}})""", re.IGNORECASE | re.VERBOSE)
_TOKENS = re.compile(
    r"""\b(?P<value>
        A[KS]IA[A-Z0-9]{16} | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | sk-(?=[\w-]*\d)[\w-]{20,} | [rs]k_(?:live|test)_\w{12,} | xox[a-z]-[\w-]{10,}
      | AIza[\w-]{30,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* | (?:npm|hf)_[A-Za-z0-9]{30,}
      | pypi-[\w-]{40,} | SG\.[\w-]{16,}\.[\w-]{16,}
    )""",
    re.VERBOSE,
)
_IN_URL = re.compile(r"://[^\s/:@]*:(?P<value>[^\s/@\"'{}$]{3,})@")
_BEARER = re.compile(r"\b[Bb]earer (?P<value>[\w.~+/=-]{16,})")
_NOT_A_VALUE = re.compile(r"\$[{(A-Z]|\{[{\w]|%\(|^<.*>$|^[A-Z]+(?:_[A-Z]+)+$|^(?:\S+ ){2}")
_KEY_BLOCK = re.compile(
    r"(?<=PRIVATE KEY-----).{0,20000}?(?:(?=-----END)|\Z)", re.DOTALL | re.ASCII
)
_BASE64 = re.compile(r"(?<![\\\w])[A-Za-z0-9+/]{24,}=*|(?<=\\n)[A-Za-z0-9+/]{24,}=*")

# The hashes of paragraphs that held no secret, as text and as code. An edit changes few of them.
_clean: dict[bool, set[int]] = {False: set(), True: set()}
_MOST_CLEAN = 30_000


def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.search(path)) and not _TEMPLATE.search(path)


def mark(value: str) -> str:
    return f"hidden_{blake2b(value.encode(errors='replace'), digest_size=3).hexdigest()}_"


def mask_all(text: str) -> str:
    return "\n".join(line and mark(line) for line in text.split("\n"))


def mask(text: str, *, code: bool) -> str:
    """Hide credential-looking values. In `code`, a value without quotes is an expression."""
    if "PRIVATE KEY-----" in text:
        text = _KEY_BLOCK.sub(lambda block: _BASE64.sub(lambda m: mark(m[0]), block[0]), text)
    paragraphs, clean = text.split("\n\n"), _clean[code]
    new = [paragraph for paragraph in paragraphs if hash(paragraph) not in clean]
    masked = dict(zip(new, _mask_lines("\n\n".join(new), code).split("\n\n"), strict=False))
    if len(clean) > _MOST_CLEAN:
        clean.clear()
    clean.update(hash(paragraph) for paragraph in new if masked[paragraph] == paragraph)
    return "\n\n".join([masked.get(paragraph, paragraph) for paragraph in paragraphs])


def _mask_lines(text: str, code: bool) -> str:
    lines, lowered = text.split("\n"), f"{text}\n".lower()
    for row in _rows_with(lowered, _TOKEN_HINTS):
        for pattern in (_TOKENS, _IN_URL, _BEARER):
            lines[row] = pattern.sub(_hide, lines[row])
    for row in _rows_with(lowered, _KEY_WORDS):
        if not code:
            lines[row] = _BARE.sub(_hide, _QUOTED.sub(_hide, lines[row]))
        elif '"' in lines[row] or "'" in lines[row] or "`" in lines[row]:
            lines[row] = _QUOTED.sub(_hide, lines[row])
    return "\n".join(lines)


def unmark(text: str) -> str:
    """`text` as it may be shown: the marks without their hashes."""
    return _MARK.sub("[hidden]", text)


def _rows_with(text: str, hints: tuple[str, ...]) -> Iterator[int]:
    """`str.find` is some twenty times faster than the patterns, so it picks the lines for them."""
    offsets = []
    for hint in hints:
        at = text.find(hint)
        while at >= 0 and (end := text.find("\n", at)) >= 0:
            offsets.append(end)
            at = text.find(hint, end)
    row = last = 0
    for end in sorted(set(offsets)):
        row, last = row + text.count("\n", last, end), end
        yield row


def _hide(match: re.Match[str]) -> str:
    value = match["value"]
    if _MARK.fullmatch(value) or _NOT_A_VALUE.search(value):
        return match[0]
    start, end = (at - match.start() for at in match.span("value"))
    return match[0][:start] + mark(value) + match[0][end:]
