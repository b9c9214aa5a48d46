"""A set in a file that the agent may not read holds an edit, and tells none of its new members."""

import json

from tests.support.sessions import Claude

SINK = "export interface Sink {\n  write(): void;\n}\n"
APP = 'import { Sink } from "./private/sink";\nexport function send(sink: Sink) {}\n// end\n'


def test_a_new_member_is_not_named(world):
    settings = json.dumps({"permissions": {"deny": ["Read(./private/**)"]}})
    world.start({"private/sink.ts": SINK, "app.ts": APP, ".claude/settings.json": settings})
    agent = Claude(world)
    agent.read("app.ts")
    world.put("private/sink.ts", SINK.replace("}", "  falcon(): void;\n}"))
    answer = agent.edit("app.ts", "// end", "class Memory implements Sink { write() {} }")
    assert answer.verdict == "hold"
    assert "reading it is denied" in answer.notice
    assert "falcon" not in answer.notice
