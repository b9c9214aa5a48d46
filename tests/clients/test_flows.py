"""What memex does on every host, from a clean install."""

import shutil

from tests.clients.price_example import (
    GREETING,
    assert_held,
    assert_passed,
    not_on_gemini,
    teammate_changes_price,
)
from tests.hosts.price_example import CHANGE, LIB, NEW_LIB, NEW_LINE, call_price


def test_a_stale_edit_is_held_once(client, project):
    agent = client.start()
    assert agent.news.count(GREETING) == 1
    assert "memex:" not in agent.read("lib.py")
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
    assert "by Teammate" in agent.news
    assert_passed(project, call_price(agent))


def test_a_shell_write_is_held_once(client, project):
    agent = client.start()
    agent.shell("cat lib.py app.py")
    teammate_changes_price(project)
    command = f"sed -i 's/    return 0/{NEW_LINE}/' app.py"
    assert_held(project, agent.shell(command))
    assert_passed(project, agent.shell(command))


def test_a_prompt_brings_each_change_once(client, project):
    agent = client.start()
    agent.read("lib.py")
    agent.finish()
    teammate_changes_price(project)
    assert agent.prompt().count(CHANGE) == 1
    agent.finish()
    assert "memex:" not in agent.prompt("And on.")
    assert "a use that does not fit" in call_price(agent)
    assert_passed(project, call_price(agent))


def test_a_resumed_session_is_told_even_by_a_new_daemon(client, project):
    agent = client.start()
    agent.read("lib.py")
    agent.quit()
    project.memex("stop")
    teammate_changes_price(project)
    assert agent.resume().count(CHANGE) == 1
    assert GREETING not in agent.news
    assert "a use that does not fit" in call_price(agent)
    assert_passed(project, call_price(agent))


@not_on_gemini
def test_a_fork_knows_what_its_parent_read(client, project):
    parent = client.start()
    parent.read("lib.py")
    parent.quit()
    fork = parent.fork()
    teammate_changes_price(project)
    assert_held(project, call_price(fork))


def test_a_subagent_knows_only_its_own_reads_and_its_parent_is_told_of_its_work(client, project):
    parent = client.start()
    parent.read("lib.py")
    child = parent.subagent()
    child.edit("lib.py", LIB.splitlines()[0], NEW_LIB.splitlines()[0])
    assert_passed(project, call_price(child))
    assert CHANGE in parent.join(child)


@not_on_gemini
def test_a_subagent_with_its_parents_history_knows_what_that_read(client, project):
    parent = client.start()
    parent.read("lib.py")
    child = parent.subagent(inherits=True)
    teammate_changes_price(project)
    assert_held(project, call_price(child))


def test_compaction_keeps_reads_and_restates_signatures(client, project):
    agent = client.start()
    agent.read("lib.py")
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
    assert "def price(item, currency, limit=5)" in agent.compact()
    project.commit({"lib.py": NEW_LIB.replace("currency", "currency, rate")})
    assert "| + def price(item, currency, rate, limit=5):" in call_price(agent)
    assert NEW_LINE not in project.text("app.py")


def test_shadow_mode_records_and_says_nothing(client, project):
    project.memex("mode", "shadow")
    assert_unguarded(client, project)
    assert '"hold"' in project.memex("log", "--json")


def test_uninstall_leaves_nothing(client, project):
    project.memex("uninstall", client.name)
    assert not project.run("git", "status", "--porcelain", "--ignored")
    assert_unguarded(client, project)


def test_hooks_that_outlive_memex_do_no_harm(client, project):
    project.command.unlink()
    shutil.rmtree(project.home / ".local/share/memex")
    assert_unguarded(client, project)


@not_on_gemini
def test_the_plugin_guards_without_an_install(bare_client, project, plugin):
    bare_client.add_plugin(plugin)
    assert_guarded_once(bare_client, project)


@not_on_gemini
def test_the_plugin_beside_an_install_doubles_nothing(client, project, plugin):
    client.add_plugin(plugin)
    assert_guarded_once(client, project)


def assert_guarded_once(client, project):
    agent = client.start()
    assert agent.news.count(GREETING) == 1
    agent.read("lib.py")
    teammate_changes_price(project)
    assert_held(project, call_price(agent))
    assert_passed(project, call_price(agent))


def assert_unguarded(client, project):
    agent = client.start()
    assert GREETING not in agent.news
    agent.read("lib.py")
    teammate_changes_price(project)
    assert_passed(project, call_price(agent))
