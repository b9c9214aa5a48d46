"""Installing in Hermes, which need not be there. tests/hermes/ has the real one."""

import re
from types import SimpleNamespace

import pytest
import yaml

from memex_v1.daemon import control
from memex_v1.hosts.hermes.bridge import Settings, read_settings
from memex_v1.hosts.hermes.install import HERMES
from memex_v1.hosts.install.planner import InstallRequest
from memex_v1.util.errors import MemexError
from tests.cli.user import User

CONFIGS = {
    "blank": "",
    "comments": "# nothing yet\n",
    "plain": "model:\n  default: gpt  # the cheap one\n\n# The end.\n",
    "sections": "memory:  # mine\n    # on\n    nudge: 1\nplugins:\n  enabled:\n  - a\n",
    "empty provider": "memory:\n  provider: ''  # none\nmodel: gpt\n",
    "nulls": "memory:\n  provider:\nplugins: ~  # later\nmodel: gpt\n",
    "bare sections": "memory:\nplugins:\n",
    "flow": "memory: {}\nplugins: {enabled: [a], memex: null}\n",
    "json": '{"model": "gpt",\n "memory": {"provider": ""}}\n',
    "tuned": "plugins:\n  memex:\n    repo_path: '~/old'\n    max_items: 3\n",
    "windows": "\ufeff# café 🙂\r\nmemory:\r\n  memory_enabled: true\r\n",
    "document markers": "---\n  model: gpt\n...\n",
    "block text": "prompt: |\n  memory:\n    provider: x\n",
    "doubled": "memory:\n  provider: honcho\nmemory:\n  memory_enabled: true\n",
    "anchor": "memory: &m\n  memory_enabled: true\n",
}


class Home:
    """Plans are carried out in this process, which is quicker than the command."""

    def __init__(self, root):
        self.state, self.folder, self.repo = root / "state", root / "hermes", root / "my: répo #1"
        self.config = self.folder / "config.yaml"
        self.folder.mkdir()

    def carry_out(self, plan):
        for change in (changes := list(plan)):
            change.apply(self.state)
        return changes

    def install(self, **where):
        repo = where.get("repo", self.repo)
        request = InstallRequest(self.state, repo and SimpleNamespace(root=repo))
        return self.carry_out(HERMES.plan_install(request).changes)

    def uninstall(self):
        return self.carry_out(HERMES.plan_uninstall(InstallRequest(self.state, None)).changes)

    @property
    def data(self):
        return yaml.safe_load(self.config.read_bytes())


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = Home(tmp_path)
    monkeypatch.setenv("HERMES_HOME", str(home.folder))
    return home


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    user.commit("prices.py", "def prices(item): ...\n")
    user.config = user.home / ".hermes/config.yaml"
    yield user
    control.stop(user.state)


@pytest.mark.parametrize("text", [*CONFIGS.values(), "model: gpt"], ids=[*CONFIGS, "no line end"])
def test_any_layout_gains_the_settings_and_comes_back_byte_for_byte(home, text):
    home.config.write_bytes(text.encode())
    home.install()
    assert home.data["memory"]["provider"] == "memex"
    assert home.data["plugins"]["memex"]["repo_path"] == str(home.repo)
    now = home.config.read_bytes().decode()
    assert all(line[line.index("#") :] in now for line in text.split("\n") if "#" in line)
    assert now.count("\r\n") == now.count("\n") * ("\r" in text)
    assert now.startswith("\ufeff") == text.startswith("\ufeff")
    assert home.install() == []
    home.uninstall()
    assert home.config.read_bytes() == text.encode()
    assert list(home.folder.iterdir()) == [home.config]
    assert home.uninstall() == []


@pytest.mark.parametrize("name", CONFIGS)
def test_an_edit_made_since_the_install_stays(home, name):
    home.config.write_bytes(CONFIGS[name].encode())
    before = home.data
    home.install()
    home.config.write_bytes(home.config.read_bytes() + b"# mine\n")
    home.uninstall()
    assert home.data == before
    assert home.config.read_bytes().endswith(b"# mine\n")


def test_new_lines_follow_the_files_indentation(home):
    home.config.write_text("memory:  # mine\n    memory_enabled: true\n")
    home.install(repo="/src/shop")
    assert home.config.read_text() == (
        "memory:  # mine\n    provider: memex\n    memory_enabled: true\n"
        "plugins:\n  memex:\n    repo_path: /src/shop\n"
    )


