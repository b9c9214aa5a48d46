"""Secrets in ordinary forms, through a hold's notice and a tool's answer. All are made up."""

import random

import pytest

from bench.secrets_forms import SILENT, TELLING, VALUES, shows
from tests.support.sessions import Claude, Codex

WEAK = "mango1987", "tiger2024"
GENERATED = tuple(VALUES["24 letters and digits"](random.Random(seed)) for seed in (1, 2))
CASES = [(form, WEAK) for form in TELLING] + [(form, GENERATED) for form in SILENT]


@pytest.mark.parametrize(("form", "values"), CASES, ids=[form.text[:40] for form, _ in CASES])
def test_a_hold_says_that_a_hidden_value_changed_and_holds_once(world, form, values):
    old, new = map(form.holding, values)
    world.start({form.file: old})
    agent = Claude(world)
    agent.read(form.file)
    world.put(form.file, new)
    held = agent.write(form.file, f"{old}\n")
    assert held.verdict == "hold"
    assert "[hidden]" in held.notice and "A hidden value changed." in held.notice
    assert not any(shows(repr(held), value) for value in values)
    assert agent.write(form.file, f"{old}\n").verdict == "pass"


def test_no_answer_of_a_tool_shows_them(world, tools):
    world.start({"first.txt": "first\n"})
    for number, (form, values) in enumerate(CASES):
        for value in values:
            world.put(f"part{number}/{form.file}", form.holding(value))
            world.run(f"git add -A && git commit -qm 'Set part {number}'")
        answer = tools.explain_change(commit_sha="HEAD")
        assert form.file in answer and not any(shows(answer, value) for value in values), answer


def test_no_fact_keeps_a_password_that_its_place_gives_away(world, tools):
    world.start({"first.txt": "first\n"})
    for form in TELLING:
        note = tools.note(f"We use:\n{form.holding(WEAK[0])}", force=True)
        answer = tools.memory_get(point_id=note)
        assert "[hidden]" in answer and WEAK[0] not in answer, answer


def test_output_with_a_generated_value_counts_as_read(world):
    old, new = (f'SALT = "{value}"\nFEE = 1\n' for value in GENERATED)
    world.start({"app.py": old})
    agent = Codex(world)
    agent.read("app.py")
    world.put("app.py", new)
    agent.read("app.py")
    assert agent.write("app.py", f"{new}TAX = 2\n").verdict == "pass"
