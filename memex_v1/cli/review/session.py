"""The state of one review: the queue, the position in it, and what was done."""

import sys
from collections import Counter
from contextlib import redirect_stderr

from memex_v1.code.quoting import counted
from memex_v1.knowledge.facts import review
from memex_v1.knowledge.projects.project import Project


class ReviewSession:
    """One person's pass through the queue. Its order is fixed; each decision is read afresh."""

    def __init__(self, project: Project, name: str) -> None:
        self._project, self._name = project, name
        self.view = project.view()
        queue = review.queue(self.view)
        self.ids = [entry.decision.id for entry in queue]
        self.mined = {e.decision.id for e in queue if e.reasons == [review.ReviewReason.MINED]}
        self.done: dict[str, str] = {}  # what this person did with each
        self.at = self._reached = 0
        self.entry = next(iter(queue), None)  # none past the last

    def move(self, step: int) -> None:
        """Move by `step`, dropping decisions that were settled before they came up."""
        # A large pull is indexed by new processes, which cannot start with Textual's stderr.
        with redirect_stderr(sys.__stderr__):
            self.view = self._project.view()
        self.at = min(max(self.at + step, 0), len(self.ids))
        while self.at < len(self.ids):
            self.entry = review.entry(self.view, self.ids[self.at])
            if self.entry and (self.entry.reasons or self.at <= self._reached):
                self._reached = max(self._reached, self.at)
                return
            del self.ids[self.at]
        self.entry = None

    def has_ended(self) -> bool:
        """Whether someone has ended the decision since it came up."""
        if self.entry is None or self.entry.decision.ending:
            return False
        decision = self.view.fact(self.entry.decision.id)
        return decision is None or decision.ending is not None

    def validate(self) -> None:
        self._record(self._reviewer.validate(self.ids[self.at]).id, "validated")

    def edit(self, text: str, rationale: str) -> None:
        id = self._reviewer.edit(self.ids[self.at], text, rationale).id
        self._record(id, "validated" if id == self.ids[self.at] else "edited")

    def retire(self, reason: str) -> None:
        self._record(self._reviewer.retire(self.ids[self.at], reason).id, "retired")

    def summary(self) -> str:
        counts = Counter(self.done.values())
        done = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        left = len(self.ids) - len(self.done)
        rest = f"{counted(left, 'decision')} not reviewed" if left > 0 else "None is left"
        return f"{done or 'Nothing was changed'}. {rest}."

    @property
    def _reviewer(self) -> review.Reviewer:
        return review.Reviewer(self.view, self._name)

    def _record(self, id: str, outcome: str) -> None:
        before = self.done.pop(self.ids[self.at], "")
        self.ids[self.at] = id
        self.done[id] = before if (before, outcome) == ("edited", "validated") else outcome
