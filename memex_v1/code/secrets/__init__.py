"""Replace secrets with marks before text is parsed, stored or shown.

A mark holds 24 bits of a hash: enough to notice that a value changed, too few to recover it.
A mark never spans lines and keeps the syntax, so rows and outlines are not disturbed.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any

from memex_v1.code.secrets import assignments
from memex_v1.code.secrets.assignments import Offsets
from memex_v1.code.secrets.credentials import Strength, is_credential, looks_generated, strength_of

_MARK = re.compile(r"hidden_[0-9a-f]{6}_")
_SCHEME = re.compile(r"(?:Basic|Bearer) (?=\S)")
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

_TOKEN_HINTS = (
    *("://", "bearer ", "akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-"),
    *("sk-", "k_live_", "k_test_", "xox", "aiza", "eyj", "npm_", "hf_", "pypi-", "sg."),
    *("basic ", "identified by", "curl ", "mxk_"),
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
_PLACES = {
    re.compile(r"://[^\s/:@]*:(?P<value>[^\s/@\"'{}$]{3,})@"): Strength.CERTAIN,
    re.compile(r"://hooks\.slack\.com/\w+/(?P<value>[\w/-]{16,})"): Strength.CERTAIN,
    re.compile(r"://discord(?:app)?\.com/api/webhooks/(?P<value>[\w/-]{16,})"): Strength.CERTAIN,
    re.compile(r"\b[Bb]earer (?P<value>[\w.~+/=-]{16,})"): Strength.CERTAIN,
    re.compile(r"(?i:identified by) '(?P<value>[^\s'\"\\]+)'"): Strength.CERTAIN,
    re.compile(r" (?:-u|--user) [\"']?[\w.@-]+:(?P<value>[^\s\"'`\\]+)"): Strength.STRONG,
    re.compile(r"\bBasic (?P<value>[A-Za-z0-9+/]+=*)"): Strength.WEAK,
}
_KEY_BLOCK = re.compile(r"PRIVATE KEY-----(?:(?!-----END).){0,20000}", re.DOTALL)
_BASE64 = re.compile(r"(?<![\\\w])[A-Za-z0-9+/]{24,}=*|(?<=\\n)[A-Za-z0-9+/]{24,}=*")

# The hashes of paragraphs that held no secret, as text and as code. An edit changes few of them.
_clean: dict[bool, set[int]] = {False: set(), True: set()}
_MOST_CLEAN = 30_000

HIDDEN = "[hidden]"
_CHOSEN_PASSWORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^/._-]+")  # a password that a person chose
# Secrets that prose and commands give away with no assignment: "the password is …".
_IN_PROSE = re.compile(
    r"""(?: (?: \b(?:pass(?:word|wort|phrase)|(?P<key>secret|token|(?:api|access)[ _-]?key))\b
              | パスワード | 密码 | пароль | contraseña )
            (?:\ (?:for|of|to|in|on)\ [^\n.,:]{1,40}?)? [*_`'" ]{0,3}
            (?:\b(?:is|ist|was)\b|[:\uff1aは]) [*_`'" :]{0,6}
          | \b(?:mysql|mariadb)\w{0,9} [^\n]{0,120}? \ -p
        ) (?P<value>[!#-&(-)+-_a-~]{8,200}(?<![.,;)]))""",
    re.IGNORECASE | re.VERBOSE,
)


def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.search(path)) and not _TEMPLATE.search(path)


def mark(value: str) -> str:
    """Return the mark that stands for `value`."""
    return f"hidden_{blake2b(value.encode(errors='replace'), digest_size=3).hexdigest()}_"


def mask_all(text: str) -> str:
    """Replace each line with a mark, for a file that holds nothing but secrets."""
    return "\n".join(line and mark(line) for line in text.split("\n"))


def mask(text: str, *, code: bool) -> str:
    """Hide credential-looking values. In `code`, a value without quotes is an expression."""
    if "PRIVATE KEY-----" in text:
        text = _KEY_BLOCK.sub(lambda block: _BASE64.sub(_mask_key_line, block[0]), text)
    paragraphs, clean = text.split("\n\n"), _clean[code]
    new = [paragraph for paragraph in paragraphs if hash(paragraph) not in clean]
    masked = dict(zip(new, _mask_values("\n\n".join(new), code).split("\n\n"), strict=False))
    if len(clean) > _MOST_CLEAN:
        clean.clear()
    clean.update(hash(paragraph) for paragraph in new if masked[paragraph] == paragraph)
    return "\n\n".join([masked.get(paragraph, paragraph) for paragraph in paragraphs])


def strip_hashes(text: str) -> str:
    """Replace each mark with HIDDEN, so that `text` may be shown."""
    return _MARK.sub(HIDDEN, text)


def redact(text: str, *, code: bool = False) -> str:
    """Replace secrets, also those in prose, with HIDDEN, so that `text` may be stored or sent."""
    marked = text.replace(HIDDEN, mark(""))  # or it would pass for a secret itself
    masked = mask(marked if code else _IN_PROSE.sub(_mask_in_prose, marked), code=code)
    return strip_hashes(text if masked == marked else masked)


def redact_json(value: Any, name: str = "") -> Any:
    """Redact JSON, where a value can also be a secret by the name that it stands under."""
    if isinstance(value, Mapping):
        name = label if isinstance(label := value.get("name"), str) else name
        names = {key: key if strength_of(key) or key == "name" else name for key in value}
        return {redact_json(key): redact_json(each, names[key]) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_json(each, name) for each in value]
    if not isinstance(value, str | int):
        return value
    if (strength := strength_of(name)) and is_credential(str(value), strength, name):
        return HIDDEN
    return redact(value.encode(errors="replace").decode()) if isinstance(value, str) else value


def has_mark(text: str) -> bool:
    return bool(_MARK.search(text))


def is_masked_form(masked: str, line: str) -> bool:
    """Whether `masked` is `line` with marks for some values, whatever made secrets of them."""
    head, *tails = _MARK.split(masked)
    if not line.startswith(head):
        return False
    at = len(head)
    for number, (wanted, tail) in enumerate(zip(_MARK.findall(masked), tails, strict=True), 1):
        end = line.rfind(tail, at) if number == len(tails) else line.find(tail, at)
        if end < 0 or mark(line[at:end]) != wanted:
            return False
        at = end + len(tail)
    return at == len(line)


def _mask_in_prose(match: re.Match[str]) -> str:
    value = match["value"]
    is_chosen = not match["key"] and _CHOSEN_PASSWORD.fullmatch(value)
    if is_chosen or looks_generated(value):
        return match[0].removesuffix(value) + mark(value)
    return match[0]


def _mask_key_line(match: re.Match[str]) -> str:
    """Mask a line of a key, but not the long names in code that only mentions a key's header."""
    is_name = match[0].isalpha() and not looks_generated(match[0])
    return match[0] if is_name else mark(match[0])


def _mask_values(text: str, code: bool) -> str:
    lowered = text.encode("ascii", "replace").lower().decode()  # `str.lower` can move offsets
    spans = [*_known_formats(text, lowered), *assignments.find(text, lowered, code=code)]
    return _mask_spans(text, spans)


def _known_formats(text: str, lowered: str) -> Iterator[Offsets]:
    for line in _lines_with(lowered, _TOKEN_HINTS):
        yield from (found.span("value") for found in _TOKENS.finditer(text, *line))
        for pattern, strength in _PLACES.items():
            for found in pattern.finditer(text, *line):
                if is_credential(found["value"], strength):
                    yield found.span("value")


def _lines_with(text: str, hints: Iterable[str]) -> set[Offsets]:
    """Pick the lines for the patterns with `str.find`, which is some twenty times faster."""
    lines, text = set(), f"{text}\n"
    for hint in hints:
        at = text.find(hint)
        while at >= 0:
            end = text.find("\n", at)
            lines.add((text.rfind("\n", 0, at) + 1, end))
            at = text.find(hint, end)
    return lines


def _mask_spans(text: str, spans: Iterable[Offsets]) -> str:
    """Mask the spans. Those that overlap get one mark, and one that holds a mark is left alone."""
    merged: list[Offsets] = []
    for start, end in sorted(span for span in spans if not _MARK.search(text, *span)):
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    parts: list[str] = []
    at = 0
    for start, end in merged:
        if scheme := _SCHEME.match(text, start, end):  # the same mark, whichever rule found it
            start = scheme.end()
        parts += text[at:start], mark(text[start:end])
        at = end
    return "".join(parts) + text[at:]
