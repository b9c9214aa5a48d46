import json
import shutil
import sys

import pytest

from memex_v1.errors import MemexError
from memex_v1.knowledge import vectors
from memex_v1.knowledge.vectors.choice import Choice
from memex_v1.knowledge.vectors.embedder import normalised
from memex_v1.knowledge.vectors.folder import LENGTH, POOLING, TOKENIZER
from memex_v1.knowledge.vectors.local import LocalModel
from memex_v1.knowledge.vectors.scale import PROBES, Scale
from tests.vectors.shelf import ASKED, DISK, LOGIN, MONEY

GRAPH = "onnx/model_quantized.onnx"


def write(file, settings, encoding="utf-8"):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(settings, indent=1), encoding, newline="\r\n")


def vector(folder, text=MONEY):
    return LocalModel(folder).embed([text], 0)[0].tolist()


def test_pooling_is_read_in_both_of_its_forms(folder):
    mean = vector(folder)
    write(folder / POOLING, {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False})
    assert vector(folder) == mean
    write(folder / POOLING, {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True})
    first = vector(folder)
    write(folder / POOLING, {"pooling_mode": "cls"})
    assert vector(folder) == first != mean


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_length_is_read_however_it_was_saved(folder, encoding):
    assert vector(folder, f"{MONEY} {LOGIN}") != vector(folder, f"{MONEY} {DISK}")
    write(folder / LENGTH, {"max_seq_length": 12}, encoding)
    assert vector(folder, f"{MONEY} {LOGIN}") == vector(folder, f"{MONEY} {DISK}")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (GRAPH, None, "has no model.onnx"),
        (TOKENIZER, None, "has no tokenizer.json"),
        (GRAPH, "version https://git-lfs.github.com/spec/v1", "model_quantized.onnx cannot be"),
        (TOKENIZER, "{", "tokenizer.json cannot be used"),
        (LENGTH, '{"max_seq_length": "long"}', "sentence_bert_config.json cannot be used"),
        (POOLING, '{"pooling_mode": "weightedmean"}', "its pooling is weightedmean"),
    ],
)
def test_a_broken_folder_is_refused_and_the_last_choice_stays(shelf, folder, name, content, cause):
    before, file = shelf.meaning.model, folder / name
    file.parent.mkdir(exist_ok=True)
    file.unlink() if content is None else file.write_text(content)
    with pytest.raises(MemexError, match=cause):
        shelf.meaning.choices.make(Choice.local(str(folder)))
    assert shelf.meaning.model == before


def test_a_change_in_the_folder_embeds_again_and_mixes_no_models(shelf, folder):
    money, login = shelf.add(MONEY), shelf.add(LOGIN)
    shelf.meaning.choices.make(Choice.local(str(folder)))
    (folder / TOKENIZER).touch()
    assert shelf.fill() == 0 and shelf.found(MONEY) == [money]  # the content is the same
    write(folder / POOLING, {"pooling_mode": "max"})
    assert shelf.meaning.is_behind("shop") and shelf.found(MONEY) == []
    assert shelf.fill(1) == 1 and shelf.found(MONEY) == [money] and login not in shelf.found(LOGIN)
    assert shelf.fill() == 1 and shelf.found(LOGIN, limit=1) == [login]


def test_a_folder_that_goes_fails_nothing_and_is_caught_up_with(shelf, folder, monkeypatch):
    monkeypatch.setattr(vectors, "_PAUSE", 0)
    shelf.meaning.choices.make(Choice.local(str(folder)))
    away = shutil.move(folder, folder.with_name("away"))
    id = shelf.add(MONEY)
    assert (shelf.found(MONEY), shelf.fill()) == ([], 0)
    assert f"There is no folder {folder}" in shelf.meaning.trouble
    shutil.move(away, folder)
    assert (shelf.fill(), shelf.found(ASKED[MONEY]), shelf.meaning.trouble) == (1, [id], "")


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers", "numpy"])
def test_a_missing_extra_fails_nothing(shelf, monkeypatch, package):
    monkeypatch.delitem(sys.modules, "memex_v1.knowledge.vectors.local")
    monkeypatch.setitem(sys.modules, package, None)
    shelf.add(MONEY)
    assert shelf.found(MONEY) == []
    assert package in shelf.meaning.trouble and "memex[vectors]" in shelf.meaning.trouble
    shelf.meaning.choices.withdraw()
    assert shelf.meaning.trouble == shelf.meaning.model == ""


def test_the_scale_follows_a_model_that_finds_everything_alike(usual):
    plain = LocalModel(usual).embed([*PROBES, MONEY, ASKED[MONEY], ASKED[LOGIN]], 0)
    crowded = normalised([[*row, 2] for row in plain])
    least, same = Scale.of(crowded[: len(PROBES)])
    note, related, unrelated = crowded[-3:]
    assert 0.75 < note @ unrelated < least < note @ related < same < 1


def test_a_model_that_understands_nothing_is_refused():
    with pytest.raises(MemexError, match="does not tell related"):
        Scale.of(normalised([[1, 2]] * len(PROBES)))
