"""What the tools say of code that the server knows only as far as it was published."""

import pytest

from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.model.fact import FactKind, FactOrigin
from memex_v1.knowledge.storage.protocol import FactFilter
from tests.support.mcp_client import ToolRefused, ids
from tests.support.publishers import DAY, PUSH, commit

ADD = r"printf '\n\ndef fresh():\n    return 3\n' >> shop/lib.py"
DROP = "sed -i '/def fresh/,$d' shop/lib.py"
ALTER = "sed -i 's/return 2/return 22/' shop/lib.py"


@pytest.fixture
def tools(team, ann):
    return team.server.tools(ann.key, team.id)


@pytest.fixture
def decide(team, ann):
    """On ann's laptop, by its clock, and then sent to the server."""

    def decide(symbol):
        recorder = FactRecorder(ann.project.view(), "ann", FactOrigin.AGENT)
        recorder.instant = recorder.instant._replace(time=team.clock + 1)
        id = recorder.state(Claim(FactKind.DECISION, f"{symbol} stays pure", symbol=symbol)).id
        team.store.append(team.id, [a for a in ann.project.store.events(team.id) if a.fact == id])
        return id

    return decide


def push(publisher, *commands):
    publisher.run(*commands, commit("work"), PUSH).publish()


@pytest.mark.parametrize(
    ("work", "symbol", "later", "verdict"),
    [
        (ADD, "fresh", DROP, "its code is gone"),
        (ALTER, "tax", "sed -i s/22/2/ shop/lib.py", "code changed since"),
    ],
)
def test_code_that_is_not_pushed_yet_is_not_judged(
    ann, tools, decide, work, symbol, later, verdict
):
    ann.run(work)
    decide(symbol)
    assert " code " not in tools.get_recent_decisions()
    push(ann)
    assert "code unchanged" in tools.get_recent_decisions()
    push(ann, later)
    assert verdict in tools.get_recent_decisions()


def test_code_that_was_pushed_in_another_form_has_changed(ann, tools, decide):
    ann.run(ALTER)
    decide("tax")
    push(ann, ALTER)
    assert "code changed since" in tools.get_recent_decisions()


def test_code_that_never_comes_is_gone_in_the_end(team, ann, tools, decide):
    ann.run(ADD)
    team.clock -= 40 * DAY
    decide("fresh")
    assert "its code is gone" in tools.get_recent_decisions(days=100)


def test_a_corroboration_leaves_unpublished_code_as_it_was_anchored(team, ann, tools, decide):
    def anchors():
        return team.store.facts(team.id, FactFilter(ids=both))

    ann.run(ALTER, ADD)
    both = [decide("fresh"), decide("tax")]
    before = {fact.id: fact.anchors for fact in anchors()}
    for id in both:
        tools.record_decision(corroborates=id)
    assert {fact.id: fact.anchors for fact in anchors()} == before


def test_facts_are_found_by_a_path_that_the_graph_lacks(tools):
    id = tools.decide("Invoices are never edited", module="billing/invoice.py")
    for module in ("billing/invoice.py", "./billing", "billing/"):
        assert ids(tools.get_recent_decisions(module=module)) == [id]
    assert "no file, folder or cluster" in tools.get_recent_decisions(module="billing/other.py")


@pytest.mark.parametrize("root", ["/home/bo/work", "C:\\work"])
def test_a_path_of_the_caller_s_machine_is_known_by_its_end(tools, root):
    for path in ("web/", "shop/lib.py"):
        answer = tools.record_decision(text="This stays small", module=f"{root}/{path}", force=True)
        assert f"decision on {path} (" in answer


def test_with_no_graph_the_tools_for_code_say_so(team):
    tools = team.server.tools(team.server.key("early"), team.id)
    id = tools.decide("Prices are kept in cents", module="shop/lib.py")
    assert ids(tools.get_context_briefing(scope="shop")) == [id]
    with pytest.raises(ToolRefused, match="has been published"):
        tools.get_symbol_context(symbol_name="price")
    with pytest.raises(ToolRefused, match="has been published"):
        tools.predict_impact(file_path="shop/lib.py")
