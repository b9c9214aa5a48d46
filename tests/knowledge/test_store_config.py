"""Which store a project gets, and where its password goes."""

import json
import os

import pytest

from memex_v1.knowledge.storage.config import (
    ALL_PROJECTS,
    SQLITE,
    StoreConfig,
    StoreConfigs,
    config_from_flags,
)
from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.repo.location import locate
from memex_v1.util.errors import MemexError

STORED = StoreConfig("bolt://stored.example", "ann", "stored secret")
FLAG = StoreConfig("neo4j+s://flag.example", "bob", "flag secret")
OF_ENVIRONMENT = StoreConfig("bolt://env.example:7688", "neo4j", "env secret")


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setenv("NEO4J_URI", OF_ENVIRONMENT.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", OF_ENVIRONMENT.password)


def test_a_projects_own_choice_comes_before_that_for_all(manager):
    store_configs = manager.store_configs
    assert store_configs.of("p") == SQLITE
    store_configs.save(ALL_PROJECTS, FLAG)
    store_configs.save("p", STORED)
    assert (store_configs.of("p"), store_configs.of("q"), store_configs.shared) == (
        STORED,
        FLAG,
        SQLITE,
    )


def test_a_flag_comes_first_and_then_the_environment(manager, environment):
    manager.store_configs.save("p", STORED)
    assert manager.store_configs.of("p") == OF_ENVIRONMENT and not manager.store_configs.is_stored(
        "p"
    )
    assert StoreConfigs(manager.home, manager.registry, FLAG).of("p") == FLAG


def test_a_stored_none_outranks_the_environment(manager, environment):
    manager.store_configs.save("p", SQLITE)
    assert (manager.store_configs.of("p"), manager.store_configs.of("q")) == (
        SQLITE,
        OF_ENVIRONMENT,
    )


def test_a_none_for_all_keeps_every_command_from_that_server(manager, environment):
    assert manager.store_configs.shared == OF_ENVIRONMENT
    manager.store_configs.save(ALL_PROJECTS, SQLITE)
    assert manager.store_configs.shared == SQLITE


def test_another_database_of_the_stored_server_is_not_the_stored_choice(manager, monkeypatch):
    manager.store_configs.save("p", STORED)
    for name, value in {"URI": STORED.uri, "PASSWORD": "x", "DATABASE": "films"}.items():
        monkeypatch.setenv(f"NEO4J_{name}", value)
    assert not manager.store_configs.is_stored(
        "p"
    ) and "NEO4J_URI" in manager.store_configs.warning("p")


def test_the_password_of_a_pipe_is_kept_since_it_cannot_be_read_again(manager):
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write("NEO4J_PASSWORD=secret\n")
        pipe.close()
        manager.store_configs.save("p", config_from_flags(STORED.uri, f"/dev/fd/{reading}"))
    assert manager.store_configs.of("p") == StoreConfig(STORED.uri, "neo4j", "secret")


def test_a_stored_password_goes_to_its_own_address_alone(manager, monkeypatch):
    manager.store_configs.save("p", STORED)
    monkeypatch.setenv("NEO4J_URI", STORED.uri)
    assert manager.store_configs.of("p") == STORED
    monkeypatch.setenv("NEO4J_URI", "bolt://other.example")
    assert manager.store_configs.of("p").password == ""


@pytest.mark.parametrize("from_file", [False, True])
def test_a_database_from_elsewhere_cannot_send_it_to_another(manager, tmp_path, from_file):
    (file := tmp_path / "neo4j.env").write_text("NEO4J_PASSWORD=secret\n")
    manager.store_configs.save("p", config_from_flags(STORED.uri, file) if from_file else STORED)
    choice = manager.registry.setting("p", "store")
    manager.registry.set("p", "store", ["bolt://other.example", *choice[1:]])
    assert manager.store_configs.of("p").password == ""


def test_the_password_is_in_one_private_file_until_a_purge(manager):
    manager.store_configs.save("p", STORED)
    files = [file for file in manager.home.rglob("*") if file.is_file()]
    [holder] = (file for file in files if b"stored secret" in file.read_bytes())
    assert holder.stat().st_mode & 0o077 == 0 and "secret" not in repr(STORED)
    manager.store_configs.save("p", SQLITE)
    assert not holder.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_env_file_as_people_save_it(tmp_path, encoding, end):
    lines = ["NEO4J_URI=neo4j+s://a.example", "# Aura", "export NEO4J_USERNAME=ann"]
    lines += ["NEO4J_PASSWORD='p#é ${HOME}'", "NEO4J_DATABASE=team"]
    (file := tmp_path / "a b.env").write_bytes(end.join(lines).encode(encoding))
    assert config_from_flags(None, file) == StoreConfig(
        "neo4j+s://a.example", "ann", "p#é ${HOME}", "team"
    )


def test_an_env_file_is_read_anew_but_cannot_move_the_address(manager, disk_path):
    (file := disk_path / ".env").write_text("NEO4J_URI=bolt://a.example\nNEO4J_PASSWORD=first\n")
    manager.store_configs.save("p", config_from_flags(None, file))
    file.write_text("NEO4J_URI=bolt://b.example\nNEO4J_PASSWORD=second\n")
    assert manager.store_configs.of("p") == StoreConfig("bolt://a.example", "neo4j", "second")
    file.unlink()
    with pytest.raises(Unavailable, match=r"\.env cannot be read"):
        manager.store_of("p")


@pytest.mark.parametrize(
    "uri",
    ["bolt://ann:hunter2@a.example", "http://a.example/hunter2", "hunter2", "bolt://a:99999"],
)
def test_a_wrong_address_is_refused_and_not_repeated(uri):
    with pytest.raises(MemexError, match="Give") as refusal:
        config_from_flags(uri, None)
    assert uri not in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_no_file_of_a_repository_chooses(world, manager, monkeypatch):
    uri = "bolt://127.0.0.1:1"
    world.start(
        {
            ".env": f"NEO4J_URI={uri}\n",
            ".memex/config.toml": f"neo4j_uri = {json.dumps(uri)}\n",
            ".memex/.env": f"NEO4J_URI={uri}\n",
        }
    )
    monkeypatch.chdir(world.repo)
    assert manager.project(locate(world.repo)).store is manager.local
