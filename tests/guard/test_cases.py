"""Plays the text cases in cases/ on every host. CONTRIBUTING.md describes their format."""

import re
import shlex
from functools import cached_property
from pathlib import Path

import pytest

from tests.hosts.gemini import Gemini
from tests.support.sessions import Claude, Codex


class Cast:
    def __init__(self, world, host):
        self.main = host(world)

    @cached_property
    def other(self):
        return (Codex if self.main.host == "claude" else Claude)(self.main.world, id="other")

    @cached_property
    def subagent(self):
        return self.main.subagent()


def steps_in(text):
    parts = re.split(r"^--- (.*)\n", text, flags=re.MULTILINE)[1:]
    return [(head, body.rstrip("\n")) for head, body in zip(parts[::2], parts[1::2], strict=True)]


def cases():
    for file in sorted(Path(__file__).with_name("cases").rglob("*.case")):
        shared, *parts = re.split(r"^=== (.*)\n", file.read_text("utf-8"), flags=re.MULTILINE)
        for title, text in zip(parts[::2], parts[1::2], strict=True):
            yield pytest.param(steps_in(shared) + steps_in(text), id=f"{file.stem}: {title}")


def sides(body):
    lines = body.split("\n")
    assert all(line[:2].rstrip() in ("-", "+") for line in lines), body
    return ("\n".join(line[2:] for line in lines if line[0] == sign) for sign in "-+")


@pytest.mark.parametrize("host", [Claude, Codex, Gemini])
@pytest.mark.parametrize("steps", list(cases()))
def test_case(world, host, steps):
    assert any("=>" in head for head, _ in steps), "a case must expect something"
    world.start({head[5:]: f"{body}\n" for head, body in steps if head.startswith("file ")})
    for head, body in steps:
        if head == "setup":
            world.run(body)
    cast, answer = Cast(world, host), None
    for head, body in steps:
        words, _, expected = head.partition(" => ")
        match shlex.split(words):
            case ["says"]:
                assert [line for line in body.split("\n") if line not in answer.notice] == [], (
                    answer.notice
                )
            case ["omits"]:
                assert [line for line in body.split("\n") if line in answer.notice] == [], (
                    answer.notice
                )
            case ["notice"]:
                assert answer.notice == body
            case ["clear"]:
                cast.main = cast.main.clear()
            case ["return"]:
                answer = cast.main.take_back(cast.subagent)
                assert answer.verdict == (expected or "pass"), answer.notice
            case step:
                actor = step.pop(0) if step[0] in ("other", "subagent") else "main"
                answer = play(world, getattr(cast, actor), step, body)
                assert not answer or is_as_expected(answer, expected), f"{head}\n{answer.notice}"
    assert world.failures == []


def is_as_expected(answer, expected):
    if expected == "news":
        return answer.verdict == "pass" and answer.has_news
    if expected == "quiet":
        return not answer.notice
    return answer.verdict == (expected or "pass")


def play(world, agent, step, body):
    match step:
        case ["file", _] | ["setup"]:
            pass
        case ["change", name]:
            old, new = sides(body)
            assert old in world.text(name), f"{name} lacks {old!r}"
            world.put(name, world.text(name).replace(old, new, 1))
        case ["put", name]:
            world.put(name, f"{body}\n")
        case ["run"]:
            world.run(body)
        case ["restart"]:
            world.restart()
        case ["read", name, lines] if re.fullmatch(r"\d+-\d+", lines):
            return agent.read(name, *map(int, lines.split("-")))
        case ["read", *names]:
            return sum((agent.read(name) for name in names[1:]), agent.read(names[0]))
        case ["edit", name]:
            return agent.edit(name, *sides(body))
        case ["write", name]:
            return agent.write(name, f"{body}\n")
        case ["shell"]:
            return agent.shell(body)
        case ["prompt" | "resume" | "compact" | "finish" as pause]:
            return getattr(agent, pause)()
        case _:
            raise ValueError(f"no such step: {step}")
    return None
