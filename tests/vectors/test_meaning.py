import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memex_v1.knowledge.facts.model import Kind
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.sqlite import vectors as tables
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.vectors import matrix
from tests.vectors.shelf import ASKED, DISK, LOGIN, MONEY, PARAPHRASES, Shelf


@pytest.fixture
def other(world):
    """The same state, as another process has it."""
    with closing(Library(world.home)) as library:
        yield Shelf(library)


def test_a_note_is_found_in_other_words_and_not_by_another_topic(shelf):
    ids = {text: shelf.add(text) for text in (MONEY, LOGIN, DISK)}
    for text, question in ASKED.items():
        assert shelf.found(question) == [ids[text]]
    assert shelf.found("a recipe for apple pie") == shelf.found(" \n") == []
    assert Shelf(shelf.library, "another").found(MONEY) == []


def test_nothing_is_embedded_or_imported_until_a_model_is_chosen(tmp_path):
    script = """if True:
        import sys, pathlib
        from memex_v1.knowledge.library import Library
        from memex_v1.knowledge.store import Wanted
        meaning = Library(pathlib.Path(sys.argv[1])).meaning
        meaning.warm_up()
        print(meaning.near("p", "text", Wanted()), meaning.fill("p"), meaning.trouble)
        print({"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & sys.modules.keys())
    """
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert said.split() == ["[]", "0", "set()"]


def test_a_selective_filter_reaches_past_nearer_notes(shelf):
    for number in range(12):
        shelf.add(f"{MONEY} See report {number}.")
    far = shelf.add("Prices are rounded when shown.", area="ui", tags=["shown"], importance=5)
    assert far not in shelf.found(MONEY, limit=12)
    for wanted in ({"area": "UI"}, {"tag": "shown"}, {"importance": 5}, {"ids": [far]}):
        assert shelf.found(MONEY, limit=2, **wanted) == [far]
    assert shelf.found(MONEY, limit=2, kind=Kind.DECISION) == []
    cosines = [near.cosine for near in shelf.near(MONEY, limit=5)]
    assert len(cosines) == 5 and cosines == sorted(cosines, reverse=True)


def test_what_another_process_writes_revises_and_ends_is_seen(shelf, other):
    assert shelf.found(MONEY) == []
    id = other.add(MONEY)
    assert shelf.found(MONEY) == [id]
    other.revise(id, LOGIN)
    assert shelf.found(MONEY) == shelf.found(LOGIN) == []  # its vector is of the old text
    assert other.fill() == 1
    assert (shelf.found(MONEY), shelf.found(LOGIN)) == ([], [id])
    other.end(id)
    assert (shelf.found(LOGIN), shelf.found(LOGIN, ended=True)) == ([], [id])
    other.library.local.purge("shop")
    again = other.add(LOGIN)
    assert shelf.found(LOGIN, ended=True) == [again]


def test_fill_goes_on_where_it_stopped_and_takes_up_what_is_restored(shelf):
    gone, *_ = [shelf.add(text, learn=False) for text in (MONEY, LOGIN, DISK, *PARAPHRASES)]
    shelf.add("Thumbnails are served from the CDN.")
    shelf.end(gone)
    assert [shelf.fill(3), shelf.fill(3), shelf.fill(3)] == [3, 1, 0]
    assert shelf.meaning.coverage("shop") == (5, 5) and not shelf.meaning.is_behind("shop")
    shelf.restore(gone)
    assert shelf.fill() == 1 and shelf.found(ASKED[MONEY]) == [gone]


def test_vectors_are_read_across_pages_and_blocks(shelf, other, monkeypatch):
    monkeypatch.setattr(tables, "_PAGE", 2)
    monkeypatch.setattr(matrix, "_BLOCK", 3)
    ids = {text: other.add(text) for text in (MONEY, LOGIN, DISK, *PARAPHRASES, *ASKED.values())}
    assert {text: shelf.found(text, limit=1)[0] for text in ids} == ids


def test_threads_write_and_search_at_once(shelf):
    def write_and_find(number):
        id = shelf.add(text := f"{DISK} It happened on day {number}.")
        return id in shelf.found(text)

    shelf.meaning.warm_up("shop")
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_find, range(24)))
    assert shelf.library.local.count("shop", Wanted()) == shelf.meaning.coverage("shop")[0] == 24


def test_a_paraphrase_is_the_same(shelf):
    id = shelf.add(PARAPHRASES[0])
    assert [(near.id, near.is_same) for near in shelf.near(PARAPHRASES[1])] == [(id, True)]
    assert shelf.meaning.repeats("shop", PARAPHRASES[1], Wanted()) == [id]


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
def test_another_statement_is_not_the_same_however_near(shelf, one, another):
    shelf.add(one)
    [near] = shelf.near(another)
    assert near.cosine > 0.9 and not near.is_same


def test_a_script_that_the_model_cannot_read_is_left_to_keywords(shelf):
    shelf.add("ราคาถูกเก็บเป็นจำนวนเต็มสตางค์")
    assert shelf.found("ผู้ใช้ถูกออกจากระบบ") == [] and shelf.meaning.coverage("shop") == (0, 1)


def test_odd_and_huge_texts_are_embedded(shelf):
    ids = [shelf.add(f"{MONEY} \ud800\0\ufeff"), shelf.add(MONEY * 1_300)]
    assert set(shelf.found(f"{MONEY}\udc80")) == set(ids) and not shelf.meaning.trouble
