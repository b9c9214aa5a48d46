"""A daemon that restarts between any two hooks says the same, also within one turn."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.sessions import Claude, World, tool
from tests.support.shop import BROKEN, CALL, SHOP


class Restarting(Claude):
    def fire(self, event, **fields):
        self.world.restart()
        return super().fire(event, **fields)


def play_turn(agent, steps):
    """Send a turn's calls one by one, then the batch that ends it. Yield each hook's answer."""
    world, results = agent.world, []
    for kind, argument in steps:
        if kind == "person":
            world.run(argument, check=False)
        elif kind == "read":
            results.append(agent.reading(argument))
        else:
            call = agent.edit_call(*argument) if kind == "edit" else tool("Bash", command=argument)
            yield (answer := agent.fire("PreToolUse", **call))
            if answer.verdict == "hold":
                results.append((call, f"PreToolUse:{call['tool_name']} hook error"))
            elif kind == "shell":
                results.append((call, world.run(argument, check=False)))
            elif argument[1] in world.text(argument[0]):
                world.put(argument[0], world.text(argument[0]).replace(*argument[1:], 1))
                yield agent.fire("PostToolUse", **call, tool_response={})
                results.append((call, "Done."))
    yield agent.batch(*results)


def answers(host, turns):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        world.start(SHOP | SCRIPTS)
        try:
            agent = host(world, id="agent")
            said = [agent.prompt(), *(a for turn in turns for a in play_turn(agent, turn))]
            said += agent.finish(), agent.prompt()
        finally:
            world.service.close()
    assert world.failures == []
    return [(a.verdict, re.sub(r"(commit|stash) [0-9a-f]{7}", r"\1", a.notice)) for a in said]


def verdicts(host, *turns):
    return [verdict for verdict, _ in answers(host, turns)[1:-2]]


BREAK = ("person", f"cat > lib.py <<'END'\n{BROKEN}END")
RESTORE, STASH = ("shell", "git restore ."), ("shell", "git stash; git stash drop; git stash pop")
GENERATE, CLEAN = ("shell", "perl -e 'open F, \">made.py\"; print F 1'"), ("shell", "git clean -fq")
READ, OWN_EDIT = ("read", "lib.py"), ("edit", ("lib.py", "(item", "(item, unit"))
WIPE = "shell", "sh wipe.sh"
INLINE = "shell", "python3 -Sc \"open('lib.py', 'w').write('def price(item, tax): pass')\""
SECRET, NOTES = ("person", "echo KEY=1 >> .env"), ("person", "echo 1 > notes.txt")
SCRIPTS = {".gitignore": ".env\n", "wipe.sh": "rm -f notes.txt .env; git show HEAD:lib.py >lib.py"}
STEPS = [
    *(WIPE, INLINE, SECRET, NOTES),
    *(BREAK, RESTORE, STASH, GENERATE, CLEAN, READ, OWN_EDIT, ("edit", CALL), ("read", "app.py")),
    ("person", "echo 'FEE = 1' >> app.py"),
    ("person", "git commit -qam theirs"),
    ("person", "git add -A"),
    ("person", "git stash -u"),
    ("shell", "git commit -q --amend -m mine"),
    ("shell", "git stash clear"),
    ("shell", "find . -name '*.txt' -delete"),
    ("shell", "ls *.py | xargs sed -i s/price/cost/"),
    ("shell", "git commit -qam mine"),
    ("shell", "sed -i s/item/thing/ lib.py"),
    ("shell", "perl -pi -e 's/return 0/return price(item)/' app.py"),
]


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(STEPS), min_size=2, max_size=5), min_size=1, max_size=3))
@example([[BREAK, STASH, GENERATE]])
@example([[READ], [BREAK, SECRET, NOTES, WIPE, INLINE], [("edit", CALL)]])
@example([[READ], [BREAK, INLINE], [INLINE, ("edit", CALL)]])
def test_a_restart_before_every_hook_changes_nothing(turns):
    assert answers(Restarting, turns) == answers(Claude, turns)


@pytest.mark.parametrize("host", [Claude, Restarting])
class TestWithinOneTurn:
    def test_a_held_command_is_held_again_and_passes_in_the_next_turn(self, host):
        assert verdicts(host, [BREAK, RESTORE, RESTORE], [RESTORE]) == [
            *("hold", "hold", "pass"),
            *("pass", "pass"),
        ]

    def test_a_third_try_passes_since_the_end_of_the_turn_must_have_been_lost(self, host):
        assert verdicts(host, [BREAK, RESTORE, RESTORE, RESTORE])[:3] == ["hold", "hold", "pass"]

    def test_calls_on_other_files_are_no_retries(self, host):
        made = "person", "echo 1 > a.txt; echo 1 > b.txt"
        a, b = ("shell", "rm a.txt"), ("shell", "rm b.txt")
        assert verdicts(host, [made, a, b, a])[:3] == ["hold", "hold", "hold"]

    def test_a_read_does_not_undo_the_edit_that_follows_it(self, host):
        assert set(verdicts(host, [READ, OWN_EDIT], [("edit", CALL)])) == {"pass"}

    def test_a_command_owns_its_work_though_other_calls_came_before_its_end(self, host):
        assert set(verdicts(host, [GENERATE, ("edit", CALL)], [CLEAN])) == {"pass"}

    def test_what_a_script_destroyed_is_told_before_the_next_call(self, host):
        said = answers(host, [[SECRET, NOTES, WIPE, GENERATE]])[1:-2]
        assert [verdict for verdict, _ in said] == ["pass", "advise", "pass"]
        assert ".env: deleted" in said[1][1] and "notes.txt: deleted" in said[1][1]
