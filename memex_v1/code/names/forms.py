"""List the forms in which a line defines a name, where no outline has that name."""

import posixpath
import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from memex_v1.code.languages import language_of


class Sort(Enum):
    """The sorts of definition. Each is used in its own ways."""

    KEY = auto()  # of a data file; also a table or a column
    FIELD = auto()  # of a class, in a language with a grammar
    IMPORT = auto()  # a name that a module takes in, and that a test may patch there
    SYMBOL = auto()  # any other symbol there
    SCHEMA = auto()  # a type or field that code is generated from
    STYLE = auto()  # a class or variable of a style sheet
    ROUTE = auto()  # the path of a URL
    STRING = auto()  # a name that is used as a string: an event's, a route's, a message's
    MENTIONED = auto()  # such a name that nothing defines: it lives while any code has it
    CONTEXT = auto()  # a key or a keyword argument, which code may hand to a template
    OTHER = auto()  # a function, variable, target or resource, in a file without a grammar


class Form(NamedTuple):
    files: str  # a pattern for the end of their paths
    sort: Sort
    line: str  # a pattern with the group `name`, and perhaps `lead`
    leads: str = ""  # the words that may stand before a use, and so qualify it
    opens: bool = False  # it is the owner of the indented definitions below it
    inside: str = ""  # how its block starts, if that matters
    owner: str = ""  # a pattern that finds its owner in the line


MARKUP = r"\.(?:\w*html?[\w-]*|vue|svelte|astro|erb|jinja2?|twig|hbs|njk|liquid|heex|ejs|xml|svg)"
DATA_FILES = r"\.(?:ya?ml|json)"
MESSAGES = r"/(?:locales?|i18n|intl|lang|translations)\b.*[/_.-][a-z]{2}(?:[-_][A-Za-z]+)?(?=[/.])"
TERRAFORM = r"\.(?:tf|hcl)"
ENVIRONMENT = "$ env environ getenv Getenv ENV"

_GRAPHQL = r"\.(?:graphqls?|gql)"
_SCHEMAS = rf"\.(?:prisma|proto|thrift)|{_GRAPHQL}"
_STYLES = r"\.(?:css|scss|sass|less|styl|pcss)"
_MAKE = r"[Mm]akefile|\.mk|[Jj]ustfile"
_SCRIPTS = rf"\.(?:sh|bash|zsh|ksh|fish|ps1)|\benv\.\w+|Dockerfile[\w.]*|/[\w-]+|{_MAKE}"
_MESSAGES = rf"{MESSAGES}.*\.(?:[jt]s|php|json)"
_ROUTES = r"urls\.py|[Rr]out.*"
_SETTINGS = r"\.(?:properties|ini|cfg|conf|ftl)"
_PROGRAMS = "<programs>"  # stands for any file that has no grammar, and is none of the following
_NO_PROGRAMS = "|".join([MARKUP, TERRAFORM, _SCHEMAS, _STYLES, _SCRIPTS, _SETTINGS, r"\.pot?"])

_NAME = r"(?P<name>[^\W\d][\w-]*)"
_DOTTED = r"(?P<name>[^\W\d][\w.:-]*)"
_STRING = rf"""["']{_DOTTED}["']"""
_PATH = r"""r?["'`](?:[A-Z]+ )?(?P<name>/[^"'`\s]*)["'`]"""
_RELATIVE_PATH = r"""r?["']\^?(?P<name>[^"'\s/]*/[^"'\s]*?)\$?["']"""
_ROUTER = r"(?:@\w+\.|#\[|^\s*|\b(?:app|server|fastify|\w*[Rr]outer|routes?|r|group)\.|Route::)"
_VERB = r"(?i:get|post|put|patch|delete|all|any|route|websocket)"
_HANDLER = r"(?:Mapping|@Path|\bHandle(?:Func)?|\.Map[A-Z]\w+|\.[A-Z]{3,6}|add_url_rule|\bRoute)"
_TYPE = r"(?:model|message|type|input|interface|enum|union|scalar|service|struct|view)"
_CLASS = r"(?:defmodule|class|object|trait|mixin|enum|struct)"
_MEMBER = (
    r"(?i:def|defmacro|defdelegate|defn|defun|define|function|func?|fn|sub|subroutine|proc|procedure"
    r"|val|var|const|final)"
)
_PUBLIC = r"(?!local |private )(?:\w+ ){0,3}"
_TYPED = r"^\s{0,2}(?!return|await|new|throw|if|while)\w[\w<>?, ]{0,80}?[\w>?]"  # before a name
_CLASSES = "class className styles"
_PASSING = r"[\w.-]* +[\w\\]|.*\$\{?(?P=name)(?![\w]|:[-=])"  # to one command, or added to
_EXPORT = r"(?:(?:export|readonly|declare(?: -\w+)?|ENV|ARG) +)?"

