import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memex_v1.knowledge.model.fact import FactKind
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.storage.sqlite import matrix
from memex_v1.knowledge.storage.sqlite import vectors as tables
from tests.vectors.samples import ASKED, DISK, LOGIN, MONEY, PARAPHRASES, SampleNotes


@pytest.fixture
def other(world):
    """The same state, as another process has it."""
    with closing(ProjectManager(world.home)) as manager:
        yield SampleNotes(manager)


def test_a_note_is_found_in_other_words_and_not_by_another_topic(samples):
    ids = {text: samples.add(text) for text in (MONEY, LOGIN, DISK)}
    for text, question in ASKED.items():
        assert samples.found(question) == [ids[text]]
    assert samples.found("a recipe for apple pie") == samples.found(" \n") == []
    assert SampleNotes(samples.manager, "another").found(MONEY) == []


def test_nothing_is_embedded_or_imported_until_a_model_is_chosen(tmp_path):
    script = """if True:
        import sys, pathlib
        from memex_v1.knowledge.projects.manager import ProjectManager
        from memex_v1.knowledge.storage.protocol import FactFilter
        meaning = ProjectManager(pathlib.Path(sys.argv[1])).semantic
        meaning.warm_up()
        print(meaning.near("p", "text", FactFilter()), meaning.backfill("p"), meaning.trouble)
        print({"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & sys.modules.keys())
    """
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert said.split() == ["[]", "0", "set()"]


def test_a_selective_filter_reaches_past_nearer_notes(samples):
    for number in range(12):
        samples.add(f"{MONEY} See report {number}.")
    far = samples.add("Prices are rounded when shown.", area="ui", tags=["shown"], importance=5)
    assert far not in samples.found(MONEY, limit=12)
    for where in ({"area": "UI"}, {"tag": "shown"}, {"importance": 5}, {"ids": [far]}):
        assert samples.found(MONEY, limit=2, **where) == [far]
    assert samples.found(MONEY, limit=2, kind=FactKind.DECISION) == []
    cosines = [near.cosine for near in samples.near(MONEY, limit=5)]
    assert len(cosines) == 5 and cosines == sorted(cosines, reverse=True)


def test_what_another_process_writes_revises_and_ends_is_seen(samples, other):
    assert samples.found(MONEY) == []
    id = other.add(MONEY)
    assert samples.found(MONEY) == [id]
    other.revise(id, LOGIN)
    assert samples.found(MONEY) == samples.found(LOGIN) == []  # its vector is of the old text
    assert other.backfill() == 1
    assert (samples.found(MONEY), samples.found(LOGIN)) == ([], [id])
    other.end(id)
    assert (samples.found(LOGIN), samples.found(LOGIN, ended=True)) == ([], [id])
    other.manager.local.purge("shop")
    again = other.add(LOGIN)
    assert samples.found(LOGIN, ended=True) == [again]


def test_fill_goes_on_where_it_stopped_and_takes_up_what_is_restored(samples):
    gone, *_ = [samples.add(text, embed_facts=False) for text in (MONEY, LOGIN, DISK, *PARAPHRASES)]
    samples.add("Thumbnails are served from the CDN.")
    samples.end(gone)
    assert [samples.backfill(3), samples.backfill(3), samples.backfill(3)] == [3, 1, 0]
    assert samples.semantic.coverage("shop") == (5, 5) and not samples.semantic.is_behind("shop")
    samples.restore(gone)
    assert samples.backfill() == 1 and samples.found(ASKED[MONEY]) == [gone]


def test_vectors_are_read_across_pages_and_blocks(samples, other, monkeypatch):
    monkeypatch.setattr(tables, "_PAGE", 2)
    monkeypatch.setattr(matrix, "_BLOCK", 3)
    ids = {text: other.add(text) for text in (MONEY, LOGIN, DISK, *PARAPHRASES, *ASKED.values())}
    assert {text: samples.found(text, limit=1)[0] for text in ids} == ids


def test_threads_write_and_search_at_once(samples):
    def write_and_find(number):
        id = samples.add(text := f"{DISK} It happened on day {number}.")
        return id in samples.found(text)

    samples.semantic.warm_up("shop")
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_find, range(24)))
    assert (
        samples.manager.local.count("shop", FactFilter())
        == samples.semantic.coverage("shop")[0]
        == 24
    )


def test_a_paraphrase_is_the_same(samples):
    id = samples.add(PARAPHRASES[0])
    assert [(near.id, near.is_same) for near in samples.near(PARAPHRASES[1])] == [(id, True)]
    assert samples.semantic.duplicates("shop", PARAPHRASES[1], FactFilter()) == [id]


_LONG = " ".join([MONEY, LOGIN, DISK] * 4)


@pytest.mark.parametrize(
    ("one", "another"),
    [
        ("The URL is missing a leading slash.", "The URL is missing a trailing slash."),
        ("Run the migrations before the deploy.", "Run the migrations after the deploy."),
        (
            "The parser calls the lexer for each token.",
            "The lexer calls the parser for each token.",
        ),
        ("The request timeout is 30 seconds.", "The request timeout is 60 seconds."),
        (f"{_LONG} Use Redis.", f"{_LONG} {' '.join(reversed(_LONG.split()))} Use files."),
        (f"{MONEY} ราคา", f"{MONEY} ภาษี"),
    ],
    ids=["opposite", "order", "roles", "amount", "cut off", "unreadable"],
)
def test_another_statement_is_not_the_same_however_near(samples, one, another):
    samples.add(one)
    [near] = samples.near(another)
    assert near.cosine > 0.9 and not near.is_same


def test_a_script_that_the_model_cannot_read_is_left_to_keywords(samples):
    samples.add("ราคาถูกเก็บเป็นจำนวนเต็มสตางค์")
    assert samples.found("ผู้ใช้ถูกออกจากระบบ") == [] and samples.semantic.coverage("shop") == (0, 1)


def test_odd_and_huge_texts_are_embedded(samples):
    ids = [samples.add(f"{MONEY} \ud800\0\ufeff"), samples.add(MONEY * 1_300)]
    assert set(samples.found(f"{MONEY}\udc80")) == set(ids) and not samples.semantic.trouble
