"""Tell whether a mention means a definition that is spelled like it.

Most words only happen to be spelled alike. `buyer_name` is distinctive, and means its definition
wherever that sort of name can stand. `email` also needs its owner to be named, as in `order.email`.
"""

import posixpath
import re
from collections.abc import Set
from enum import IntEnum, auto
from typing import NamedTuple

from memex_v1.code.languages import DATA, MANIFESTS, language_of, related
from memex_v1.code.names.definitions import Definition, is_markup, is_terraform
from memex_v1.code.names.forms import Sort
from memex_v1.code.names.mentions import Mention
from memex_v1.code.names.spelling import DJANGO_SUFFIX, is_compound, key_of, stems, without_accessor
from memex_v1.code.resolve import language_at
from memex_v1.util.paths import imported_name

_COMMON = frozenset(
    """id name type kind key value values path file files url title label text description message
    version status state data default enabled items content format options properties required
    error errors result source target user test build main args count size date time
    """.split()  # noqa: SIM905
)
_SHORT = 6  # letters; most words of this length are common
_QUERY = re.compile(r"\b(?:select|insert|update|delete|join|where|table|truncate)\b", re.IGNORECASE)
_TOOL_FILE = re.compile(r"(?:^|/)(?:\.[^/]|[jt]sconfig\b|composer\.json)")
_BEFORE_COMMAND = re.compile(r"(?:^|[;|&]|\$\(|\b(?:if|then|do|else))\s*$")
_WITH_ACCESSORS = "java", "kotlin"  # where they are generated for a field
_RESPELLED = Sort.KEY, Sort.FIELD, Sort.SCHEMA, Sort.STYLE


class Evidence(IntEnum):
    NONE = 0
    RARE = auto()  # a plain word that is seldom used for anything else
    DISTINCTIVE = auto()
    QUALIFIED = auto()  # its owner is named too


class Site(NamedTuple):
    """A mention in an edit, with what is around it."""

    path: str
    mention: Mention
    nearby: str  # the code of its function, or of the lines next to it
    text: str  # of its file
    is_code: bool  # its file has a grammar, and is no data

    @property
    def in_query(self) -> bool:
        is_sql = self.mention.in_sentence or language_of(self.path) == "sql"
        return is_sql and bool(_QUERY.search(self.nearby))

    @property
    def is_written_as_name(self) -> bool:
        """Whether it is written as a name, and not as a word in a sentence or a method's call."""
        mention = self.mention
        if mention.is_attribute or mention.is_part:
            return not mention.is_called or without_accessor(mention.name) != mention.name
        return mention.is_whole_string or (mention.is_quoted and not mention.in_sentence)


def can_reach(site: Site, path: str) -> bool:
    """Whether a mention can mean anything in a file that the resolver would not find there."""
    mention = site.mention
    if language_of(path) in (None, *DATA) or path.endswith(("schema.rb", "models.py")):
        return True
    if mention.is_quoted:
        is_word = mention.in_sentence and not is_compound(mention.name) and "/" not in mention.name
        return not is_word or site.is_written_as_name or site.in_query or mention.lead == "class"
    if not (site.is_code and related(path, language_at(site.path))):
        return True
    is_accessor = without_accessor(mention.name) != mention.name
    return mention.is_label or mention.is_part or is_accessor or mention.name.isupper()


def evidence(site: Site, path: str, definition: Definition) -> Evidence:
    """Return how sure it is that a mention means a definition in the file at `path`."""
    mention, sort = site.mention, definition.sort
    if sort is Sort.ROUTE:
        return Evidence.DISTINCTIVE if _is_route(mention, definition) else Evidence.NONE
    if not _can_be_spelled(mention, path, definition) or not _can_stand(site, path, definition):
        return Evidence.NONE
    if _is_led(site, path, definition) or _names_owner(site, path, definition):
        return Evidence.QUALIFIED
    if definition.is_entry or _is_any_string(site, definition):
        return Evidence.NONE
    if sort is Sort.KEY and language_of(path) == "sql" and site.in_query:
        return Evidence.NONE  # a query names its table
    if mention.is_label and site.is_code and not mention.is_quoted and sort is not Sort.SCHEMA:
        return Evidence.NONE  # any function may have such a parameter
    if is_compound(definition.name):
        return Evidence.DISTINCTIVE
    is_nested = definition.symbol and definition.symbol.parent
    is_long = not is_nested or (len(mention.name) > _SHORT and not mention.is_attribute)
    is_rare = is_long and mention.name == definition.name and mention.name.lower() not in _COMMON
    is_key = sort is Sort.KEY and site.is_code and site.is_written_as_name
    return Evidence.RARE if is_key and is_rare else Evidence.NONE


def _is_route(mention: Mention, route: Definition) -> bool:
    """Whether a path means a route that it ends like. One word is too little after any prefix."""
    prefix = stems(mention.name.rpartition(route.key)[0]) - {"api", "v"}
    return route.key.count("/") > 1 or not prefix or _has_owner(prefix, route)


def _is_any_string(site: Site, definition: Definition) -> bool:
    """Whether a string may well be spelled so by chance: `"Content-Type"` and `content_type`."""
    mention = site.mention
    if not (site.is_code and mention.is_quoted):
        return False
    if mention.name != definition.name:
        return "-" in mention.name or definition.sort is Sort.FIELD
    return definition.sort is Sort.SYMBOL


