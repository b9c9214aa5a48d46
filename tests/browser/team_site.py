"""A team server with a published project, and teammates who write to its store."""

import time
from urllib.parse import quote

from memex_v1.knowledge.background.jobs import refresh
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.model.fact import FactKind, FactOrigin, Instant
from memex_v1.repo.location import locate

DAY = 86_400


class TeamSite:
    def __init__(self, server, manager, world):
        self.server, self.manager, self.world = server, manager, world
        self.publish()

    def publish(self):
        self.project = refresh(self.manager, locate(self.world.repo)).project

    def view(self, project=None):
        return self.manager.published(project or self.project).view()

    def recorder(self, author, days_ago=0, project=None, origin=FactOrigin.AGENT):
        recorder = FactRecorder(self.view(project), author, origin)
        recorder.now = time.time() - days_ago * DAY
        recorder.instant = Instant(recorder.now)
        return recorder

    def decide(self, author, text, module="", why="", supersedes="", **options):
        claim = Claim(FactKind.DECISION, text, why, module)
        return self.recorder(author, **options).state(claim, supersedes, force=True).id

    def decide_offline(self, author, text, supersedes, why=""):
        """Without having heard that the old one has ended."""
        recorder = self.recorder(author)
        recorder.live = lambda id, kind: self.fact(id)
        return recorder.state(Claim(FactKind.DECISION, text, why), supersedes).id

    def fact(self, id):
        return self.view().fact(id)

    def fork(self):
        """One decision that two people have replaced: the three ids."""
        old = self.decide("ana", "Round tax per order.", "shop/tax.py", days_ago=3)
        first = self.decide("ben", "Round tax per line.", why="The law says so.", supersedes=old)
        return old, first, self.decide_offline("cho", "Let the ledger do the sums.", old)

    def address(self, view, project=None):
        return f"#{quote(self.project if project is None else project, safe='')}/{view}"

    @staticmethod
    def sign_in(page, key):
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def card(page, id):
    return page.get_by_role("article", name=id)
