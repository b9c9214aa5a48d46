"""What one real client learns reaches the next session of another."""

import re
from contextlib import closing

import pytest

from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.clients.gemini import Gemini
from tests.hosts.price_example import LIB

LESSON = "`price` caps each item, because the till has only five digits."
HANDOFF = "The tills are half replaced; the kiosk ones are next."


@pytest.mark.parametrize(
    ("writer", "reader"), [(Claude, Codex), (Codex, Gemini), (Gemini, Claude)], ids=lambda h: h.name
)
def test_a_note_reaches_another_client_and_is_outdated_with_its_function(project, writer, reader):
    for host in (writer, reader):
        project.memex("install", host.name)
    with closing(writer(project)) as client:
        client.allow_server()
        agent = client.start()
        answer = agent.ask("memory_store", content=LESSON, tags=["till"], metadata={"ticket": 7})
        [id] = set(re.findall(r"\bn-[0-9a-f]{10}\b", answer))
        agent.ask("memory_summarize_session", conclusion=HANDOFF, observations=["Kiosks are slow"])

    with closing(reader(project)) as client:
        client.allow_server()
        agent = client.start("How many digits does the till have?")
        assert HANDOFF in agent.news and LESSON in agent.news, agent.news
        found = agent.ask("memory_search", query="till digits")
        assert id in found and "code unchanged" in found and "outdated" not in found, found
        project.write("lib.py", LIB.replace("min(", "max("))
        found = agent.ask("memory_search", query="till digits")
        assert LESSON in found and "outdated: price changed since" in found, found
