"""One use against two versions of a definition, in every language. The tables are in fit_cases/.

A table starts with the frames of a definition and of a use, where `$$` stands for the row's text.
Then comes each change, as its two versions, with the uses that are judged against it. The changed
symbol is `f`, `f`'s class `C`, or `C`'s constructor. `¶` is a new line.
"""

from pathlib import Path

import pytest

from memex_v1.code.changes import Change, compare
from memex_v1.code.fit.judge import ChangedDefinition
from memex_v1.code.fit.judgement import Fit
from memex_v1.code.fit.usage import read_usage
from memex_v1.code.source import Source, SymbolInSource

WORDS = {
    Fit.UNAFFECTED: "fits",
    Fit.OTHER_BODY: "body",
    Fit.OTHER_DEFAULT: "default",
    Fit.IN_DOUBT: "doubt",
}


def rows():
    for file in sorted(Path(__file__).with_name("fit_cases").iterdir()):
        said = {}
        for line in filter(None, file.read_text("utf-8").split("\n")):
            head, _, text = line.partition(" ")
            if head != "?":
                said[head] = text
                continue
            use, _, expected = text.rpartition(" => ")
            framed = [
                Source.of(f"a.{file.stem}", said[frame].replace("$$", part).replace("¶", "\n"))
                for frame, part in (("defined", said["-"]), ("defined", said["+"]), ("used", use))
            ]
            yield pytest.param(*framed, expected, id=f"{file.stem}: {said['+']} ? {use}")


@pytest.mark.parametrize(("old", "new", "user", "expected"), list(rows()))
def test_a_use_is_judged(old, new, user, expected):
    assert not (old.outline.damage or new.outline.damage or user.outline.damage)
    changes = compare(old, new, old.outline.symbols)
    leaves = ("f", "C", *old.language.constructors)
    name = next(name for leaf in leaves for name in changes if name.rpartition(".")[2] == leaf)
    sides = [SymbolInSource(source, source.outline.symbols[name]) for source in (old, new)]
    word = "f" if sides[0].symbol.leaf == "f" else "C"
    uses = [use for use in user.references(user.rows) if use.chain[-1] == word]
    changed = ChangedDefinition(*sides, changes[name], with_bodies=True)
    fit, problem = max(changed.judge(read_usage(user, use, user.rows)) for use in uses)
    assert (problem or WORDS[fit]) == expected
    if problem:  # or it would not be found where the definition is known only from a use
        assert changes[name] is Change.INTERFACE
