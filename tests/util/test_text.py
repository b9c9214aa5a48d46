import codecs

import pytest

from memex_v1.util.text import decode, is_legacy, to_text

TEXT = "# café\nwährung = 1\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "latin-1"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF8, "latin-1"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(bom, encoding, end):
    saved = TEXT.replace("\n", end)
    data = bom + saved.encode(encoding)
    assert (to_text(data), decode(data), is_legacy(data)) == (saved, TEXT, encoding == "latin-1")


@pytest.mark.parametrize("legacy", ["latin-1", "cp1252"])
def test_no_change_of_a_byte_is_lost(legacy):
    assert len({to_text(b"a%cb" % byte, legacy) for byte in range(256)}) == 256


def test_a_declared_encoding_is_not_followed():
    data = '<?xml version="1.0" encoding="koi8-r"?>é'.encode("latin-1")
    assert to_text(data) == data.decode("latin-1")


def test_prose_from_windows_keeps_its_quotes():
    assert decode("“café”".encode("cp1252"), legacy="cp1252") == "“café”"


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE])
def test_an_empty_file_is_empty_text_without_a_warning(data, caplog):
    assert (decode(data), is_legacy(data), caplog.text) == ("", False, "")


@pytest.mark.parametrize("data", [bytes(100), bytes(range(256)), TEXT.encode("utf-16")[:-1]])
def test_binary_data_is_no_text(data):
    assert decode(data) is None


def test_code_may_hold_a_nul():
    assert decode(f"{TEXT}end = '\0'".encode()) == f"{TEXT}end = '\0'"
