"""Tell whether a name that one file has lost is still defined, there or in any other file."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from memex_v1.code.languages import DATA, language_of, related
from memex_v1.code.names.definitions import (
    Definition,
    find_definitions,
    has_messages,
    is_markup,
    is_terraform,
)
from memex_v1.code.names.evidence import Evidence, Site, evidence
from memex_v1.code.names.forms import Sort
from memex_v1.code.names.mentions import has_mention
from memex_v1.code.names.spelling import spellings
from memex_v1.code.resolve import language_at
from memex_v1.guard.checks.name_changes import ChangedFile, can_define
from memex_v1.guard.checks.name_uses import EditedNames, is_derived
from memex_v1.knowledge.model.paths import is_test
from memex_v1.repo.git import GitError

_MAX_READ = 400  # files that have one of the names
_LEVEL = re.compile("[.:]")
_ASSET = re.compile(r"\.(?:s?css|png|jpe?g|gif|webp|md|txt|csv|sh)$")
_FOLDERS = re.compile(r"[\w./-]*$")
_FEW_USERS = 3
_MAX_PARSED = 30  # of those, for one name


def _is_file_name(name: str) -> bool:
    return bool(language_of(name) or is_markup(name) or _ASSET.search(name))


class Suspect(NamedTuple):
    """A mention in an edit, and the definition in a changed file that it meant."""

    file: ChangedFile
    definition: Definition
    site: Site
    evidence: Evidence

    @property
    def words(self) -> set[str]:
        """A file that defines the name has one of these."""
        lost, name = self.definition, self.site.mention.name
        if lost.sort is Sort.ROUTE:
            return {[segment for segment in lost.key.split("/") if segment != "*"][-1]}
        if lost.sort is Sort.MENTIONED:
            return {_LEVEL.split(name)[-1] or name}
        return {name} if name == lost.name else {name, *spellings(lost.name)}


class NameSearch:
    """Searches the files as an edit leaves them. The repository is searched once at most."""

    def __init__(self, edit: EditedNames, suspects: Sequence[Suspect]) -> None:
        self._edit, self._context, self._suspects = edit, edit.context, suspects

    def is_defined(self, suspect: Suspect) -> bool:
        file, lost, site, _ = suspect
        name = site.mention.name
        if lost.sort is Sort.MENTIONED:
            return self._is_in_use(suspect)
        if name != lost.name and lost.symbol and has_mention(file.path, file.new.text, name):
            return True  # a tag or an alias keeps that spelling
        near = self._having(suspect, dict.fromkeys([file.path, *self._edit.written]))
        if any(self._defines(path, suspect) for path in near):
            return True
        others = self._having(suspect, self._hits)
        if lost.sort is Sort.STYLE and len(others) > _FEW_USERS:
            return True  # what went may only have overridden a library's class
        if len(others) > _MAX_PARSED and suspect.evidence < Evidence.QUALIFIED:
            return True  # too much still uses it
        return any(self._defines(path, suspect) for path in others[:_MAX_PARSED])

    def _is_in_use(self, suspect: Suspect) -> bool:
        """Whether a string still names anything: what other code names, a nested key, or a file."""
        context, name = self._context, suspect.definition.name
        if _is_file_name(name) or suspect.file.path.endswith(name):
            return self._may_be_file(_FOLDERS.findall(suspect.site.mention.before)[0] + name)
        for path in self._having(suspect, self._hits):
            text, is_data = context.peek(path).text, language_of(path) in DATA or has_messages(path)
            if name in text and has_mention(path, text, name):
                return True
            if is_data and all(part in text for part in _LEVEL.split(name)[-2:]):
                return True
        return False

    def _may_be_file(self, written: str) -> bool:
        """Whether a path still leads somewhere, or never did."""
        context, end = self._context, f"/{written}".rpartition("./")[2].lstrip("/")
        changed = [
            p for p in (*context.changed, *self._edit.written) if f"/{p}".endswith(f"/{end}")
        ]
        if not changed or any(map(self._edit.after, changed)):
            return True
        try:
            listed = context.worktree.git.run("ls-files", "-z", "--", end, f"*/{end}")
        except GitError:
            return True
        return any(map(context.exists, listed))

    @cached_property
    def _hits(self) -> list[str]:
        """The files that may have one of the names, the changed ones first."""
        context, words = self._context, {w for each in self._suspects for w in each.words}
        # The changed files may be another branch's, and then the disk does not have their text.
        found = {*context.worktree.files_with(sorted(words)), *context.changed_if_few}
        paths = sorted(found, key=lambda path: (path not in context.changed, is_test(path), path))
        return list(filter(can_define, paths))[:_MAX_READ]

    def _having(self, suspect: Suspect, paths: Iterable[str]) -> list[str]:
        words, sources = suspect.words, {path: self._edit.after(path) for path in paths}
        having = (path for path in sources if any(word in sources[path].text for word in words))
        return [path for path in having if can_define(path) and not is_derived(path, sources[path])]

    def _defines(self, path: str, suspect: Suspect) -> bool:
        if is_test(path) and not (is_test(suspect.site.path) or path == suspect.file.path):
            return False
        return any(
            other.key in suspect.site.mention.keys and self._can_serve(path, other, suspect)
            for other in find_definitions(path, self._edit.after(path))
        )

    def _can_serve(self, path: str, other: Definition, suspect: Suspect) -> bool:
        """Whether the mention can mean another definition as well, or the lost one moved there."""
        file, lost, site, needed = suspect
        if site.mention.name == lost.name != other.name and lost.sort is not Sort.ROUTE:
            return False
        if other.parameters != lost.parameters:
            return False
        if other.sort is Sort.CONTEXT:
            can_be_key = lost.sort is Sort.CONTEXT or not site.mention.is_attribute
            return can_be_key and evidence(site, path, other) >= needed
        if other.sort is Sort.KEY and lost.sort is not Sort.KEY:
            return False  # a fixture or an old migration
        is_foreign = site.is_code and other.sort in (Sort.FIELD, Sort.SYMBOL)
        if is_foreign and not any(related(path, language_at(p)) for p in (site.path, file.path)):
            return False
        if evidence(site, path, other) >= needed:
            return True
        is_by_file = (
            lost.sort in (Sort.SYMBOL, Sort.IMPORT) and lost.symbol and not lost.symbol.parent
        )
        if is_by_file or is_terraform(path) or other.sort is Sort.IMPORT:
            return False  # the use says where the definition must be
        before = file.old if path == file.path else self._context.at_start(path)
        return all(each.identity != other.identity for each in find_definitions(path, before))
