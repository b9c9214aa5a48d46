import time

from memex_v1.guard.handlers import breaks
from tests.support.sessions import Claude
from tests.support.shop import CALL, SHOP


def test_the_person_is_told_if_there_is_no_time_to_look_for_breaks(world, monkeypatch):
    world.start(SHOP)
    agent = Claude(world)
    agent.prompt()
    agent.edit(*CALL)
    agent.edit("lib.py", "(item)", "(item, currency)")
    monkeypatch.setattr(breaks, "_SPARE_SECONDS", 7200)
    answer = agent.fire("Stop", deadline=time.time() + 3600, stop_hook_active=False)
    assert not answer.notice and "no time to look for all broken uses" in answer.warning
