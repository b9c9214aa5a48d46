"""`memex v1 check` finds what one branch covers, and another has added to."""

import pytest

SINK = "export interface Sink {\n  write(line: string): void;\n}\n"
STATE = "export enum State {\n  Open,\n  Paid,\n}\n"
MEMORY = 'import { Sink } from "./sink";\nclass Memory implements Sink {\n  write(line) {}\n}\n'
LABEL = (
    'import { State } from "./state";\nfunction label(s: State) {\n'
    "  switch (s) {\n    case State.Open:\n    case State.Paid: return 1;\n  }\n}\n"
)


@pytest.fixture(autouse=True)
def side(world):
    world.start({"sink.ts": SINK, "state.ts": STATE, "db/001_users.sql": "SELECT 1;\n"})
    world.run("git worktree add -q ../side")


def test_an_implementation(world, memex):
    world.put("../side/sink.ts", SINK.replace("}", "  flush(): void;\n}"))
    world.put("memory.ts", MEMORY)
    assert memex("check", code=1).startswith(
        "memory.ts:2 Memory on main uses sink.ts Sink.flush: added on side\n| +   flush(): void;\n"
    )
    world.put("memory.ts", MEMORY.replace("{}", "{}\n  flush() {}"))
    assert memex("check", "--json")["findings"] == []


def test_a_match(world, memex):
    world.put("state.ts", STATE.replace("}", "  Refunded,\n}"))
    world.put("../side/label.ts", LABEL)
    [finding] = memex("check", "--json", code=1)["findings"]
    assert (finding["use"]["line"], finding["summary"]) == (3, "gained Refunded")
    world.put("../side/label.ts", LABEL.replace("1;", "1;\n    default: return 2;"))
    assert memex("check", "--json")["findings"] == []


def test_a_number_is_reported_once(world, memex):
    world.put("../side/db/002_coupons.sql", "SELECT 2;\n")
    world.put("db/002_carts.sql", "SELECT 3;\n")
    [finding] = memex("check", "--json", code=1)["findings"]
    files = {finding["use"]["file"], finding["change"]["file"]}
    assert files == {"db/002_carts.sql", "db/002_coupons.sql"}
    assert finding["summary"] == "took the number 002"
    world.run("mv db/002_carts.sql db/003_carts.sql")
    assert memex("check", "--json")["findings"] == []