def _is_led(site: Site, path: str, definition: Definition) -> bool:
    """Whether the word before a mention qualifies it. Any script may have a `$name` of its own."""
    lead = site.mention.lead
    if lead == "$" and not is_compound(definition.name):
        return lead in definition.leads and _knows_file(site, path)
    return lead in definition.leads


def _knows_file(site: Site, path: str) -> bool:
    name = re.escape(imported_name(path).lstrip("_"))
    return path == site.path or bool(name and re.search(rf"""\b{name}[."']""", site.text))


def _can_be_spelled(mention: Mention, path: str, definition: Definition) -> bool:
    if mention.is_part and definition.sort not in (Sort.FIELD, Sort.SCHEMA, Sort.KEY):
        return False
    if mention.name == definition.name:
        return True
    if key_of(mention.name) != definition.key and definition.sort is not Sort.SCHEMA:
        makers = ("python",) if DJANGO_SUFFIX.search(mention.name) else _WITH_ACCESSORS
        return definition.sort is Sort.FIELD and language_of(path) in makers
    if definition.sort is Sort.STYLE:
        return mention.is_attribute  # as a CSS module exports it
    if definition.sort is Sort.KEY and not is_compound(definition.name):
        return False
    return definition.sort in _RESPELLED and not mention.name.isupper()


def _can_stand(site: Site, path: str, definition: Definition) -> bool:
    """Whether a name of this sort can be used in such a place."""
    mention, sort = site.mention, definition.sort
    if is_terraform(path) and is_terraform(site.path):
        is_beside = posixpath.dirname(path) == posixpath.dirname(site.path)
        if definition.leads == ("output",):
            return not is_beside and bool(re.search(r"\b(?:module\.|outputs)", mention.before))
        if is_beside:
            return mention.lead in definition.leads
        return definition.leads == ("var",) and 'module "' in site.nearby and not mention.lead
    if sort is Sort.KEY:
        if mention.is_label and not mention.is_quoted and language_of(path) != "sql":
            return False
        file = path.rpartition("/")[2]
        # A tool reads these, and their keys are the names of packages and commands.
        is_for_tool = (file in MANIFESTS or _TOOL_FILE.search(path)) and language_of(path) != "sql"
        return not is_for_tool or file in site.nearby or mention.lead in definition.leads
    if sort is Sort.CONTEXT:
        in_template = is_markup(site.path) and not (site.is_code or mention.is_whole_string)
        return in_template and is_compound(mention.name) and "{" in mention.before
    if sort is Sort.IMPORT:
        return mention.is_quoted and mention.is_attribute and mention.lead in definition.owners
    if sort in (Sort.FIELD, Sort.SYMBOL):
        if mention.is_quoted and "/" in (mention.before[-1:], mention.after[:1]):
            return False  # a part of a path
        is_prose = mention.in_sentence and not site.is_written_as_name
        return not is_prose or (sort is Sort.FIELD and site.in_query)
    if sort is Sort.STYLE:
        return mention.is_quoted or mention.before.endswith((".", "--", "$", "@", "@include "))
    if sort in (Sort.STRING, Sort.MENTIONED):
        return (
            site.is_written_as_name or mention.before.endswith(("{", "/")) or mention.name.isupper()
        )
    return True


def _names_owner(site: Site, path: str, definition: Definition) -> bool:
    mention, sort = site.mention, definition.sort
    if mention.is_attribute:
        loops = re.findall(rf"\bfor {re.escape(mention.lead)} (?:in|of) ([\w.]+)", site.nearby)
        if _has_owner(stems(" ".join([mention.lead, *loops])), definition):
            return sort is not Sort.KEY or site.is_written_as_name
    if is_terraform(path) and definition.leads == ("var",):  # an argument of its module
        folder = posixpath.basename(posixpath.dirname(path))
        return bool(folder) and f'/{folder}"' in site.nearby
    is_akin = posixpath.splitext(path)[1] == posixpath.splitext(site.path)[1]
    if sort is Sort.SCHEMA and definition.leads:  # a type, which another schema may name
        return is_akin and mention.name == definition.name and not mention.is_quoted
    if sort is Sort.OTHER:  # a command, in a script that names its file
        is_called = mention.is_called and not mention.is_attribute
        is_command = is_called or bool(_BEFORE_COMMAND.search(mention.before))
        return is_command and is_akin and not definition.leads and _knows_file(site, path)
    is_column = sort is not Sort.SYMBOL and site.in_query
    if is_column and language_of(path) == "sql" and definition.owners == (imported_name(path),):
        return True  # a table
    if not is_compound(definition.name):
        is_selected = sort is Sort.SCHEMA and "{" in site.nearby and _is_alone_or_braced(mention)
        is_anywhere = sort is Sort.FIELD or (sort is Sort.KEY and mention.name in _COMMON)
        if sort is Sort.SYMBOL or (mention.is_attribute and is_anywhere):
            return False
        is_own_key = mention.after[1:2] == ":" or (
            is_markup(site.path) and "=" in mention.before[-2:]
        )
        if sort is Sort.FIELD and mention.is_whole_string and is_own_key:
            return False  # of a dictionary, or an attribute's value
        if not (site.is_written_as_name or mention.is_label or is_column or is_selected):
            return False
    return _has_owner(stems(site.nearby.replace(mention.name, " ")), definition)


def _is_alone_or_braced(mention: Mention) -> bool:
    """Whether it stands as a field does in a GraphQL query."""
    return bool(re.search(r"\{[\w ]*$", mention.before)) or not mention.before.strip()


def _has_owner(named: Set[str], definition: Definition) -> bool:
    return any(owner and owner <= named for owner in map(stems, definition.owners))