def test_uninstall_after_hermes_rewrote_the_file_and_chose_another_provider(home):
    home.install()
    data = home.data
    data["memory"]["provider"], data["plugins"]["memex"]["max_items"] = "honcho", 3
    home.config.write_text(yaml.safe_dump(data))
    home.uninstall()
    assert home.data == {"memory": {"provider": "honcho"}, "plugins": {"memex": {"max_items": 3}}}


def test_another_repository_takes_the_place_of_the_first_and_says_so(home):
    home.install(repo="/src/one")
    [change] = home.install(repo="/src/two")
    assert change.purpose == "context from /src/two, in place of /src/one"
    home.install(repo=None)
    assert home.data == {"memory": {"provider": "memex"}}
    home.uninstall()
    assert not home.config.exists()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"memory:\n  provider: honcho\n", "names 'honcho'.*hermes memory off"),
        (b"model: gpt\n\tmemory: x\n", "malformed.* on line 2"),
        (b"- a\n", "should be a mapping of settings"),
        (b"plugins: [a]\n", "plugins should be a mapping"),
        (b"a: 1\n---\nb: 2\n", "malformed"),
        ("model: gpt\n".encode("utf-16"), "only UTF-8"),
        ("# café\n".encode("cp1252"), "only UTF-8"),
        (b"other: &m {a: 1}\nmemory: *m\n", "uses an alias.*set it to memex"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(home, content, complaint):
    home.config.write_bytes(content)
    with pytest.raises(MemexError, match=complaint):
        home.install()
    assert home.config.read_bytes() == content and list(home.folder.iterdir()) == [home.config]


def test_another_plugin_named_memex_is_neither_replaced_nor_removed(home):
    (theirs := home.folder / "plugins/memex/__init__.py").parent.mkdir(parents=True)
    theirs.write_text("class Mine(MemoryProvider): ...\n")
    home.config.write_text("memory:\n  provider: memex\n")
    with pytest.raises(MemexError, match="another plugin's"):
        home.install()
    assert home.uninstall() == []


def test_a_broken_config_without_memex_troubles_no_other_host(home):
    home.config.write_text("model: [memex\n")
    assert home.uninstall() == list(HERMES.diagnose(None, home.state)) == []


def test_the_active_profile_gets_the_plugin(home):
    (home.folder / "profiles/work").mkdir(parents=True)
    (home.folder / "active_profile").write_text("work\n")
    home.install()
    assert (home.folder / "profiles/work/plugins/memex/__init__.py").exists()
    assert not home.config.exists()


@pytest.mark.parametrize("value", [0, -1, True, 2.5, "many", [3], 10**9, float("nan")])
def test_a_bad_number_is_named_and_leaves_its_default(value):
    warnings = []
    assert read_settings({"max_items": value, "max_chars": "900"}, warnings.append) == Settings(
        max_chars=900
    )
    assert warnings == [
        f"plugins.memex.max_items is {value!r}, and should be a whole number from 1 to 50. Using 8."
    ]


@pytest.mark.parametrize("section", ["on", {"max_item": 3}, {"repo_path": 7}])
def test_other_bad_settings_are_named(section):
    warnings = []
    assert read_settings(section, warnings.append) == ("", 7, 8, 12_000)
    assert len(warnings) == 1


def test_a_dry_run_shows_the_settings_and_writes_nothing(user):
    before = user.files(user.root)
    assert "+  provider: memex" in user.memex("install", "hermes", "--dry-run")
    assert user.files(user.root) == before


def test_doctor_proves_a_prefetch_and_says_that_edits_are_not_guarded(user):
    user.memex("install", "hermes")
    user.run("memex", "init")
    report = user.memex("doctor", "hermes")
    assert re.search(r"ok +Hermes: A prefetch .* with [1-9][\d,]* characters", report)
    assert "edits are not guarded" in report and "Edits are guarded." not in report


def test_doctor_names_what_is_wrong(user):
    user.memex("install", "hermes")
    user.write(user.config, user.config.read_text() + "    max_items: many\n")
    user.write(user.config.with_name("plugins") / "memex/bridge.py", "")
    user.write(user.state / "serve.sh", "python=/moved/python\n")
    report = user.memex("doctor", "hermes")
    assert "max_items is 'many'" in report and "bridge.py" in report and "/moved/python" in report
    user.memex("install", "hermes")
    assert "bridge.py" not in user.memex("doctor", "hermes")


def test_uninstalling_in_another_repository_leaves_hermes_alone(user):
    user.memex("install", "hermes")
    user.git("init", user.root / "other")
    user.memex("uninstall", cwd=user.root / "other")
    assert user.config.exists()
    user.memex("uninstall")
    assert not user.config.parent.exists()
