import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex_v1.util.files import atomic_file, atomic_write


@pytest.fixture
def file(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    umask = os.umask(0o022)
    yield folder / "file"
    os.umask(umask)
    assert set(os.listdir(folder)) <= {"file"}, "a temporary file was left"


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        (None, {}, 0o600),
        (0o644, {}, 0o600),
        (None, {"mode": 0o666}, 0o644),
        (None, {"keep_mode": True}, 0o600),
        (0o664, {"keep_mode": True}, 0o664),
        (0o444, {"keep_mode": True}, 0o444),
    ],
)
def test_a_file_is_private_unless_another_mode_is_asked_for(file, before, options, after):
    if before:
        file.write_bytes(b"old")
        file.chmod(before)
    atomic_write(file, b"new", **options)
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", after)


def test_a_write_that_fails_leaves_the_old_content(file):
    file.write_bytes(b"old")
    with pytest.raises(ZeroDivisionError), atomic_file(file) as temporary:
        temporary.write_bytes(b"half")
        temporary.with_name(f"{temporary.name}-wal").touch()
        raise ZeroDivisionError
    assert file.read_bytes() == b"old"


@pytest.mark.parametrize("has_links", [True, False])
def test_without_replace_the_first_write_wins(file, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    atomic_write(file, b"first", replace=False)
    with pytest.raises(FileExistsError):
        atomic_write(file, b"second", replace=False)
    assert file.read_bytes() == b"first"


def test_concurrent_writes_never_mix(file):
    versions = [bytes([n]) * 100_000 for n in range(8)]

    def write_and_read(data):
        atomic_write(file, data)
        return file.read_bytes()

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(write_and_read, versions)) <= set(versions)
