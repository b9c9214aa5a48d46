"""Say which files an answer could not read, where it has found no user of some code."""

from collections.abc import Collection, Iterator

from memex_v1.code import quoting
from memex_v1.code.languages import DATA, language_of
from memex_v1.knowledge.answers.budget import Section, section
from memex_v1.knowledge.answers.packet import Item
from memex_v1.knowledge.model.paths import may_be_code
from memex_v1.knowledge.query.view import ProjectView

_TITLE = "Not read, so a use there would not be listed"
_CHECKED = 200  # files that have one of the words


def unread_files(view: ProjectView, words: Collection[str]) -> Section:
    """List the submodules that the graph lacks, and files with these words that it cannot read."""
    found = [*unread_submodules(view).items(), *_files(view, words)]
    shown = [(path, why) for path, why in found if not view.is_hidden(path)]
    return section(_TITLE, shown, lambda each: _item(*each), 10)


def _item(path: str, why: str) -> Item:
    return Item(quoting.name(path), why, paths=[path])


def unread_submodules(view: ProjectView) -> dict[str, str]:
    """Describe each submodule that the graph lacks, by its folder with a slash."""
    listed = view.code.checkout.submodules.listed() if view.code.checkout else {}
    return {
        f"{folder}/": f"a submodule that is not {'in the graph' if location else 'checked out'}"
        for folder, location in listed.items()
        if folder not in view.repo_view.submodules
    }


def _files(view: ProjectView, words: Collection[str]) -> Iterator[tuple[str, str]]:
    if not (words and view.moment.is_present and view.code.checkout):
        return
    for path in list(filter(may_be_code, view.code.worktree.files_with(words)))[:_CHECKED]:
        language = language_of(path)
        if language is None:
            yield path, "has the name; memex has no grammar for it"
        elif language not in DATA:
            source = view.code.read(path)
            if source.language is None or source.is_unparsed:
                yield path, "has the name; it is too large, or does not parse"
            elif source.outline.damage:
                yield path, "has the name; a part of it does not parse"
