"""Find the places within a line in which even a weak password is plainly one."""

import re
from collections.abc import Iterator
from functools import partial

from memex_v1.code.secrets.generated import looks_generated
from memex_v1.code.secrets.marks import Offsets

_pattern = partial(re.compile, flags=re.VERBOSE)

_STRING = r"""(?P<quote>["']) (?P<value>(?>(?:(?!(?P=quote))[^\n]){1,200})) (?P=quote)"""
_ARGUMENT = r"(?>(?:[^,()\n]|\([^()\n]{0,80}+\)){1,200}) , [ ]?"
_WORD = r"""(?P<value>(?<=")[^"\n]{1,200}+ | (?<=')[^'\n]{1,200}+ | (?!-)[^\s"'`]{1,200}+)"""
_USERINFO = r"""(?P<value>[^\s"'`]{1,200})"""  # up to the last `@`


def _flag(programs: str, flag: str) -> re.Pattern[str]:
    return _pattern(rf"""\b(?:{programs}) (?=[ ]) [^\n|;&]{{0,200}}? [ ]{flag} ["']? {_WORD}""")


_PLACES = (
    # postgres://user:…@host, but not host:8080/@user
    _pattern(
        rf"""://[^\s/:"'\[]{{0,100}}+ : (?!\d{{1,5}}[/?\#]|[/$]\{{) {_USERINFO} @(?=[\w\[$%{{/])"""
    ),
    # user:…@tcp(host)/name
    _pattern(rf"""(?<=\w): (?!//) {_USERINFO} @(?:(?:tcp[46]?|unix|cloudsql)\(|/\w)"""),
    # Oracle's user/…@host
    _pattern(rf"(?:oracle:\w{{3,4}}:|sqlplus[ ]) \w{{1,40}}+ / {_USERINFO} @"),
    # getConnection(url, user, "…")
    _pattern(rf"(?:[cC]onnect(?:ion)?|mysqli|PDO) \( {_ARGUMENT} {_ARGUMENT} {_STRING}"),
    # login(user, "…"), auth=(user, "…")
    _pattern(rf"(?i:login|auth(?:enticat(?:e|ion))?|credentials?) =?\( {_ARGUMENT} {_STRING} \)"),
    # Gradle's storePassword "…", and "--requirepass", "…" in a list of arguments
    _pattern(rf"[a-z]Password [ ]{{1,20}}+ {_STRING}"),
    _pattern(rf"""--[a-z-]{{0,20}}pass(?:word)? ["'] , [ ]? {_STRING}"""),
    # **Password:** `…`
    _pattern(r"(?i:password|passphrase) :?\*\*:? [ ]{1,9}+ ` (?P<value>[^`\n]{1,200}+) `"),
    # echo "bob:…" | chpasswd
    _pattern(r"""(?<=\w): (?P<value>[^\s"':|]{1,200}+) ["']? [ ]?\|[ ]? (?:sudo[ ])? chpasswd"""),
    _flag("sshpass", "-p[ ]?"),
    _flag(r"mysql\w{0,9}|mariadb[\w-]{0,9}", "-p"),
    _flag(r"mongo\w{0,9}|login", "-p[ ]"),
    _flag("redis-cli|valkey-cli", "-a[ ]"),
    _flag("sqlcmd|mosquitto_[ps]ub|zip|unzip", "-P[ ]"),
    _flag(r"ldap\w{1,9}", "-w[ ]"),
    _pattern(
        r"""\bcurl (?=[ ]) [^\n|;&]{0,200}? [ ](?:-[a-zA-Z]{0,4}u[ ]?|--user[ =])
        ["']? [^\s:"']{0,80}+ : (?P<value>[^\s"'`]{1,200}+)"""
    ),
)
# A password after a flag of that name. Prose has such flags too, so it must not be a word.
_FLAG = _pattern(
    rf"""[ ]--?(?:[a-z]{{1,20}}-)?(?:password|passwd|storepass|requirepass) [ ] ["']? {_WORD}"""
)
_STAND_IN = _pattern(
    r"""\$[A-Z_][A-Z_\d]*+ | \$[a-zA-Z_]++ | \$\d | [$\#]?\{.*\} | \$\(.* | <.*> | \[.*\] | %\w
      | %\(\w+\)s | %\w+% | [*.…xX]+ | [A-Z]+(?:_[A-Z]+)+ | (?i:pass(?:word|wd)?|pwd?)"""
)


def find(text: str) -> Iterator[Offsets]:
    for pattern in _PLACES:
        for found in pattern.finditer(text):
            if not is_stand_in(found["value"]):
                yield found.span("value")
    for found in _FLAG.finditer(text):
        value = found["value"]
        is_word = value.rstrip(".,").isalpha() and not looks_generated(value)
        if not (is_word or is_stand_in(value)):
            yield found.span("value")


def is_stand_in(value: str) -> bool:
    """Whether all of `value` is a variable or a blank to fill in."""
    return bool(_STAND_IN.fullmatch(value))
