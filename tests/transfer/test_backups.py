"""Backup and restore."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memex_v1.knowledge.model.rows import FileGraph, HistoryStep, ModuleRow
from memex_v1.knowledge.projects.manager import friendly_errors
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.knowledge.storage.sqlite import backups
from memex_v1.util.errors import MemexError
from tests.support.mcp_client import ToolRefused, ids
from tests.support.sessions import Claude
from tests.support.shop import SHOP
from tests.transfer.helpers import add, exported, texts

# It prints each text once the store has acknowledged it, until its input ends.
WRITER = """
import itertools, pathlib, select, sys
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.repo.database import DatabaseRestored
from tests.transfer.helpers import add

manager = ProjectManager(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    if select.select([sys.stdin], [], [], 0.002)[0]:
        break
    try:
        add(manager.local, text := f"{sys.argv[2]}-{number}")
    except DatabaseRestored:
        continue
    print(text, flush=True)
"""


@pytest.fixture
def saved(world, store, tmp_path):
    add(store, "saved")
    backups.back_up(world.home, file := tmp_path / "a backup?#.db")
    add(store, "later")
    return file


@pytest.fixture
def texts_in(new_store, tmp_path):
    def read(file):
        backups.restore(home := tmp_path / f"from {file.name}", file)
        return texts(new_store(home))

    return read


def test_no_acknowledged_write_is_lost(world, new_store, texts_in, tmp_path):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, world.home, name],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for name in "ab"
    ]
    acknowledged, kept = set(), []

    def let_them_write():
        acknowledged.update(w.stdout.readline().strip() for w in writers for _ in range(10))

    try:
        let_them_write()
        backups.back_up(world.home, file := tmp_path / "backup.db")
        assert texts_in(file) >= acknowledged
        for _ in range(4):
            let_them_write()
            kept += backups.restore(world.home, file)[1]
    finally:
        for writer in writers:
            writer.stdin.close()
            with writer:
                acknowledged.update(writer.stdout.read().split())
    assert [writer.returncode for writer in writers] == [0, 0]
    base = texts_in(file)
    eras = [*map(texts_in, kept), texts(new_store(world.home))]
    assert set().union(*eras) == acknowledged and all(era >= base for era in eras)
    assert sum(len(era - base) for era in eras) == len(acknowledged - base)


def test_a_server_and_the_guard_answer_from_the_backup_at_once(world, tools, run, tmp_path):
    world.start(SHOP)
    tools.get_project_context()
    run("backup", empty := tmp_path / "empty.db")
    one = tools.decide("Prices are floats for now", symbol="price")
    file = run("backup").split(" to ")[1].strip()
    assert Path(file).stat().st_mode & 0o777 == 0o600
    assert "is sound, and holds 1 project with 0 facts. Add --yes" in run("restore", empty, fails=1)
    assert ids(Claude(world).greeting.notice) == [one]

    assert "What it replaced is kept in" in run("restore", empty, "--yes")
    other = tools.decide("Totals are whole cents", symbol="total")  # its act has the same number
    assert ids(tools.get_recent_decisions()) == ids(Claude(world).greeting.notice) == [other]
    run("restore", file, "--yes")
    assert ids(tools.get_recent_decisions()) == ids(Claude(world).greeting.notice) == [one]


def test_work_that_began_before_a_restore_writes_nothing_after_it(world, store, saved, new_store):
    def batches():
        backups.restore(world.home, saved)
        yield {"a": FileGraph(ModuleRow("a", "1", "python", 1, {}), [], [])}

    for work in (
        lambda: store.extend("p", HistoryStep("c", 1, 1, "k", "r"), batches()),
        lambda: store.touch("p", [], 1),
    ):
        with pytest.raises(MemexError, match=r"restored .* Try again"), friendly_errors(world.home):
            work()
    assert not new_store(world.home).has_graph("p")


@pytest.mark.parametrize("harm", ["deleted", "all deleted", "overwritten", "a page"])
def test_a_database_that_is_lost_while_it_is_open(world, manager, store, saved, run, harm):
    live = store.database.path
    if harm.endswith("deleted"):
        live.unlink() if harm == "deleted" else shutil.rmtree(world.home)
    else:
        store.query("PRAGMA wal_checkpoint(TRUNCATE)")
        with live.open("r+b") as file:
            file.seek(0 if harm == "overwritten" else 4096 * 3)
            file.write(b"\xff" * 4096)
        assert "`memex restore" in run("backup", fails=1)
        assert not any((world.home / backups.FOLDER).iterdir())
    assert (".damaged-" in run("restore", saved, "--yes")) == ("deleted" not in harm)
    add(manager.local, "after")
    store.close()  # which must not take the new file's log with it
    assert texts(manager.local) == {"saved", "after"}
    assert '"after"' in run("export", "--all")


def test_a_server_that_met_the_loss_first_recovers(world, tools, run, tmp_path):
    world.start(SHOP)
    id = tools.decide("Prices are floats for now")
    run("backup", file := tmp_path / "backup.db")
    (world.home / "knowledge.db").unlink()
    try:
        assert ids(tools.get_recent_decisions()) == []
    except ToolRefused as error:
        assert "knowledge.db" in str(error)
    run("restore", file, "--yes")
    assert ids(tools.get_recent_decisions()) == [id]


def sql(script):
    def spoil(file):
        with closing(sqlite3.connect(file)) as database:
            database.executescript(script)

    return spoil


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (Path.unlink, "There is no file"),
        (lambda file: file.write_bytes(b""), "is not a backup"),
        (lambda file: file.write_text('{"type":"memex"}'), "use `memex import`"),
        (sql("ALTER TABLE acts RENAME TO verdicts"), "is not a backup"),
        (lambda file: file.write_bytes(file.read_bytes()[:-9_000]), "damaged or cut short"),
        (lambda file: file.write_bytes(file.read_bytes()[:-1]), "damaged or cut short"),
        (sql("UPDATE acts SET fields = '{'"), "damaged"),
        (sql("PRAGMA user_version = 99"), "a newer memex .* Upgrade"),
    ],
)
def test_a_file_that_will_not_do_changes_nothing(world, store, saved, spoil, complaint):
    spoil(saved)
    before = exported(store)
    with pytest.raises(MemexError, match=complaint):
        backups.restore(world.home, saved)
    assert exported(store) == before and not store.database.is_replaced


def test_nothing_is_replaced_unless_it_can_be_kept(world, store, saved):
    (world.home / backups.FOLDER).write_text("in the way")
    (world.home / ".memex-restore-that-was-killed").mkdir()
    with pytest.raises(OSError):
        backups.restore(world.home, saved)
    add(store, "still")
    assert texts(store) == {"saved", "later", "still"} and not [*world.home.glob(".memex-*")]


def test_a_plain_copy_of_the_folder_is_restored_with_its_log(world, saved, texts_in, tmp_path):
    shutil.copytree(world.home, copy := tmp_path / "copy")
    assert texts_in(copy / "knowledge.db") == {"saved", "later"}


@pytest.mark.parametrize("is_purged", [False, True])
def test_a_withdrawn_consent_stays_withdrawn(world, store, new_store, tmp_path, is_purged):
    registry = Registry(store.database)
    registry.set("p", "model", ["anthropic"])
    backups.back_up(world.home, file := tmp_path / "backup.db")
    registry.forget("p") if is_purged else registry.set("p", "model", None)
    backups.restore(world.home, file)
    assert Registry(new_store(world.home).database).setting("p", "model") is None


def test_a_revoked_key_stays_revoked_and_a_new_machine_gets_the_keys(
    world, store, new_store, tmp_path
):
    store.add_key(ann := ApiKey("ann", KeyRole.ADMIN, (), "first", 1))
    backups.back_up(world.home, file := tmp_path / "backup.db")
    store.revoke_key("ann", 2)
    store.add_key(bob := ApiKey("bob", KeyRole.ADMIN, (), "second", 3))
    for home in (world.home, tmp_path / "new"):
        backups.restore(home, file)
    assert new_store(world.home).keys() == [ann._replace(revoked=2), bob]
    assert new_store(tmp_path / "new").keys() == [ann]


def test_a_backup_replaces_no_file_unasked(world, saved, texts_in):
    with pytest.raises(MemexError, match="add --force"):
        backups.back_up(world.home, saved)
    assert texts_in(saved) == {"saved"}
    backups.back_up(world.home, saved, replace=True)
    assert texts_in(saved) == {"saved", "later"}
    assert [file.name for file in saved.parent.glob("a backup*")] == [saved.name]
