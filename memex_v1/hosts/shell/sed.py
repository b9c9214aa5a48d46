"""Run the common part of GNU sed on a string: `s`, `d`, `p`, `a`, `i` and `c`, with addresses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from memex_v1.hosts.shell.limits import MAX_SED_STEPS, MAX_TEXT, Unpredictable, WorkLimit
from memex_v1.hosts.shell.sed_regex import CONTROLS, SedPattern, translate
from memex_v1.hosts.shell.sed_syntax import SedInstruction, SedInvocation, parse_script

_OPTIONS = "-e --expression -E -r --regexp-extended -n --quiet --silent -i -I --in-place"
_FLAGS = re.compile(r"[giI]*([1-9][0-9]{0,2})?[giI]*")
_STEPS_PER_RULE = 50  # what trying one rule on one line costs, in comparisons

# A line number, "$", a count of further lines ("+3"), or a pattern.
_Address = int | str | SedPattern


@dataclass(frozen=True)
class _Substitution:
    pattern: SedPattern
    replacement: Sequence[str | int]  # text and group numbers
    skip: int
    every: bool

    def apply(self, line: str, steps: WorkLimit) -> str:
        if self.pattern.needle not in line:
            return line
        steps.spend(self.pattern.cost(line))
        matches: list[re.Match[str]] = []
        for match in self.pattern.regex.finditer(line):
            # Unlike `re`, sed finds no empty match directly after another match.
            if not matches or match.end() > matches[-1].end():
                if matches and matches[-1].start() == match.start():
                    raise Unpredictable
                matches.append(match)
        pieces, position = [], 0
        for match in islice(matches, self.skip, None if self.every else self.skip + 1):
            pieces.append(line[position : match.start()])
            for part in self.replacement:
                pieces.append(part if isinstance(part, str) else match[part] or "")
                steps.spend(len(pieces[-1]) + _STEPS_PER_RULE)
            position = match.end()
        return "".join(pieces) + line[position:]


@dataclass(frozen=True)
class _Rule:
    letter: str
    first: _Address | None
    last: _Address | None
    negated: bool
    argument: _Substitution | str


class Sed:
    """One sed script. It raises `Unpredictable` for any other command, and for a costly run."""

    def __init__(self, invocation: SedInvocation) -> None:
        options = invocation.options
        if not options.only(_OPTIONS):
            raise Unpredictable
        extended = options.has("-E -r --regexp-extended")
        self._quiet = options.has("-n --quiet --silent")
        self._rules = [_rule(each, extended) for each in parse_script(invocation.script)]

    @property
    def counts_lines(self) -> bool:
        """Whether an address means another line once lines are added above it."""
        addresses = (address for rule in self._rules for address in (rule.first, rule.last))
        return any(isinstance(address, int) and address > 1 for address in addresses)

    def run(self, text: str, steps: WorkLimit | None = None) -> str:
        steps = steps or WorkLimit(MAX_SED_STEPS)
        lines = text.removesuffix("\n").split("\n") if text else []
        steps.spend(len(lines) * len(self._rules) * _STEPS_PER_RULE)
        selectors = [_Selector(rule, len(lines), steps) for rule in self._rules]
        output: list[str] = []
        size = WorkLimit(MAX_TEXT)
        unterminated = False  # The file's missing final newline stays missing.
        for number, line in enumerate(lines, 1):
            for piece, is_line in self._cycle(line, number, selectors, steps):
                size.spend(len(piece))
                output.append(piece + "\n")
                unterminated = is_line and number == len(lines) and not text.endswith("\n")
        return "".join(output)[: -1 if unterminated else None]

    def _cycle(
        self, line: str, number: int, selectors: "list[_Selector]", steps: WorkLimit
    ) -> list[tuple[str, bool]]:
        """List what sed prints for one line, each with whether it is the line or added text."""
        printed, appended = [], []
        for rule, selector in zip(self._rules, selectors, strict=True):
            if selector.selects(line, number) == rule.negated:
                continue
            if isinstance(rule.argument, _Substitution):
                line = rule.argument.apply(line, steps)
            elif rule.letter == "p":
                printed.append((line, True))
            elif rule.letter == "a":
                appended.append((rule.argument, False))
            elif rule.letter == "i" or (rule.letter == "c" and not selector.in_range):
                printed.append((rule.argument, False))
            if rule.letter in "cd":
                return printed + appended
        return printed + ([] if self._quiet else [(line, True)]) + appended


class _Selector:
    """Follows one rule's addresses through a file."""

    def __init__(self, rule: _Rule, length: int, steps: WorkLimit) -> None:
        self._first, self._last, self._length, self._steps = rule.first, rule.last, length, steps
        self._end: _Address | None = None  # of the range that is open
        self._used = False

    @property
    def in_range(self) -> bool:
        return self._end is not None

    def selects(self, line: str, number: int) -> bool:
        first, last, end = self._first, self._last, self._end
        if first is None or last is None:
            return first is None or self._matches(first, line, number)
        if end is not None:
            # An earlier `d` can keep a rule from seeing the line where its range ends or begins.
            passed = isinstance(end, int) and number > end
            if passed or self._matches(end, line, number):
                self._end = None
            return not passed or isinstance(last, str)
        if isinstance(first, int):
            if self._used or number < first:
                return False
        elif not self._matches(first, line, number):
            return False
        self._used = True
        if isinstance(last, str):
            last = self._length if last == "$" else number + int(last)
        if isinstance(last, int) and last <= number:
            return last == number or self._matches(first, line, number)
        self._end = last
        return True

    def _matches(self, address: _Address, line: str, number: int) -> bool:
        if not isinstance(address, SedPattern):
            return number == (self._length if address == "$" else address)
        if address.needle not in line:
            return False
        self._steps.spend(address.cost(line))
        return address.regex.search(line) is not None


