"""Translate GNU sed's POSIX regular expressions, as far as `re` gives the same answers.

POSIX takes the longest match, and `re` the first that greedy choices reach. The two agree as long
as only single characters repeat and the alternatives of a choice are literals, none inside
another, so nothing else is translated. That also rules out exponential backtracking. What is left
is polynomial, and `SedPattern.cost` bounds it for a line beforehand, as `re` cannot be stopped.
"""

import re
from dataclasses import dataclass
from itertools import groupby, permutations
from typing import Literal, NamedTuple

from memex_v1.hosts.shell.limits import MAX_DEPTH, Unpredictable

_BRACKET = r"\[\^?+\]?+(?>(?:\[:[a-z]+:\]|[^\]])*)\]"
_TOKEN = {
    False: re.compile(rf"{_BRACKET}|\\\{{[0-9,]*\\\}}|\\.|.", re.DOTALL),
    True: re.compile(rf"{_BRACKET}|\{{[0-9,]*\}}|\\.|.", re.DOTALL),
}
_INTERVAL = re.compile(r"\{[0-9]{1,3}\}|\{[0-9]{1,3},[0-9]{0,3}\}|\{,[0-9]{1,3}\}")
_MEMBER = re.compile(r"\[:[a-z]+:\]|\[[.=]|\\[ntr]|.-.|.", re.DOTALL)
_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": r" \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r" \t-\r",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9A-Fa-f",
}
_BOUNDARIES = {r"\b": r"\b", r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
CONTROLS = {r"\n": "\n", r"\t": "\t", r"\r": "\r"}


class _Atom(NamedTuple):
    kind: Literal["literal", "set", "boundary", "(", "|", ")"]
    source: str  # in the syntax of `re`
    literal: str = ""
    repeat: str = ""


_STRUCTURE = {atom.source: atom for atom in (_Atom("(", "("), _Atom("|", "|"), _Atom(")", ")"))}


@dataclass(frozen=True)
class SedPattern:
    regex: re.Pattern[str]
    needle: str  # every match holds it
    length: int  # in atoms
    repeats: int  # before its end, where each can make a match start over at every character

    def cost(self, line: str) -> int:
        """Bound the comparisons that it takes to find all matches in `line`."""
        return self.length * int((len(line) + 1) ** (self.repeats + 1))


def translate(source: str, *, extended: bool, ignore_case: bool = False) -> SedPattern:
    atoms = _atoms(_TOKEN[extended].findall(source), extended)
    _check_choices(atoms, ignore_case)
    flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
    try:
        regex = re.compile("".join(atom.source + atom.repeat for atom in atoms), flags)
    except re.error:
        raise Unpredictable from None
    if not atoms:  # It means the last pattern that was used.
        raise Unpredictable

    choice = any(atom.kind == "|" for atom in atoms)
    atoms = [atom for atom in atoms if atom.kind not in ("(", ")")]
    certain = ["" if choice or ignore_case or atom.repeat else atom.literal for atom in atoms]
    needle = max(("".join(run) for _, run in groupby(certain, key=bool)), key=len, default="")
    return SedPattern(regex, needle, len(atoms), sum(bool(atom.repeat) for atom in atoms[:-1]))


def _atoms(tokens: list[str], extended: bool) -> list[_Atom]:
    operators = [_operator(token, extended) for token in tokens]
    atoms: list[_Atom] = []
    for token, operator, following in zip(tokens, operators, [*operators[1:], ")"], strict=False):
        at_start = not atoms or atoms[-1].kind in ("(", "|")
        if operator in _STRUCTURE:
            atoms.append(_STRUCTURE[operator])
        elif operator:
            if at_start or atoms[-1].kind not in ("literal", "set") or atoms[-1].repeat:
                raise Unpredictable
            if operator[0] == "{" and not _INTERVAL.fullmatch(operator):
                raise Unpredictable
            atoms[-1] = atoms[-1]._replace(repeat=operator)
        elif token == "^" and (extended or at_start):
            atoms.append(_Atom("boundary", r"\A"))
        elif token == "$" and (extended or following in ("|", ")")):
            atoms.append(_Atom("boundary", r"\Z"))
        else:
            atoms.append(_atom(token))
    if sum(atom.kind == "(" or bool(atom.repeat) for atom in atoms) > MAX_DEPTH:
        raise Unpredictable
    return atoms


def _operator(token: str, extended: bool) -> str:
    """Give the token in extended syntax if it groups, separates or repeats, and else nothing."""
    if token == "*":
        return token
    if token.startswith("\\") == extended:
        return ""
    bare = token.replace("\\", "")
    return bare if bare.startswith(("(", "|", ")", "+", "?", "{")) else ""


def _atom(token: str) -> _Atom:
    if token in _BOUNDARIES:
        return _Atom("boundary", _BOUNDARIES[token])
    if token in (".", r"\s", r"\S", r"\w", r"\W"):
        return _Atom("set", token)
    if token in ("[", "\\") or re.fullmatch(r"\\[0-9A-Za-z`']", CONTROLS.get(token, token)):
        raise Unpredictable
    if token.startswith("["):
        negation = "^" if token[1] == "^" else ""
        members = _MEMBER.findall(token[1 + len(negation) : -1])
        if token.startswith("[:") or re.search(r"\\[acdfovx]|\\\\[ntr]", token):
            raise Unpredictable
        return _Atom("set", f"[{negation}{''.join(map(_member, members))}]")
    character = CONTROLS.get(token, token[-1])
    return _Atom("literal", re.escape(character), character)


def _member(member: str) -> str:
    if member in _CLASSES:
        return _CLASSES[member]
    if len(member) == 1 or member in CONTROLS:
        return re.escape(CONTROLS.get(member, member))
    if len(member) == 3 and member.isascii():
        return f"{re.escape(member[0])}-{re.escape(member[2])}"
    raise Unpredictable


def _check_choices(atoms: list[_Atom], ignore_case: bool) -> None:
    groups: list[list[list[_Atom]]] = [[[]]]  # per open group, its alternatives
    for atom in [*atoms, _STRUCTURE[")"]]:
        if not groups:
            raise Unpredictable
        if atom.kind == "|":
            groups[-1].append([])
        elif atom.kind != ")":
            groups[-1][-1].append(atom)
        if atom.kind == "(":
            groups.append([[]])
        elif atom.kind == ")" and len(alternatives := groups.pop()) > 1:
            words = ["".join(atom.literal for atom in each) for each in alternatives]
            words = [word.lower() for word in words] if ignore_case else words
            members = (atom for each in alternatives for atom in each)
            if len(words) > MAX_DEPTH or any(a.repeat or a.kind != "literal" for a in members):
                raise Unpredictable
            if any(word in other for word, other in permutations(words, 2)):
                raise Unpredictable
