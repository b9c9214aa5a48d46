"""Which store a project gets, and where its password goes."""

import json
import os

import pytest

from memex_v1.errors import MemexError
from memex_v1.knowledge.choice import EVERY, SQLITE, Login, Logins, login_given
from memex_v1.knowledge.store import Unavailable
from memex_v1.repo.location import locate

STORED = Login("bolt://stored.example", "ann", "stored secret")
FLAG = Login("neo4j+s://flag.example", "bob", "flag secret")
OF_ENVIRONMENT = Login("bolt://env.example:7688", "neo4j", "env secret")


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setenv("NEO4J_URI", OF_ENVIRONMENT.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", OF_ENVIRONMENT.password)


def test_a_projects_own_choice_comes_before_that_for_all(library):
    logins = library.logins
    assert logins.of("p") == SQLITE
    logins.keep(EVERY, FLAG)
    logins.keep("p", STORED)
    assert (logins.of("p"), logins.of("q"), logins.shared) == (STORED, FLAG, SQLITE)


def test_a_flag_comes_first_and_then_the_environment(library, environment):
    library.logins.keep("p", STORED)
    assert library.logins.of("p") == OF_ENVIRONMENT and not library.logins.is_stored("p")
    assert Logins(library.home, library.registry, FLAG).of("p") == FLAG


def test_a_stored_none_outranks_the_environment(library, environment):
    library.logins.keep("p", SQLITE)
    assert (library.logins.of("p"), library.logins.of("q")) == (SQLITE, OF_ENVIRONMENT)


def test_a_none_for_all_keeps_every_command_from_that_server(library, environment):
    assert library.logins.shared == OF_ENVIRONMENT
    library.logins.keep(EVERY, SQLITE)
    assert library.logins.shared == SQLITE


def test_another_database_of_the_stored_server_is_not_the_stored_choice(library, monkeypatch):
    library.logins.keep("p", STORED)
    for name, value in {"URI": STORED.uri, "PASSWORD": "x", "DATABASE": "films"}.items():
        monkeypatch.setenv(f"NEO4J_{name}", value)
    assert not library.logins.is_stored("p") and "NEO4J_URI" in library.logins.warning("p")


def test_the_password_of_a_pipe_is_kept_since_it_cannot_be_read_again(library):
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write("NEO4J_PASSWORD=secret\n")
        pipe.close()
        library.logins.keep("p", login_given(STORED.uri, f"/dev/fd/{reading}"))
    assert library.logins.of("p") == Login(STORED.uri, "neo4j", "secret")


def test_a_stored_password_goes_to_its_own_address_alone(library, monkeypatch):
    library.logins.keep("p", STORED)
    monkeypatch.setenv("NEO4J_URI", STORED.uri)
    assert library.logins.of("p") == STORED
    monkeypatch.setenv("NEO4J_URI", "bolt://other.example")
    assert library.logins.of("p").password == ""


@pytest.mark.parametrize("from_file", [False, True])
def test_a_database_from_elsewhere_cannot_send_it_to_another(library, tmp_path, from_file):
    (file := tmp_path / "neo4j.env").write_text("NEO4J_PASSWORD=secret\n")
    library.logins.keep("p", login_given(STORED.uri, file) if from_file else STORED)
    choice = library.registry.setting("p", "store")
    library.registry.set("p", "store", ["bolt://other.example", *choice[1:]])
    assert library.logins.of("p").password == ""


def test_the_password_is_in_one_private_file_until_a_purge(library):
    library.logins.keep("p", STORED)
    files = [file for file in library.home.rglob("*") if file.is_file()]
    [holder] = (file for file in files if b"stored secret" in file.read_bytes())
    assert holder.stat().st_mode & 0o077 == 0 and "secret" not in repr(STORED)
    library.logins.keep("p", SQLITE)
    assert not holder.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_env_file_as_people_save_it(tmp_path, encoding, end):
    lines = ["NEO4J_URI=neo4j+s://a.example", "# Aura", "export NEO4J_USERNAME=ann"]
    lines += ["NEO4J_PASSWORD='p#é ${HOME}'", "NEO4J_DATABASE=team"]
    (file := tmp_path / "a b.env").write_bytes(end.join(lines).encode(encoding))
    assert login_given(None, file) == Login("neo4j+s://a.example", "ann", "p#é ${HOME}", "team")


def test_an_env_file_is_read_anew_but_cannot_move_the_address(library, tmp_path):
    (file := tmp_path / ".env").write_text("NEO4J_URI=bolt://a.example\nNEO4J_PASSWORD=first\n")
    library.logins.keep("p", login_given(None, file))
    file.write_text("NEO4J_URI=bolt://b.example\nNEO4J_PASSWORD=second\n")
    assert library.logins.of("p") == Login("bolt://a.example", "neo4j", "second")
    file.unlink()
    with pytest.raises(Unavailable, match=r"\.env cannot be read"):
        library.store_of("p")


@pytest.mark.parametrize(
    "uri",
    ["bolt://ann:hunter2@a.example", "http://a.example/hunter2", "hunter2", "bolt://a:99999"],
)
def test_a_wrong_address_is_refused_and_not_repeated(uri):
    with pytest.raises(MemexError, match="Give") as refusal:
        login_given(uri, None)
    assert uri not in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_no_file_of_a_repository_chooses(world, library, monkeypatch):
    uri = "bolt://127.0.0.1:1"
    world.start(
        {
            ".env": f"NEO4J_URI={uri}\n",
            ".memex/config.toml": f"neo4j_uri = {json.dumps(uri)}\n",
            ".memex/.env": f"NEO4J_URI={uri}\n",
        }
    )
    monkeypatch.chdir(world.repo)
    assert library.project(locate(world.repo)).store is library.local
