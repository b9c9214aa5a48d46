"""What reads and own edits leave in a snapshot, on text alone: no git and no daemon."""

from pathlib import Path

from memex_v1.code.lines import diff, pick, row_numbers, span
from memex_v1.code.source import Source
from memex_v1.guard.events import Excerpt, OutputLine
from memex_v1.guard.snapshot.match_output import match
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile
from memex_v1.repo.content import ContentStore

TEXT = "def price(item):\n    return 1\n\n\ndef label(item):\n    return 2\n"
FIRST = Source.of("lib.py", TEXT)
BOTH_CHANGED = Source.of("lib.py", TEXT.replace("1", "10").replace("2", "20"))
PRICE, LABEL = span(0, 2), span(4, 6)


def after_reading(*reads):
    content = ContentStore()
    seen = SeenFile.unseen(content.keep(reads[0][0]))
    for source, rows in reads:
        seen.see(content, source, rows)
    return content, seen


def test_reads_of_one_version_add_up():
    content, seen = after_reading((FIRST, PRICE))
    assert seen.symbols(content) == {seen.latest: ["price"]}
    seen.see(content, FIRST, LABEL)
    assert seen.is_one_version and seen.latest == (FIRST.version, PRICE | LABEL)


def test_a_symbol_whose_change_was_missed_stays_at_the_version_that_was_seen():
    content, seen = after_reading((FIRST, FIRST.rows), (BOTH_CHANGED, PRICE))
    assert seen.latest.version == BOTH_CHANGED.version
    assert {name: rows.version for name, rows in seen.stale.items()} == {"label": FIRST.version}
    assert content.source(seen.believed.version).text == TEXT.replace("1", "10")


def test_reading_the_rest_ends_the_staleness():
    _, seen = after_reading((FIRST, FIRST.rows), (BOTH_CHANGED, PRICE), (BOTH_CHANGED, LABEL))
    assert seen.is_one_version and seen.latest.version == BOTH_CHANGED.version


def test_an_unchanged_symbol_stays_seen_when_lines_come_above_it():
    shifted = Source.of("lib.py", f"import os\n{TEXT}")
    _, seen = after_reading((FIRST, LABEL), (shifted, span(0, 1)))
    assert not seen.stale
    assert pick(shifted.lines, seen.latest.rows) == ["import os", *pick(FIRST.lines, LABEL)]


def test_an_own_edit_shows_its_lines_and_not_the_changes_of_others():
    content, seen = after_reading((FIRST, FIRST.rows))
    edited = Source.of("lib.py", BOTH_CHANGED.text.replace("10", "11"))
    seen.write(content, BOTH_CHANGED, edited, diff(BOTH_CHANGED.lines, edited.lines))
    assert "label" in seen.stale
    assert content.source(seen.believed.version).text == TEXT.replace("1", "11")


def test_a_removed_symbol_is_stale_until_a_notice_says_that_it_is_gone():
    without = Source.of("lib.py", TEXT.partition("\n\n")[0] + "\n")
    content, seen = after_reading((FIRST, FIRST.rows), (without, span(0, 1)))
    assert list(seen.stale) == ["label"] and not seen.knows_absent(content, "label")
    seen.see(content, without, 0, gone=["label"])
    assert not seen.stale and seen.knows_absent(content, "label")


def test_only_a_whole_read_shows_that_a_symbol_is_absent():
    content, seen = after_reading((FIRST, PRICE))
    assert not seen.knows_absent(content, "weigh")
    seen.see(content, FIRST, LABEL)
    assert seen.knows_absent(content, "weigh") and not seen.knows_absent(content, "price")


def test_the_first_and_the_last_readings_are_kept():
    seen = SeenFile.unseen("")
    for number in range(20):
        seen.add_reading(Reading("view", str(number), 1))
    assert [int(reading.version) for reading in seen.readings] == [*range(6), *range(14, 20)]


def matched(lines, *versions):
    [(source, rows)] = match(Excerpt([Path("lib.py")], lines), [versions])
    return source, row_numbers(rows)


def test_output_counts_only_where_the_file_has_its_lines():
    assert matched([OutputLine("def label(item):"), OutputLine("done")], FIRST) == (FIRST, [4])
    assert matched([OutputLine("def label(item):", 5)], FIRST) == (FIRST, [4])
    assert matched([OutputLine("def label(item):", 1)], FIRST) == (FIRST, [])


def test_a_file_that_changed_before_the_hook_is_matched_in_the_version_that_was_read():
    lines = [OutputLine(text) for text in FIRST.lines]
    assert matched(lines, BOTH_CHANGED, FIRST) == (FIRST, [*range(6)])
