"""Find the names that someone's change took away, and that an edit's new lines use.

It works by spelling, in any file, and so reaches what the resolver cannot: strings, templates,
schemas, scripts and generated accessors. A name is lost if the agent knew its definition, and no
file defines it now. A key or a column also counts if its value or type has changed, and if
only the rest of the edited function uses it.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import accumulate, islice

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.languages import DATA, language_of
from memex_v1.code.lines import Hunk
from memex_v1.code.names.definitions import has_messages
from memex_v1.code.names.evidence import Evidence, Site, can_reach, evidence
from memex_v1.code.names.forms import Sort
from memex_v1.code.names.spelling import is_compound
from memex_v1.code.outline import RETIRED, TEXT, Reference, Symbol
from memex_v1.guard.checks.name_changes import (
    ChangedFile,
    changed_files,
    changed_paths,
    unread_definers,
)
from memex_v1.guard.checks.name_search import NameSearch, Suspect
from memex_v1.guard.checks.name_uses import EditedNames
from memex_v1.guard.grounding.compare import addition_finding, compare_symbol, line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import SeenSymbol, seen_definition
from memex_v1.guard.verdict.finding import CodeFinding, Region, Role, Use

_MAX_BYTES = 400_000  # of the files whose definitions are looked for
_FEW_WORDS, _MANY_WORDS = 30, 400  # different ones, in an edit
_MAX_SUSPECTS = 100
_MAX_NAMESAKES = 200  # in one file
_PARAMETER = re.compile(r"\{\w+|%\w")  # of a message
_FEW_LINES = 8  # that stand in a removed symbol's place, and are shown with it


def lost_names(
    context: CheckContext, groundings: Sequence[Grounding]
) -> Iterator[tuple[Reference, CodeFinding]]:
    """Yield each finding with a reference that stands for the name's use."""
    paths = changed_paths(context)
    has_data = any(language_of(path) in DATA for path in paths)
    if not paths or not (edit := EditedNames(context, groundings, has_data)).keys:
        return
    if len(edit.keys) <= _FEW_WORDS:  # to place them all costs less than to diff a file
        every = edit.sites(edit.keys)
        if not (paths := [path for path in paths if any(can_reach(s, path) for s in every)]):
            return
    files = changed_files(context, paths, edit.keys)
    files += unread_definers(context, files, edit.keys)
    keys = edit.keys & set().union(*(file.touched.keys for file in files))
    if len(edit.keys) > _MANY_WORDS:  # to parse the changed files costs less than to place them all
        files = _likeliest(files, keys)
        keys &= set().union(*(file.differing_keys for file in files))
    sites = edit.sites(keys)
    files = _likeliest(files, set().union(*(site.mention.words for site in sites)))
    found = (suspect for file in files for suspect in _suspects(edit, file, sites))
    suspects = list(islice(found, _MAX_SUSPECTS))
    search = NameSearch(edit, suspects)
    for suspect in suspects:
        site, row = suspect.site, suspect.site.mention.row
        for finding in _findings(context, search, suspect):
            use = Use(site.path, row + 1, edit.scope_of(site), edit.after(site.path).lines[row])
            reference = Reference((TEXT, site.mention.name), use.scope, row, row + 1)
            yield reference, replace(finding, role=edit.role_of(site), uses=(use,))


def _likeliest(files: Sequence[ChangedFile], keys: Set[str]) -> list[ChangedFile]:
    """Pick the files that have some of these keys. Long ones tell the most."""
    having = (file for file in files if not file.touched.keys.isdisjoint(keys))
    ranked = sorted(having, key=lambda file: -max(map(len, file.touched.keys & keys)))
    sizes = accumulate((len(file.old.text) for file in ranked), initial=0)
    return [file for file, size in zip(ranked, sizes, strict=False) if size < _MAX_BYTES]


def _suspects(edit: EditedNames, file: ChangedFile, sites: Sequence[Site]) -> Iterator[Suspect]:
    """Yield the definitions that the mentions most surely meant, if they may have changed."""
    for site in sites:
        if file.touched.keys.isdisjoint(site.mention.words) or not can_reach(site, file.path):
            continue
        spelled = [each for key in sorted(site.mention.keys) for each in file.defined.get(key, ())]
        if edit.role_of(site) is Role.NEARBY:
            spelled = [each for each in spelled if each.sort is Sort.KEY]
        if not any(map(file.may_differ, spelled)):
            continue
        rated = [(evidence(site, file.path, each), each) for each in spelled[:_MAX_NAMESAKES]]
        best = max(rating for rating, _ in rated)
        # A plain word that a file has in many places does not tell which of them was meant.
        is_telling = len(spelled) == 1 or is_compound(site.mention.name) or site.in_query
        for definition in (each for rating, each in rated if rating == best != Evidence.NONE):
            is_known = file.seen >> definition.row & 1 or (
                best > Evidence.RARE and is_telling and edit.has_met(site, definition)
            )
            is_suspect = is_known and file.may_differ(definition)
            if is_suspect and not edit.means_other(site, file.path, definition):
                yield Suspect(file, definition, site, best)


