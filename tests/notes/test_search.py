from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.answers.budget import fit, section
from memex_v1.knowledge.answers.packet import Item, size_of, tokens
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactKind, FactOrigin
from memex_v1.knowledge.model.fact_events import statement
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.storage.protocol import FactFilter
from tests.support.mcp_client import ToolRefused, Tools, ids
from tests.support.sessions import Claude, Codex


def test_notes_decisions_and_problems_are_found_by_either_search(tools):
    found = {tools.note("The relay drops large mail"), tools.decide("Send mail through the relay")}
    found |= set(ids(tools.record_problem(text="Mail from the relay bounces")))
    tools.note("Tills reboot at midnight")
    assert set(ids(tools.memory_search(query="mail relays"))) == found
    assert set(ids(tools.search_context(query="mail relays"))) == found


@pytest.mark.parametrize(
    ("text", "query"),
    [("請求書は毎月一日に自動で送信されます", "請求書の送信"), ("ใบแจ้งหนี้จะถูกส่งทุกเดือน", "ใบแจ้งหนี้")],
)
def test_keywords_need_no_spaces(tools, text, query):
    id = tools.note(text)
    tools.note("在庫は毎晩数えます และนับสินค้าทุกคืน")
    assert ids(tools.memory_search(query=query))[0] == id


@pytest.mark.parametrize("query", ['"relay', "relay NOT (", "relay* -x:y", "relay'; DROP--"])
def test_a_query_is_only_words(tools, query):
    id = tools.note("The relay drops large mail")
    assert ids(tools.memory_search(query=query)) == [id]


def test_filters(tools, store_aged_note):
    old = store_aged_note(10, "The relay was replaced in autumn", area="Ops", importance=5)
    web = tools.note("Handlers talk to the relay", module="web/app.py")
    named = tools.note("`checkout` waits for the relay")
    label = tools.note("Finance pays for the relay", module="Finance", importance=2)
    day = (date.today() - timedelta(10)).isoformat()
    for filters, expected in [
        ({"area": "ops"}, {old}),
        ({"module": "web"}, {web, named}),
        ({"module": "finance"}, {label}),
        ({"importance_min": 3}, {old, web, named}),
        ({"time_range_start": day, "time_range_end": day}, {old}),
        ({"time_range_start": date.today().isoformat()}, {web, named, label}),
    ]:
        assert set(ids(tools.memory_search(query="relay", **filters))) == expected, filters
    assert len(ids(tools.memory_search(query="relay", top_k=2))) == 2
    with pytest.raises(ToolRefused, match="time_range_end 'soon' is not a time"):
        tools.memory_search(query="relay", time_range_end="soon")


@pytest.mark.parametrize(("host", "name"), [(Claude, "claude-code"), (Codex, "codex-mcp-client")])
def test_facts_about_what_this_agent_has_read_come_first(shop, host, name):
    tools = Tools(shop.home, shop.repo, name)
    lib = tools.note("Rounding happens late here", module="lib.py")
    web = tools.note("Rounding is left to browsers", module="web/app.py")
    for path, other, first in [("lib.py", "web/app.py", lib), ("web/app.py", "lib.py", web)]:
        agent, stranger = host(shop), ({Claude, Codex} - {host}).pop()(shop)
        for reader, file in [(agent, path), (stranger, other)]:
            reader.read(file)
            reader.prompt()
        assert ids(tools.memory_search(query="rounding"))[0] == first
    tools.close()


def test_repeats_give_way_to_something_else(tools):
    for n in range(4):
        tools.note(f"The cache of sessions expires hourly on node {n}, cache cache")
    other = tools.note("Images have their own cache behind the proxy")
    assert other in ids(tools.memory_search(query="cache", top_k=3))


def test_of_two_equal_matches_the_fresher_and_the_more_important_come_first(tools, store_aged_note):
    fresh = store_aged_note(0, "Relay alpha is slow", type="episodic")
    faded = store_aged_note(80, "Relay omega is slow", type="episodic")
    assert ids(tools.memory_search(query="slow relay")) == [fresh, faded]
    minor = store_aged_note(0, "Till alpha is loud", importance=1)
    major = store_aged_note(0, "Till omega is loud", importance=5)
    assert ids(tools.memory_search(query="loud till")) == [major, minor]


