"""Find the outline of a whole text, which may be half-written."""

from memex_v1.code.language import Language
from memex_v1.code.lines import Rows, span, split
from memex_v1.code.outline import Kind, Outline, Symbol
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.parse.repair import blank, find_conflicts, find_damage
from memex_v1.code.parse.trees import error_spans, parse


def find_outline(language: Language, text: str, tree: ParsedText | None = None) -> Outline:
    """Outline `text`. `tree` is its tree, if that is at hand."""
    root = tree.root if tree else parse(language, text)
    if not root.has_error and "\n<<<<<<<" not in text:
        return Outline((tree or ParsedText(language, root)).symbols.values())
    lines = split(text)
    damage = conflicts = find_conflicts(lines)
    if not conflicts:
        damage = find_damage(language, lines, error_spans(root))
    rest = parse(language, blank(lines, damage)) if damage else root
    if rest.has_error:  # the damage is not, or not only, where the parser has noticed it
        damage = conflicts | find_damage(language, split(blank(lines, conflicts)))
        rest = parse(language, blank(lines, damage)) if damage else root
    sound = Outline(ParsedText(language, rest).symbols.values())
    outline = Outline([*_rescued(language, lines, sound, damage), *sound.symbols.values()], damage)
    for symbol in outline.symbols.values():
        # Damage at the very end of a body is no longer inside it once it is blanked.
        trailing = _indented_below(lines, symbol) if symbol.kind is Kind.FUNCTION else 0
        symbol.damaged = bool(damage & (outline.own_rows(symbol) | trailing))
    return outline


def _rescued(language: Language, lines: list[str], sound: Outline, damage: Rows) -> list[Symbol]:
    """List what recovery finds in the damage, such as syntax that the grammar lacks."""
    if not damage:
        return []
    others = sound.other_definitions(damage, language.constructors)
    tree = ParsedText.of(language, blank(lines, others))
    return [symbol for symbol in tree.symbols.values() if symbol.signature & damage]


def _indented_below(lines: list[str], symbol: Symbol) -> Rows:
    start, _, end = symbol.spans[-1]
    margin = len(lines[start]) - len(lines[start].lstrip())
    rest = (r for r in range(end, len(lines)) if lines[r][: margin + 1].strip())
    return span(end, next(rest, len(lines)))