def _findings(context: CheckContext, search: NameSearch, suspect: Suspect) -> Iterator[CodeFinding]:
    file, definition, symbol = suspect.file, suspect.definition, suspect.definition.symbol
    if symbol is None:
        hunks = [hunk for hunk in file.touched.hunks if hunk.removed >> definition.row & 1]
        if hunks and not search.is_defined(suspect):
            yield replace(_lost_lines(file, hunks[0]), remark=_remark(context, suspect))
    elif definition.sort is Sort.KEY:
        changes = _changed_keys(context, file, symbol)
        yield from (change for change in changes if _matters(change, search, suspect))
    elif (compared := _compared(context, file, symbol)) and not search.is_defined(suspect):
        yield _with_replacement(compared, file.touched.hunks)


def _lost_lines(file: ChangedFile, hunk: Hunk) -> CodeFinding:
    finding = line_finding(Role.USED, file.path, file.old, file.new, [hunk])
    if not hunk.added:
        return replace(finding, change=Change.REMOVED)
    old, new = finding.old._replace(rows=hunk.removed), finding.new._replace(rows=hunk.added)
    return replace(finding, old=old, new=new, change=Change.INTERFACE)


def _remark(context: CheckContext, suspect: Suspect) -> str:
    file, name = suspect.file, suspect.definition.name
    if not file.new:
        copies = (p for p in context.changed_if_few if context.peek(p).version == file.old.version)
        return next((f"moved to {quoting.name(path)}" for path in copies), "")
    if "reverse" in suspect.definition.leads:
        return f"the route {quoting.name(name)} went, or takes other parameters"
    return f"no longer has {quoting.name(name)}"


def _matters(finding: CodeFinding, search: NameSearch, suspect: Suspect) -> bool:
    """Whether a key's change matters. Only code that spells it as it is rests on its value."""
    file, definition, site, _ = suspect
    is_gone = finding.change in (Change.REMOVED, Change.RENAMED, Change.MOVED)
    if has_messages(file.path):  # other languages may keep it, and its wording is free
        lines = "".join(finding.old.lines), "".join(finding.new.lines)
        return is_gone or len({frozenset(_PARAMETER.findall(line)) for line in lines}) > 1
    if finding.remark or (site.is_code and site.mention.name == definition.name):
        return True
    return is_gone and not search.is_defined(suspect)


def _changed_keys(context: CheckContext, file: ChangedFile, key: Symbol) -> Iterator[CodeFinding]:
    """Yield the changes in a key and in the YAML anchors that it takes, or a migration of it."""
    if key.type == RETIRED and key.name not in file.old.outline.symbols:
        if not seen_definition(context, file.path, key.name):
            remark = f"a new migration changes {key.name}"
            yield addition_finding(Role.USED, Region(file.path, file.new, key.rows), remark)
        return
    symbols = file.old.outline.symbols.values() if key.bases else ()
    for each in (key, *(anchor for anchor in symbols if anchor.type in key.bases)):
        if finding := _compared(context, file, each):
            yield finding


def _compared(context: CheckContext, file: ChangedFile, symbol: Symbol) -> CodeFinding | None:
    seen = seen_definition(context, file.path, symbol.name)
    if seen is None:
        known = context.seen.get(file.path)
        if known and known.knows_absent(context.content, symbol.name):
            return None
        seen = SeenSymbol(file.old, symbol, 0)
    return compare_symbol(context, Role.USED, file.path, seen)


def _with_replacement(finding: CodeFinding, hunks: Sequence[Hunk]) -> CodeFinding:
    """Add to a removal the few lines that stand in its place, which may have the new name."""
    rows = sum(hunk.added for hunk in hunks if hunk.removed & finding.old.rows)
    if finding.new.symbol or rows.bit_count() > _FEW_LINES:
        return finding
    return replace(finding, new=finding.new._replace(rows=rows))
