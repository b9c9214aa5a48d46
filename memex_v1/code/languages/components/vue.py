"""Vue: its directives, and props by `defineProps`, `defineModel` and the Options API."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from memex_v1.code.languages.components.braces import loop
from memex_v1.code.languages.components.language import Component
from memex_v1.code.languages.components.markup import SPREAD, Attribute, Part, Purpose, Reader
from memex_v1.code.languages.components.props import (
    Prop,
    Props,
    Splice,
    arguments,
    callee,
    declarators,
)
from memex_v1.code.languages.typescript.modules import EXPORT, path_of, word_of
from memex_v1.code.nodes import code_children, select, text_of
from memex_v1.code.outline import UNKNOWN, Kind, Outline, Span, Symbol

_DIRECTIVE = re.compile(r"(?:v-([\w-]+):?|([:.@#]))(\[[^\]]*\]|[^.]*)")
_SHORTHANDS = {":": "bind", ".": "bind", "@": "on", "#": "slot"}
_BUILT_IN = {"if", "else-if", "else", "show", "text", "html", "once", "memo", "cloak", "pre"}
_LOOP = re.compile(r"\s(?:in|of)\s")
_FUNCTION = re.compile(r"\s*(?:async\s+)?function\b")
_PRIMITIVES = {"String": "string", "Number": "number", "Boolean": "boolean", "Symbol": "symbol"}
_OPTIONS = "$options"
# The elements of HTML and SVG whose names are one word in lower case, and Vue's own.
_NATIVE = re.compile(
    r"a|abbr|address|area|article|aside|audio|b|base|bd[io]|blockquote|body|br|button|canvas"
    r"|caption|cite|code|col|colgroup|data|datalist|d[dlt]|del|details|dfn|dialog|div|em|embed"
    r"|fieldset|figcaption|figure|footer|form|h[1-6r]|head|header|hgroup|html|i|iframe|img|input"
    r"|ins|kbd|label|legend|li|link|main|map|mark|math|menu|meta|meter|nav|noscript|object|[ou]l"
    r"|optgroup|option|output|p|picture|pre|progress|q|r[pt]|ruby|s|samp|script|search|section"
    r"|select|small|source|span|strong|style|su[bp]|summary|table|tbody|t[dhr]|textarea|tfoot|thead"
    r"|time|title|track|u|var|video|wbr|svg|animate|circle|defs|desc|ellipse|filter|g|image|line"
    r"|marker|mask|path|pattern|polygon|polyline|rect|stop|symbol|text|tspan|use"
    r"|template|slot|component"
)


class _VueReader(Reader):
    opening = r"\{\{"

    def interpolation(self, at: int) -> int:
        start = at + len("{{")
        end = self.find("}}", start, self.limit(at))
        if end is None:
            return start
        self.use(start, self.text[start:end])
        return end + len("}}")

    def component(self, tag: str) -> str:
        is_block = not self.stack
        return "" if is_block or _NATIVE.fullmatch(tag) else super().component(_pascal(tag))

    def is_raw(self, tag: str, attributes: dict[str, str | None]) -> bool:
        if not self.stack:
            return tag != "template" or attributes.get("lang", "html") != "html"
        return "v-pre" in attributes or super().is_raw(tag, attributes)

    def parts(self, attribute: Attribute) -> Iterable[Part]:
        name, at, value, _ = attribute
        found = _DIRECTIVE.match("#" if name == "slot-scope" else name)
        if found is None:
            return super().parts(attribute._replace(name=_camel(name)))
        directive, argument, code = found[1] or _SHORTHANDS[found[2]], _camel(found[3]), value or ""
        match directive:
            case "for" if word := _LOOP.search(code):
                names = code[: word.start()].strip().removeprefix("(").removesuffix(")")
                return [Part(Purpose.LOOP, at, loop(names, code[word.end() :]))]
            case "slot":
                return [Part(Purpose.SLOT, at, code)] if code.strip() else []
            case "bind" if argument and not argument.startswith("["):
                return [Part(Purpose.VALUE, at, code or argument, argument)]
            case "bind":
                return [Part(Purpose.VALUE, at, code, SPREAD)]
            case "model":
                return [Part(Purpose.VALUE, at, code, argument or "modelValue")]
            case "on" if argument:
                handler = code if _FUNCTION.match(code) else f"$event => {{{code}}}"
                return [Part(Purpose.VALUE, at, handler, f"on{_pascal(argument)}")]
        own = [] if directive in (*_BUILT_IN, "on", "for") else [f"v{_pascal(directive)}"]
        return [Part(Purpose.VALUE, at, each) for each in (*own, code) if each]


class Vue(Component):
    reader = _VueReader
    declares_props = r"\bdefine(?:Props|Model)\b|\bexport default\b|\b(?:interface|type) \w*Props\b"

    def aliases(self, outline: Outline) -> Iterator[Symbol]:
        for group in ("data", "computed", "methods", "setup"):
            for member in outline.children(f"{_OPTIONS}.{group}"):
                rows = (Span(member.row, member.row + 1, member.row + 1),)
                yield Symbol(member.leaf, "", Kind.IMPORT, rows, (_OPTIONS, group, member.leaf))

    def find_props(self, props: Props, statements: Sequence[Node]) -> None:
        for statement in statements:
            if any(child.type == "default" for child in statement.children):
                _read_options(props, statement)
            calls = [(select(d, "name"), select(d, "value")) for d in declarators(statement)]
            if statement.type == "expression_statement":
                calls = [(None, select(statement, 0))]
            for pattern, call in calls[:1] if len(calls) == 1 else ():
                if call and _read_macro(props, pattern, call):
                    props.hide(statement)
                elif call and callee(call) == "defineExpose":
                    _read_exposed(props, call)
        for name, prop in props.props.items():  # a template has them all by name
            props.locals.setdefault(name, (prop.node, (name,)))


def _read_exposed(props: Props, call: Node) -> None:
    """Take what an instance offers for exports, which is how Svelte writes it."""
    for name, value in _entries(next(iter(arguments(call)), None)).items():
        entry = value.parent if _is_value(value) and value.parent else value
        props.exposed[EXPORT + name] = entry, path_of(value) or (UNKNOWN,)


def _read_macro(props: Props, pattern: Node | None, call: Node) -> bool:
    """Read a call, and return whether it declares props."""
    given, types = arguments(call), arguments(call, "type_arguments")
    match callee(call):
        case "withDefaults" if given and _read_macro(props, pattern, given[0]):
            props.defaults |= {
                k: text_of(v) for k, v in _entries(given[-1]).items() if _is_value(v)
            }
        case "defineProps":
            if types:
                props.add_type(types[0])
            elif given:
                _read_runtime(props, given[0])
            if pattern:
                props.bind(pattern)
        case "defineModel":
            is_named = given and given[0].type == "string"
            name = _camel(word_of(given[0])) if is_named else "modelValue"
            _add(props, name, call, given[-1] if given else call)
            if types:
                props.props[name].type = f": {text_of(types[0])}"
            local = select(pattern, 0) if pattern and pattern.type == "array_pattern" else pattern
            props.locals |= {text_of(local): (local, (name,))} if local else {}
        case _:
            return False
    return True


def _read_options(props: Props, statement: Node) -> None:
    """Read `export default { … }`, which becomes a constant, as the props make the export."""
    value = select(statement, "value")
    options = next(iter(arguments(value)), None) if value and callee(value) else value
    if value is None or options is None or options.type != "object":
        props.has_own_export = True
        return
    props.splices.append(Splice(statement.start_byte, options.start_byte, f"const {_OPTIONS} = "))
    props.splices.append(Splice(options.end_byte, value.end_byte, ""))
    entries = _entries(options)
    if (listed := entries.get("props")) and (pair := listed.parent) and pair.type == "pair":
        _read_runtime(props, listed)
        props.declaring.append(pair)
        props.splices.append(Splice(pair.start_byte, pair.start_byte, "...{"))
        props.splices.append(Splice(pair.end_byte, pair.end_byte, "}"))


def _read_runtime(props: Props, listed: Node) -> None:
    """Read props that are given as a value: an array of names, or an object."""
    if listed.type == "array":
        names = (item for item in code_children(listed) if item.type == "string")
        props.props |= {_camel(word_of(name)): Prop(name, is_optional=True) for name in names}
    elif listed.type == "identifier":
        props.bases.append(text_of(listed))
    for name, value in _entries(listed).items():
        _add(
            props, _camel(name), value.parent if _is_value(value) and value.parent else value, value
        )


def _add(props: Props, name: str, node: Node, description: Node) -> None:
    options = _entries(description)
    kinds = list(_types(options.get("type", description)))
    is_required = "required" in options and text_of(options["required"]) == "true"
    props.props[name] = Prop(node, f": {' | '.join(kinds)}" if kinds else "", not is_required)
    if default := options.get("default"):
        props.defaults[name] = text_of(default) if _is_value(default) else f"{{{text_of(default)}}}"


def _types(constructor: Node) -> Iterator[str]:
    if constructor.type == "array":
        yield from (kind for item in code_children(constructor) for kind in _types(item))
    elif constructor.type == "as_expression" and (cast := select(constructor, -1)):
        inner = arguments(cast, "type_arguments") or [select(cast, "return_type") or cast]
        yield f"({text_of(inner[0])})"
    elif constructor.type == "identifier":
        yield _PRIMITIVES.get(text_of(constructor), text_of(constructor))


def _entries(literal: Node | None) -> dict[str, Node]:
    """Return an object's values by their keys. A method or a shorthand is its own value."""
    parts = code_children(literal) if literal and literal.type == "object" else []
    return {
        word_of(select(part, "key") or select(part, "name") or part): select(part, "value") or part
        for part in parts
        if part.type != "spread_element"
    }


def _is_value(entry: Node) -> bool:
    return entry.parent is not None and entry.parent.type == "pair"


def _camel(name: str) -> str:
    return re.sub(r"-(\w)", lambda found: found[1].upper(), name)


def _pascal(name: str) -> str:
    return name if "." in name else _camel(f"-{name}")