def _rule(instruction: SedInstruction, extended: bool) -> _Rule:
    letter, negated = instruction.letter, instruction.negated
    argument: _Substitution | str = ""
    if letter == "s":
        argument = _substitution(instruction, extended)
    elif letter in ("a", "i") or (letter == "c" and not negated):
        argument = _added_text(instruction.text)
    elif letter not in ("d", "p"):
        raise Unpredictable
    if instruction.first.startswith("+"):
        raise Unpredictable
    first, last = _address(instruction.first, extended), _address(instruction.last, extended)
    return _Rule(letter, first, last, negated, argument)


def _address(source: str, extended: bool) -> _Address | None:
    if source.startswith("/"):
        pattern, _, flag = source[1:].rpartition("/")
        return translate(_undelimit(pattern, "/"), extended=extended, ignore_case=bool(flag))
    if "~" in source or (source.isdigit() and int(source) == 0):
        raise Unpredictable
    return int(source) if source.isdigit() else source or None


def _substitution(instruction: SedInstruction, extended: bool) -> _Substitution:
    flags = instruction.flags
    match = _FLAGS.fullmatch(flags)
    if not match or flags.count("g") > 1 or instruction.delimiter.isalnum():
        raise Unpredictable
    source = _undelimit(instruction.pattern, instruction.delimiter)
    pattern = translate(source, extended=extended, ignore_case="i" in flags.lower())
    replacement: list[str | int] = []
    for token in re.findall(r"\\.|&|[^\\&]+", instruction.text, re.DOTALL):
        if token == "&" or re.fullmatch(r"\\[0-9]", token):
            replacement.append(group := 0 if token == "&" else int(token[1]))
            if group > pattern.regex.groups:
                raise Unpredictable
        else:
            replacement.append(_unescape(token))
    return _Substitution(pattern, replacement, int(match[1] or 1) - 1, every="g" in flags)


def _undelimit(pattern: str, delimiter: str) -> str:
    return re.sub(r"\\(.)", lambda match: delimiter if match[1] == delimiter else match[0], pattern)


def _added_text(source: str) -> str:
    # A backslash after the letter keeps the text's indentation.
    text = re.sub(r"\A[ \t]*(?:\\\n?)?", "", source)
    if not text or text.startswith("\\"):
        raise Unpredictable
    return _unescape(text)


def _unescape(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[1].isalnum() and match[0] not in CONTROLS:
            raise Unpredictable
        return CONTROLS.get(match[0], match[1])

    return re.sub(r"\\(.)", replace, text, flags=re.DOTALL)
