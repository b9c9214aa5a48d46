"""Set and remove values in YAML text, such as Hermes's config.yaml, keeping comments and layout.

YAML has more forms than are handled here: anchors, merges, explicit keys. So each edit is read
back, and is refused unless it changed the one value and nothing else.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import yaml
from yaml import MappingNode, Node

from memex_v1.hosts.install.formats.document import SettingsDocument, malformed, newline_of
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_Keys = tuple[str, ...]
_Pair = tuple[Node, Node]

_GONE = object()
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)?")


class YamlSettings(SettingsDocument):
    @staticmethod
    def _decode(path: Path, content: bytes) -> str:
        try:
            return content.decode("utf-8-sig")
        except UnicodeError:
            raise malformed(path, "Hermes reads only UTF-8, which this is not") from None

    def _load(self) -> Json:
        return yaml.safe_load(self.text) or {}

    def _validated(self) -> Self:
        try:
            if isinstance(self.data, dict):
                return self
            problem = "it should be a mapping of settings"
        except yaml.MarkedYAMLError as error:
            where = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
            problem = f"{error.problem}{where}"
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            problem = str(error).partition("\n")[0]
        raise malformed(self.path, problem)

    def with_value(self, keys: _Keys, value: str) -> Self:
        if self.at(*keys) == value:
            return self
        return self._verified(self._written(keys, _spelled(value)), keys, value)

    def restored(self, keys: _Keys, original: Self) -> Self:
        """Put back what `original` has at these keys, spelled as it is there."""
        if pair := original._pair(keys):
            text = self._written(keys, original.text[slice(*_span(pair[1]))])
            return self._verified(text, keys, original.at(*keys))
        return self.without(keys, original)

    def without(self, keys: _Keys, original: Self) -> Self:
        """Remove a key, and the mappings that this empties unless they are empty in `original`."""
        edited = self._verified(self._cut(keys), keys, _GONE) if self._pair(keys) else self
        outer = keys[:-1]
        if not outer or edited.at(*outer) or edited == self:
            return edited
        if original.at(*outer):
            return edited.without(outer, original)
        return edited.restored(outer, original)

    @cached_property
    def _root(self) -> Node | None:
        root: Node | None = yaml.compose(self.text, yaml.SafeLoader)
        return root

    def _pairs(self, keys: _Keys) -> list[_Pair]:
        """Follow the keys as far as they lead. Of two equal keys the last counts."""
        pairs: list[_Pair] = []
        for key in keys:
            node = pairs[-1][1] if pairs else self._root
            members = node.value if isinstance(node, MappingNode) else []
            if not (found := [pair for pair in members if pair[0].value == key]):
                break
            pairs.append(found[-1])
        return pairs

    def _pair(self, keys: _Keys) -> _Pair | None:
        pairs = self._pairs(keys)
        return pairs[-1] if len(pairs) == len(keys) else None

    def _written(self, keys: _Keys, source: str) -> str:
        text, pairs = self.text, self._pairs(keys)
        missing, nodes = keys[len(pairs) :], [self._root, *(value for _, value in pairs)]
        node = nodes[-1]
        if missing and pairs and not isinstance(self.at(*keys[: len(pairs)]), dict | None):
            raise malformed(self.path, f"{'.'.join(keys[: len(pairs)])} should be a mapping")
        if node and missing and _is_flow(node):
            at = text.index("{", node.start_mark.index) + 1
            comma = ", " if node.value else ""
            return text[:at] + _inline(missing, source)[1:-1] + comma + text[at:]
        if node and (not missing or any(map(_is_flow, nodes))):
            return _replaced(text, node, _inline(missing, source))
        if not pairs:
            indent = node.start_mark.column if isinstance(node, MappingNode) else 0
            at = node.end_mark.index if isinstance(node, MappingNode) else len(text)
        else:
            key, value = pairs[-1]
            if isinstance(value, MappingNode):
                indent = value.value[0][0].start_mark.column
            else:
                indent, text = key.start_mark.column + 2, _replaced(text, value, "")
            at = _next_line(text, key.end_mark.index)
        return _inserted(text, at, _block(missing, source, indent))

    def _cut(self, keys: _Keys) -> str:
        *outer, (key, value) = self._pairs(keys)
        head, tail = self.text[: key.start_mark.index], self.text[value.end_mark.index :]
        if any(map(_is_flow, [self._root, *(node for _, node in outer)])):
            return head + re.sub(r"\A\s*, ?", "", tail)
        return head.rstrip(" ") + tail[_next_line(tail, 0) :]

    def _verified(self, text: str, keys: _Keys, value: object) -> Self:
        with suppress(yaml.YAMLError):
            edited = self._edited(text)
            if _comparable(edited.data) == _comparable(_changed(self.data, keys, value)):
                return edited
        action = "remove it" if value is _GONE else f"set it to {value}"
        raise MemexError(
            f"{'.'.join(keys)} cannot be changed in {self.path} without changing more, as the file "
            f"uses an alias or a rare form there. Please {action} by hand, then try again."
        )


def _spelled(value: str) -> str:
    if re.fullmatch(r"memex|/[\w./-]*", value, re.ASCII):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**20).strip()


def _span(node: Node) -> tuple[int, int]:
    return node.start_mark.index, node.end_mark.index


def _is_flow(node: Node | None) -> bool:
    return isinstance(node, MappingNode) and bool(node.flow_style)


def _next_line(text: str, at: int) -> int:
    return next(_REST_OF_LINE.finditer(text, at)).end()


def _replaced(text: str, node: Node, source: str) -> str:
    """Replace a node's text. An empty value has no space of its own after the colon."""
    start, end = _span(node)
    if not source:
        return text[:start].rstrip(" ") + text[end:]
    return text[:start] + (" " if start == end else "") + source + text[end:]


def _inserted(text: str, at: int, lines: Sequence[str]) -> str:
    newline = newline_of(text)
    opening = newline if text[:at][-1:] not in "\r\n" else ""
    return text[:at] + opening + "".join(line + newline for line in lines) + text[at:]


def _block(keys: _Keys, source: str, indent: int) -> list[str]:
    lines = [f"{' ' * (indent + 2 * depth)}{key}:" for depth, key in enumerate(keys)]
    return [*lines[:-1], f"{lines[-1]} {source}"]


def _inline(keys: _Keys, source: str) -> str:
    return f"{{{keys[0]}: {_inline(keys[1:], source)}}}" if keys else source


def _changed(data: Json | None, keys: _Keys, value: object) -> Json:
    data = data or {}
    inner = _changed(data.get(keys[0]), keys[1:], value) if keys[1:] else value
    return {key: each for key, each in (data | {keys[0]: inner}).items() if each is not _GONE}


def _comparable(data: object) -> object:
    """Make an empty mapping equal null, which is how one reads once it has lost its last key."""
    if not isinstance(data, dict):
        return repr(data)  # by which NaN equals itself
    return {key: _comparable(value) for key, value in data.items()} or repr(None)
