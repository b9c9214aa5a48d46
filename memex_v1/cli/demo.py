import tempfile
from pathlib import Path
from textwrap import indent

from memex_v1.cli._support.hosts import on_this_machine
from memex_v1.cli._support.options import HERE, UnusedRepo
from memex_v1.cli._support.terminal import say
from memex_v1.daemon import control
from memex_v1.daemon.launcher import write_launcher
from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.install.scripted_agent import (
    CALLER,
    LIBRARY,
    REVISED_LINE,
    STALE_LINE,
    HookResult,
    ScriptedAgent,
    scripted_session,
)
from memex_v1.util.errors import MemexError


def demo(repo: UnusedRepo = HERE) -> None:
    """Watch the guard hold a stale edit, in a scratch repository.

    A scripted agent goes through the real hook command and a daemon of its own. It needs no host
    or model, and leaves nothing behind.
    """
    hooks = on_this_machine(CLAUDE).hooks
    assert hooks
    with tempfile.TemporaryDirectory(prefix="memex-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        write_launcher(home)
        try:
            with scripted_session(hooks, hooks.command, home) as agent:
                _play(agent)
        finally:
            control.stop(home)
    say("To guard a repository of yours, run `memex v1 install claude`, `codex` or `gemini` in it.")


def _play(agent: ScriptedAgent) -> None:
    greeting = agent.start()
    agent.read()
    _step(f"1. An agent reads {CALLER} and {LIBRARY}, which has:", "def price(item, limit=5):")

    parameters = "item, currency, limit=5"
    agent.teammate_commits(parameters)
    _step("2. Meanwhile, a teammate commits:", f"def price({parameters}):")

    _step(f"3. The agent edits {CALLER}, going by what it read:", STALE_LINE)
    answer = agent.propose(STALE_LINE)
    _expect(answer.held, "the stale edit was not held", answer, greeting)
    _step("   The edit is held, and the agent is told:", answer.notice)

    answer = agent.propose(REVISED_LINE)
    _expect(not answer.held, "the revised edit was held", answer)
    _step("4. The agent revises it without reading again, and it passes:", REVISED_LINE)

    agent.end()
    agent.teammate_commits("item, currency, region, limit=5")
    answer = agent.start("resume")
    _expect(bool(answer.notice), "the resumed session was told nothing", answer)
    _step("5. The session ends, the teammate commits again, and on resuming:", answer.notice)


def _step(caption: str, text: str) -> None:
    say(f"{caption}\n\n{indent(text.strip(), ' ' * 6)}\n")


def _expect(happened: bool, otherwise: str, *answers: HookResult) -> None:
    if not happened:
        trouble = next((answer.trouble for answer in answers if answer.trouble), "")
        advice = trouble or "Install memex in a repository and run `memex v1 doctor` to see why."
        raise MemexError(f"The demo failed: {otherwise}. {advice}")