_FORMS = (
    Form(_SCHEMAS, Sort.SCHEMA, rf"^\s*(?:extend )?{_TYPE} +{_NAME}", "db prisma tx pb", True),
    Form(r"\.prisma", Sort.SCHEMA, rf"^\s+{_NAME}(?:\s+[A-Z@]|\s*$)"),
    Form(r"\.proto", Sort.SCHEMA, rf"(?<!option )(?<![\w-]){_NAME}\s*=\s*\d+\s*[;\[]"),
    Form(r"\.proto", Sort.SCHEMA, rf"\b(?:rpc|oneof) +{_NAME}"),
    Form(_GRAPHQL, Sort.SCHEMA, rf"(?:^\s+|\{{ *){_NAME}(?:\([^()]*\))?: *\[*[A-Z]"),
    Form(_GRAPHQL, Sort.SCHEMA, rf"[(,] *{_NAME}: *\[*[A-Z]", owner=r"(\w+)\("),
    Form(r"\.py", Sort.SCHEMA, rf"related_name={_STRING}", owner=r"\(\W?(?:\w+\.)?([A-Z]\w*)"),
    Form(_GRAPHQL, Sort.SCHEMA, rf"^\s+{_NAME}\(?\s*$", inside="enum "),
    Form(_GRAPHQL, Sort.SCHEMA, rf"^\s+{_NAME}\($", inside="type "),
    Form(r"schema\.rb", Sort.SCHEMA, rf"^\s*create_table {_STRING}", opens=True),
    Form(r"schema\.rb", Sort.SCHEMA, rf"^\s*t\.(?!index)\w+ {_STRING}"),
    Form(r"\.exs?", Sort.SCHEMA, rf"^\s*field[ (]:{_NAME}"),
    Form(TERRAFORM, Sort.OTHER, rf'^variable +"?{_NAME}', "var"),
    Form(TERRAFORM, Sort.OTHER, rf"^(?:  |\t){_NAME}\s*=", "local", inside="locals"),
    Form(TERRAFORM, Sort.OTHER, rf'^(?:resource|data) +"(?P<lead>\w+)" +"{_NAME}'),
    Form(TERRAFORM, Sort.OTHER, rf'^(?P<lead>module|output) +"{_NAME}'),
    Form(_STYLES, Sort.STYLE, rf"(?<![\d)/])\.{_NAME}(?![\w-]|[^{{]*;)", _CLASSES),
    Form(MARKUP, Sort.STYLE, rf"^\s*\.{_NAME}(?![\w-])[^;()=]*[{{,]", _CLASSES),
    Form(f"{_STYLES}|{MARKUP}", Sort.STYLE, rf"(?<![\w-])--{_NAME}\s*:", "var"),
    Form(_STYLES, Sort.STYLE, rf"^\s*[$@]{_NAME}\s*:", "$"),
    Form(_STYLES, Sort.STYLE, rf"^\s*@(?:mixin|function) +{_NAME}", "include"),
    Form(_MAKE, Sort.OTHER, rf"^{_NAME} *:(?![:=])", "make MAKE just"),
    Form(_MAKE, Sort.OTHER, rf"^(?:export )?{_NAME}(?: *[:?]| +)=", "$"),
    Form(_SCRIPTS, Sort.OTHER, rf"^\s*{_EXPORT}{_NAME}=(?!{_PASSING})", ENVIRONMENT),
    Form(DATA_FILES, Sort.OTHER, r"""^\s*- ["']?(?P<name>[A-Z][A-Z\d_]+)=""", ENVIRONMENT),
    Form(DATA_FILES, Sort.ROUTE, r"""^\s+["']?(?P<name>/[^"'\s:]+)["']?:"""),
    Form(_SCRIPTS, Sort.OTHER, rf"^\s*(?:function +|(?=[\w-]+ *\(\))){_NAME}"),
    Form(_PROGRAMS, Sort.OTHER, rf"^\s*(?:\w+ ){{0,3}}{_CLASS} +(?:\w+\.)*{_NAME}", opens=True),
    Form(_PROGRAMS, Sort.OTHER, rf"^\s{{0,4}}\(?{_PUBLIC}{_MEMBER} +(?:\w+[.:])*{_NAME}"),
    Form(_PROGRAMS, Sort.OTHER, rf"^\s*(?:\w+\.)*{_NAME} *(?:=|<-) *function\b"),
    Form(_PROGRAMS, Sort.OTHER, rf"^(?:let +(?:rec +)?|(?=\w+ ::? |\w+\(.*(?:->|:-))){_NAME}"),
    Form(_PROGRAMS, Sort.OTHER, rf"{_TYPED} {_NAME}\([^()]*\) *\{{"),
    Form(r"\.(?:dart|groovy)", Sort.OTHER, rf"{_TYPED} {_NAME}(?:[(;]| =)"),
    Form(_SETTINGS, Sort.STRING, rf"^{_DOTTED}\s*="),
    Form(r"\.pot?", Sort.STRING, rf"^msgid {_STRING}"),
    Form(r"/values/\w+\.xml", Sort.STRING, rf" name={_STRING}", "string"),
    Form(_MESSAGES, Sort.STRING, r"""^\s*["']?(?P<name>[^\W\d][\w.-]*)["']?\s*(?::|=>)"""),
    Form(_ROUTES, Sort.STRING, rf"\bname(?:=|: ?|\(){_STRING}", "url reverse redirect route"),
    Form(r"\.(?:py|php|go)", Sort.CONTEXT, rf"""["']{_NAME}["'](?::| =>|\] = )"""),
    Form(r"\.py", Sort.CONTEXT, rf"(?:[(,] ?|^\s+){_NAME}=(?!=)"),
    Form("", Sort.STRING, rf"\b(?:[Ee]mit|[Pp]ublish|CustomEvent)\(\s*{_STRING}"),
    Form("", Sort.ROUTE, rf"{_ROUTER}{_VERB}[( ]\s*{_PATH}"),
    Form("", Sort.ROUTE, rf"\.{_VERB}\({_PATH}, *(?:async|func|\(\w*[,:)])"),
    Form("", Sort.ROUTE, rf"{_HANDLER}\((?:\w+ ?= ?)?{_PATH}"),
    Form(r"urls\.py", Sort.ROUTE, rf"(?:path\(|^\s+){_RELATIVE_PATH}"),
    Form(rf"{_ROUTES}|\.[jt]sx", Sort.ROUTE, rf"\bpath(?:=|: ?){_PATH}"),
)


@lru_cache(maxsize=1024)
def forms_for(path: str) -> list[tuple[Form, re.Pattern[str]]]:
    return [(form, re.compile(form.line)) for form in _FORMS if is_one_of(form.files, path)]


def is_one_of(files: str, path: str) -> bool:
    if files == _PROGRAMS:
        return language_of(path) is None and not is_one_of(_NO_PROGRAMS, path)
    stem, suffix = posixpath.splitext(path)
    return bool(re.search(f"(?:{files})$", f"/{stem}{suffix.lower()}"))
