"""No damaged file makes memex's own code raise. For longer runs, pass `--mutants`."""

import pytest

from memex_v1.code import lines
from memex_v1.code.languages import LANGUAGES
from memex_v1.code.parse import failures
from memex_v1.code.source import TOP_LEVEL, Source
from tests.fuzz.mutants import mutants


def ask_everything(before, after):
    symbols = after.outline.symbols
    after.shapes([*symbols, TOP_LEVEL])
    after.references(after.rows)
    after.local_names(after.rows)
    after.declarations(after.rows)
    Source(after.format, after.text).calls_and_imports()
    for old, new in ((before, after), (after, before)):
        old.edited(Source(new.format, new.text), lines.diff(old.lines, new.lines))


@pytest.mark.parametrize("language", LANGUAGES)
def test_damaged_files_raise_nothing(language, request):
    seed, count = map(request.config.getoption, ("--mutant-seed", "--mutants"))
    errors = {}
    for path, sample, mutant in mutants(language, seed, count):
        before, after = Source.of(path, sample), Source.of(path, mutant)
        ask_everything(before, after)
        for source in (before, after):
            why = failures.reason(source.format, source.text)
            if why and not why.startswith("the grammar"):
                errors[why] = min(errors.get(why, source.text), source.text, key=len)
    assert not errors, "\n".join(f"{why}: {text!r}" for why, text in errors.items())
