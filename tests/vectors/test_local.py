import json
import shutil
import sys

import pytest

from memex_v1.knowledge.vectors import search
from memex_v1.knowledge.vectors.calibration import PROBES, thresholds
from memex_v1.knowledge.vectors.config import VectorConfig
from memex_v1.knowledge.vectors.embedder import normalised
from memex_v1.knowledge.vectors.local import LocalEmbedder
from memex_v1.knowledge.vectors.model_files import LENGTH, POOLING, TOKENIZER
from memex_v1.util.errors import MemexError
from tests.vectors.samples import ASKED, DISK, LOGIN, MONEY

GRAPH = "onnx/model_quantized.onnx"


def write(file, settings, encoding="utf-8"):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(settings, indent=1), encoding, newline="\r\n")


def vector(folder, text=MONEY):
    return LocalEmbedder(folder).embed([text], 0)[0].tolist()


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
def test_a_broken_folder_is_refused_and_the_last_choice_stays(
    samples, folder, name, content, cause
):
    before, file = samples.semantic.model, folder / name
    file.parent.mkdir(exist_ok=True)
    file.unlink() if content is None else file.write_text(content)
    with pytest.raises(MemexError, match=cause):
        samples.semantic.configs.save(VectorConfig.local(str(folder)))
    assert samples.semantic.model == before


def test_a_change_in_the_folder_embeds_again_and_mixes_no_models(samples, folder):
    money, login = samples.add(MONEY), samples.add(LOGIN)
    samples.semantic.configs.save(VectorConfig.local(str(folder)))
    (folder / TOKENIZER).touch()
    assert samples.backfill() == 0 and samples.found(MONEY) == [money]  # the content is the same
    write(folder / POOLING, {"pooling_mode": "max"})
    assert samples.semantic.is_behind("shop") and samples.found(MONEY) == []
    assert (
        samples.backfill(1) == 1
        and samples.found(MONEY) == [money]
        and login not in samples.found(LOGIN)
    )
    assert samples.backfill() == 1 and samples.found(LOGIN, limit=1) == [login]


def test_a_folder_that_goes_fails_nothing_and_is_caught_up_with(samples, folder, monkeypatch):
    monkeypatch.setattr(search, "_FAILURE_PAUSE", 0)
    samples.semantic.configs.save(VectorConfig.local(str(folder)))
    away = shutil.move(folder, folder.with_name("away"))
    id = samples.add(MONEY)
    assert (samples.found(MONEY), samples.backfill()) == ([], 0)
    assert f"There is no folder {folder}" in samples.semantic.trouble
    shutil.move(away, folder)
    assert (samples.backfill(), samples.found(ASKED[MONEY]), samples.semantic.trouble) == (
        1,
        [id],
        "",
    )


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers", "numpy"])
def test_a_missing_extra_fails_nothing(samples, monkeypatch, package):
    monkeypatch.delitem(sys.modules, "memex_v1.knowledge.vectors.local")
    monkeypatch.setitem(sys.modules, package, None)
    samples.add(MONEY)
    assert samples.found(MONEY) == []
    assert package in samples.semantic.trouble and "memex[vectors]" in samples.semantic.trouble
    samples.semantic.configs.delete()
    assert samples.semantic.trouble == samples.semantic.model == ""


def test_the_scale_follows_a_model_that_finds_everything_alike(default_model):
    plain = LocalEmbedder(default_model).embed([*PROBES, MONEY, ASKED[MONEY], ASKED[LOGIN]], 0)
    crowded = normalised([[*row, 2] for row in plain])
    least, same = thresholds(crowded[: len(PROBES)])
    note, related, unrelated = crowded[-3:]
    assert 0.75 < note @ unrelated < least < note @ related < same < 1


def test_a_model_that_understands_nothing_is_refused():
    with pytest.raises(MemexError, match="does not tell related"):
        thresholds(normalised([[1, 2]] * len(PROBES)))
