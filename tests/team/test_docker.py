"""docker/, as far as it can be tried with no engine."""

import json
import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
import sys
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
import pytest
import yaml

from memex_v1.knowledge.storage.config import config_from_flags
from tests.support.command import MEMEX
from tests.support.team_server import RemoteTools

ROOT = Path(__file__).resolve().parents[2]
DOCKER = ROOT / "docker"
DOCKERFILE = (DOCKER / "Dockerfile").read_text().replace("\\\n", "")
GUIDE = (ROOT / "docs/v1/deploy.md").read_text()
TEAM = yaml.safe_load((DOCKER / "compose.yaml").read_text())
LOCAL = yaml.safe_load((DOCKER / "compose.local.yaml").read_text())


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


def words_of(name):
    [line] = instructions(name)
    return json.loads(line[line.index("[") :])


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


class Container:
    """The image's own script and commands, with this Python, a free port, and no git."""

    def __init__(self, folder, installed=MEMEX, **variables):
        (programs := folder / "bin").mkdir(parents=True)
        script = (DOCKER / "memex.sh").read_text()
        script = script.replace("/opt/memex/bin/memex", shlex.join(installed))
        (programs / "memex").write_text(script)
        (programs / "memex").chmod(0o755)
        (programs / "python").symlink_to(sys.executable)
        (programs / "cat").symlink_to(shutil.which("cat"))
        own = {"PATH": str(programs), "MEMEX_HOME": str(folder / "memex")}
        self.options, self.port = {"cwd": folder, "env": own | variables}, "0"

    @contextmanager
    def running(self):
        command = self._on_its_port(words_of("ENTRYPOINT") + words_of("CMD"))
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **self.options) as server:
            try:
                said = server.stderr.readline()
                found = re.search(r"serving http://0\.0\.0\.0:(\d+)", said)
                assert found, said
                self.port, self.url = found[1], f"http://127.0.0.1:{found[1]}"
                yield
            finally:
                server.terminate()
        assert server.returncode == 0

    def is_healthy(self):
        return run(*self._on_its_port(words_of("HEALTHCHECK")), **self.options).returncode == 0

    def as_in_the_guide(self, command, input=None):
        line = re.search(rf"compose exec (?:-T )?server (memex {command}[^<>\n]*)", GUIDE)[1]
        done = run(*shlex.split(line), input=input, **self.options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _on_its_port(self, words):
        return [word.replace(*instructions("EXPOSE"), self.port) for word in words]


@pytest.fixture
def folder(tmp_path):
    """A copy of docker/, with no secrets yet."""
    copy = tmp_path / "my clone" / "docker"
    return shutil.copytree(DOCKER, copy, ignore=shutil.ignore_patterns("secrets"))


@pytest.fixture
def dead_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def secrets_made_in(folder):
    done = run(folder / "make-secrets", umask=0)
    assert done.returncode == 0, done.stderr
    files = {file.name: file.read_text() for file in (folder / "secrets").iterdir()}
    assert files["neo4j-auth"].strip().removeprefix("neo4j/") not in done.stdout + done.stderr
    return files


def test_a_teams_neo4j_is_reached_only_by_the_server():
    services = TEAM["services"]
    assert not services["neo4j"].keys() & {"ports", "network_mode"}
    [network] = services["neo4j"]["networks"]
    assert TEAM["networks"][network]["internal"]
    members = {name for name, each in services.items() if network in each.get("networks", ())}
    assert members == {"server", "neo4j"}


@pytest.mark.parametrize("file", [TEAM, LOCAL], ids=["team", "local"])
def test_by_default_only_loopback_is_served(file):
    started = [each for each in file["services"].values() if "profiles" not in each]
    ports = [port for each in started for port in each.get("ports", ())]
    assert ports and all(re.match(r"(\$\{\w+:-)?127\.0\.0\.1:", port) for port in ports)


@pytest.mark.parametrize("file", [TEAM, LOCAL], ids=["team", "local"])
def test_neo4j_is_the_tested_one_and_reports_no_usage(file):
    version = re.search(r"<version>(5\.[\d.]+)<", (ROOT / "tests/neo4j/pom.xml").read_text())[1]
    neo4j = file["services"]["neo4j"]
    assert neo4j["image"] == f"neo4j:{version}-community"
    assert neo4j["environment"]["NEO4J_dbms_usage__report_enabled"] == "false"


@pytest.mark.parametrize("file", [TEAM, LOCAL], ids=["team", "local"])
def test_the_password_comes_only_as_a_file_that_any_container_user_can_read(file, folder):
    secrets_made_in(folder)
    for service in (file["services"][name] for name in file["services"].keys() - {"caddy"}):
        [secret] = service["secrets"]
        assert service["environment"]["NEO4J_AUTH_FILE"] == f"/run/secrets/{secret}"
        assert not service["environment"].keys() & {"NEO4J_AUTH", "NEO4J_PASSWORD"}
        assert (folder / file["secrets"][secret]["file"]).stat().st_mode & stat.S_IROTH


def test_secrets_are_random_private_and_made_once(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "other")
    first = secrets_made_in(folder)
    assert re.fullmatch(r"neo4j/[0-9a-f]{48}\n", first["neo4j-auth"])
    assert stat.S_IMODE((folder / "secrets").stat().st_mode) == 0o700
    assert secrets_made_in(folder) == first != secrets_made_in(other)

    (folder / "secrets/neo4j.env").unlink()
    assert secrets_made_in(folder) == first
    login = config_from_flags("bolt://neo4j", folder / "secrets/neo4j.env")
    assert f"{login.user}/{login.password}\n" == first["neo4j-auth"]


def test_each_command_in_the_image_gets_the_password(folder):
    auth = secrets_made_in(folder)["neo4j-auth"]
    file = str(folder / "secrets/neo4j-auth")
    container = Container(folder / "data", [shutil.which("printenv")], NEO4J_AUTH_FILE=file)
    assert "neo4j/" + run("memex", "NEO4J_PASSWORD", **container.options).stdout == auth


@pytest.mark.parametrize("text", ["", "neo4j/\n", "hunter2-hunter2\n", "\ufeffneo4j/hunter2-2\n"])
def test_a_wrong_secret_is_named_and_neither_shown_nor_replaced(folder, tmp_path, text):
    (folder / "secrets").mkdir()
    (auth := folder / "secrets/neo4j-auth").write_text(text)
    container = Container(tmp_path / "data", NEO4J_AUTH_FILE=str(auth))
    for done in run(folder / "make-secrets"), run("memex", "--version", **container.options):
        assert done.returncode == 1 and f"{auth} must hold one line" in done.stderr
        assert "hunter2" not in done.stdout + done.stderr
    assert auth.read_text() == text


def test_git_ignores_the_secrets(folder):
    secrets_made_in(folder)
    options = {"cwd": folder, "env": {"PATH": os.environ["PATH"]}}
    run("git", "init", **options)
    untracked = run("git", "ls-files", "--others", "--exclude-standard", **options).stdout.split()
    assert "make-secrets" in untracked
    assert not [path for path in untracked if path.startswith("secrets/")]


def test_the_build_is_sent_what_it_copies_and_no_more():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"]
    copies = [line.split()[:-1] for line in instructions("COPY") if "--from" not in line]
    copied = {word for words in copies for word in words if not word.startswith("--")}
    assert rules[0] == "*" and {rule[1:] for rule in rules if rule[0] == "!"} == copied
    assert all((ROOT / path).exists() for path in copied)
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["readme"] in copied


def test_the_image_serves_and_the_guide_moves_its_facts_but_not_its_keys(tmp_path, dead_port):
    old = Container(tmp_path / "old", http_proxy=f"http://127.0.0.1:{dead_port}")
    with old.running():
        assert old.is_healthy()
        key = old.as_in_the_guide("keys add").strip()
        with closing(RemoteTools(f"{old.url}/mcp?project=example.com/shop", key)) as tools:
            tools.decide("Prices are whole cents, because floats lose some.")
        exported = old.as_in_the_guide("export")

    new = Container(tmp_path / "new")
    assert "example.com/shop: imported 1 new fact" in new.as_in_the_guide("import", exported)
    assert "has no keys" in run("memex", "keys", "list", **new.options).stderr


def test_without_neo4j_a_server_is_alive_but_neither_healthy_nor_ready(folder, dead_port):
    secrets_made_in(folder)
    container = Container(
        folder / "data",
        NEO4J_URI=f"bolt://127.0.0.1:{dead_port}",
        NEO4J_AUTH_FILE=str(folder / "secrets/neo4j-auth"),
    )
    deployment = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1])
    [server] = deployment["spec"]["template"]["spec"]["containers"]
    with container.running(), httpx2.Client(trust_env=False, timeout=60) as http:
        assert not container.is_healthy()
        answers = {
            probe: http.get(container.url + server[f"{probe}Probe"]["httpGet"]["path"]).status_code
            for probe in ("startup", "liveness", "readiness")
        }
    assert answers == {"startup": 200, "liveness": 200, "readiness": 503}