def test_the_first_hits_come_in_full_and_the_rest_as_summaries(tools):
    for n in range(30):
        detail = " ".join(f"detail{n}x{k}" for k in range(60))
        tools.note(f"{detail} END{n}", summary=f"Relay fault number {n}, which took a day to find")
    answer = tools.memory_search(query="relay fault", top_k=30)
    items = answer.split("\n[")[1:]
    in_full = sum(len(item) for item in items if "detail" in item)
    assert 1_900 < tokens(size_of(answer)) <= 2_000 and "END" in items[0]
    assert 0.3 < in_full / len(answer) < 0.5 and len(items) > 15


@pytest.mark.parametrize("gap", ["\n", " "])
def test_of_a_long_note_the_passage_that_matches_is_shown(tools, gap):
    steps = [f"Step {n} is routine and takes a minute." for n in range(900)]
    tools.note(gap.join([*steps[:700], "Then drain the zebra queue.", *steps[700:]]))
    assert "zebra queue" in tools.memory_search(query="zebra", max_tokens=400)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.lists(st.text("aü日\x1b ", max_size=700), min_size=1, max_size=6), max_size=8),
    st.integers(3, 900),
    st.sampled_from([0, 0.4, 1]),
)
def test_the_budget_is_hard(texts, budget, share):
    items = [Item("[n-1] note", quoted=[lines[0][:80]], fact="n-1", full=lines) for lines in texts]
    packet = fit("results.", [section("Best", items, lambda item: item)], budget, in_full=share)
    assert tokens(size_of(packet.text)) <= budget


def test_a_small_budget_still_gives_the_start_of_the_best_match(tools):
    id = tools.note("The relay drops large mail " + "and says nothing " * 20, area="operations")
    answer = tools.memory_search(query="relay", max_tokens=70)
    assert ids(answer) == [id] and "| The relay drops" in answer and size_of(answer) <= 210


def test_common_terms_are_the_last_resort(project, store_aged_note):
    common = {store_aged_note(0, f"Relay note number{n}") for n in range(5)}
    rare = store_aged_note(0, "Zebra crossing")
    keywords = Keywords.of(project.view(), "zebra relay")
    assert [fact.id for fact in keywords.matching(FactFilter(), postings=3)] == [rare]
    assert {fact.id for fact in keywords.matching(FactFilter(), 3, enough=2)} == {rare, *common}


def test_very_many_notes_crowd_no_decision_out(shop, project, tools):
    decision = tools.decide("Cap each item", symbol="price")
    recorder = FactRecorder(project.view(), "Ann", FactOrigin.PERSON)
    anchors = project.view().fact(decision).anchors
    notes = (
        replace(recorder.new(FactKind.NOTE, f"Note {n}"), anchors=anchors) for n in range(1_100)
    )
    project.store.append(project.id, list(map(statement, notes)))
    [handoff] = ids(tools.memory_summarize_session(conclusion="`price` is half done"))
    shop.put("lib.py", "def price():\n    pass\n")
    for answer in (tools.get_stale_context(), tools.get_symbol_context(symbol_name="price")):
        assert decision in ids(answer) and handoff not in answer


def test_the_manifest_and_the_counts(tools):
    minor = tools.note("Tills reboot at midnight", area="shop", tags=["till"])
    major = tools.note("The relay drops large mail", area="Ops", importance=5)
    tools.memory_delete(point_id=tools.note("The printer jams on Mondays"))
    manifest = tools.memory_manifest()
    assert ids(manifest) == [major, minor] and "By area: ops (1), shop (1)" in manifest
    assert ids(tools.memory_manifest(area="shop")) == [minor]
    stats = tools.memory_stats()
    assert "has 2 notes, 0 problems, 0 decisions" in stats and "superseded notes: 1" in stats


def test_another_projects_memory_is_reached_by_its_id_from_any_folder(shop, tools, tmp_path):
    id = tools.note("The relay drops large mail")
    elsewhere = Tools(shop.home, tmp_path)
    name, _, counts = elsewhere.memory_list_projects().split("\n")[-1].rpartition(": ")
    assert counts == "1 note, 0 problems, 0 decisions"
    assert ids(elsewhere.memory_search(query="relay", project=name)) == [id]
    elsewhere.close()
