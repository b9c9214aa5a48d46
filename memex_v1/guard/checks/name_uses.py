"""Find the names in an edit's new lines, and rule out those that mean something else."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from functools import cached_property

from memex_v1.code.languages import DATA, related
from memex_v1.code.lines import pick, row_numbers, span, union
from memex_v1.code.names.definitions import Definition, find_definitions, is_markup
from memex_v1.code.names.evidence import Site
from memex_v1.code.names.forms import Sort
from memex_v1.code.names.mentions import Mention, code_of, find_mentions, keys_in
from memex_v1.code.names.spelling import without_accessor
from memex_v1.code.outline import LITERAL, TEXT, Kind, Reference, Symbol
from memex_v1.code.resolve import Resolver, Unresolved, language_at
from memex_v1.code.source import Source
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding, resolver_after
from memex_v1.guard.verdict.finding import Role
from memex_v1.knowledge.model.paths import is_prose

_MIGRATION = re.compile(
    r"(?i)(?:^|/)(?:migrations?|migrate|alembic|changelog)/.*\d|(?:^|/)(?:V\d|0\d|\d{8})[^/]*\.sql$"
)
_PATTERN = re.compile(r"[\w\s,:]*\} *=(?![=>])")  # the rest of `const { name } =`
_EXPRESSION = re.compile(r"""(?:[:@#]|v-)[\w.:-]*="[^"]*$|\{[^}]*$|<%|--$""")  # in markup
_DERIVED = re.compile(r"@generated|(?is:generated.{0,80}do not edit)|\A\W*Generated (?:by|with) ")
_KEYWORDS = frozenset(
    """return if else for while def func function const let var import from self this true false
    none null nil not and or is new""".split()  # noqa: SIM905
)
_NEAR, _FAR = 4, 30  # lines on either side: outside a definition, and at most
_MAX_MENTIONS = 8  # of one name in one file


def is_migration(path: str) -> bool:
    """Whether a file records a schema's past, and so must have its old names."""
    return bool(_MIGRATION.search(path))


def is_derived(path: str, source: Source) -> bool:
    """Whether a tool writes a file from others, whose names are the ones that count."""
    return is_generated(path) or bool(_DERIVED.search(source.text, 0, 600))


def is_code(source: Source) -> bool:
    return source.language is not None and source.format not in DATA


class EditedNames:
    """The names that one call's writes use; `with_nearby`, the rest of their functions' too."""

    def __init__(
        self, context: CheckContext, groundings: Sequence[Grounding], with_nearby: bool
    ) -> None:
        self.context, self._groundings = context, groundings
        self.written = {g.write.path: g for g in groundings}
        self._rows: dict[str, list[int]] = {}
        words: set[str] = set()
        for path, grounding in self.written.items():
            after, new = grounding.write.after, grounding.new_rows
            if not (is_prose(path) or is_migration(path) or is_derived(path, after)):
                uses = grounding.references if with_nearby else ()
                nearby = union(use.rows for role, use in uses if role is Role.NEARBY) & ~new
                self._rows[path] = [*row_numbers(new), *row_numbers(nearby)]
                words |= keys_in(pick(after.lines, new | nearby))
        self.keys = {key for key in words - _KEYWORDS if len(key) > 1 and not key.isdigit()}

    def after(self, path: str) -> Source:
        """Return any file as the call leaves it."""
        return self.written[path].write.after if path in self.written else self.context.peek(path)

    def role_of(self, site: Site) -> Role:
        is_new = self.written[site.path].new_rows >> site.mention.row & 1
        return Role.USED if is_new else Role.NEARBY

    def sites(self, keys: Set[str]) -> list[Site]:
        """List the mentions of these keys that can be uses. No local name in code is one."""
        found = []
        for path, rows in self._rows.items() if keys else ():
            source, counts = self.after(path), Counter[str]()
            for mention in find_mentions(path, source.text, rows, keys):
                if counts[mention.name] < _MAX_MENTIONS and (site := self._site(path, mention)):
                    counts[mention.name] += 1
                    found.append(site)
        return found

    def _site(self, path: str, found: Mention) -> Site | None:
        source, row = self.after(path), found.row
        if not (mention := self._placed(path, found)):
            return None
        rows = span(max(row - _NEAR, 0), row + _NEAR + 1)
        if is_code(source) and (around := self._symbols_at(path, row)):
            outer = [symbol for symbol in around if symbol.kind is Kind.FUNCTION] or around
            rows = outer[0].rows & span(max(row - _FAR, 0), row + _FAR)
        nearby = "\n".join(pick(code_of(path, source.text).lines, rows))
        return Site(path, mention, nearby, source.text, is_code(source))

    def _placed(self, path: str, mention: Mention) -> Mention | None:
        """Ask the grammar whether a mention is in a string. Drop local names, and prose."""
        source, uses = self.after(path), self._uses_of(path, mention)
        is_parsed = self._references[path] or self.written[path].outline.symbols
        is_word = "/" not in mention.name and not mention.is_part
        if is_parsed and is_code(source) and is_word:
            is_text = any(use.chain[0] == TEXT for use in uses)
            if is_text and not mention.is_quoted:  # a heredoc, or Ruby's symbol
                in_sentence = all(LITERAL in use.chain for use in uses)
                return mention._replace(is_quoted=True, in_sentence=in_sentence)
            if not is_text and (not is_markup(path) or _EXPRESSION.search(mention.before)):
                mention = mention._replace(is_quoted=False, in_sentence=False)
            if _PATTERN.match(mention.after) and mention.before.rstrip().endswith(("{", ",")):
                return mention._replace(before=".", after="")  # it reads that attribute
        if uses or mention.is_quoted or mention.is_attribute or mention.is_part:
            return mention
        if is_code(source):
            is_label = mention.is_label and not self._is_parameter(path, mention)
            return mention if is_label or mention.before.endswith("--") else None
        if source.format in DATA and re.match(r" \w+ \w", mention.after):
            return mention._replace(in_sentence=True)
        is_expression = mention.is_called or _EXPRESSION.search(mention.before)
        return mention if is_expression or not is_markup(path) else None

    def _is_parameter(self, path: str, mention: Mention) -> bool:
        if re.search(r"=>|\) *\{", mention.before):
            return False  # the body has begun
        row = mention.row
        functions = (s for s in self._symbols_at(path, row) if s.kind is Kind.FUNCTION)
        return any(function.signature >> row & 1 for function in functions)

    def _uses_of(self, path: str, mention: Mention) -> list[Reference]:
        word = re.split("[.:]", mention.name)[-1]
        return [
            use
            for use in self._references[path].get(word, ())
            if use.start <= mention.row < use.end
        ]

    def _symbols_at(self, path: str, row: int) -> list[Symbol]:
        """List the definitions around a row, the outermost first."""
        found = self.written[path].outline.at(1 << row)
        return sorted(found, key=lambda symbol: len(symbol.name))

    @cached_property
    def _references(self) -> dict[str, dict[str, list[Reference]]]:
        """The references in each file's edited definitions, by their last names."""
        found: dict[str, dict[str, list[Reference]]] = {path: {} for path in self._rows}
        for path, by_name in found.items():
            for _, use in self.written[path].references:
                by_name.setdefault(use.chain[-1], []).append(use)
        return found

    @cached_property
    def _resolver(self) -> Resolver:
        return resolver_after(self.context, self._groundings)

    def scope_of(self, site: Site) -> str:
        around = self._symbols_at(site.path, site.mention.row)
        return around[-1].name if around else ""

    def has_met(self, site: Site, definition: Definition) -> bool:
        """Whether the agent may have seen a name anywhere, such as in a use of it."""
        return any(map(self.context.seen_with, {site.mention.name, definition.name}))

    def means_other(self, site: Site, path: str, definition: Definition) -> bool:
        """Whether a mention is a definition itself, or of a name that its code finds elsewhere."""
        mention = site.mention
        for use in () if mention.is_quoted else self._uses_of(site.path, mention):
            if use.chain[0] != TEXT and self._is_resolved(site, use, path, definition):
                return True
        if site.is_code and definition.sort is Sort.KEY:
            return False
        own = find_definitions(site.path, self.after(site.path))
        names = (each.name for each in own if each.row == mention.row and each.sort != Sort.CONTEXT)
        is_defined = mention.name in names
        if is_defined or site.is_code or mention.is_quoted or mention.is_attribute:
            return is_defined and (
                definition.sort not in (Sort.STRING, Sort.MENTIONED) or path == site.path
            )
        name = re.escape(mention.name)
        binding = rf"\b(?:for|local|read|as|import|let|set|with) +(?:[\w-]+,? +){{0,3}}{name}\b"
        if not definition.leads:
            parameter = rf"\b(?:def\w*|function)\b[^\n]{{0,200}}(?<![\w./]){name}\b(?!\()"
            binding += rf"|(?<![\w.]){name} *=(?!=)|{parameter}"
        return bool(re.search(binding, "\n".join(code_of(site.path, site.text).lines)))

    def _is_resolved(self, site: Site, use: Reference, path: str, definition: Definition) -> bool:
        """Whether it is for the resolver to judge a reference."""
        resolution = self._resolver.resolve(use.chain, site.path, use.scope)
        if resolution.target:
            return not is_derived(resolution.target.path, self.after(resolution.target.path))
        mention = site.mention
        if definition.sort is Sort.SCHEMA:  # the generated code may be a dependency, or not there
            return False
        if definition.symbol and related(path, language_at(site.path)):
            if mention.name == definition.name:  # such as Django's `settings.NAME`
                return not (mention.name.isupper() and mention.lead in definition.owners)
            is_foreign = not any(owner in site.text for owner in definition.owners)
            is_accessor = without_accessor(mention.name) != mention.name
            return not is_accessor or (is_foreign and resolution.end is Unresolved.EXTERNAL)
        if mention.lead in definition.leads:
            return False
        return resolution.end is not Unresolved.UNKNOWN or not mention.is_attribute
