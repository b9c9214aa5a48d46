"""What a test does as the model of one context window, whichever the client."""

from collections import Counter

from tests.clients.model import Model, take
from tests.clients.process import Process


class Client:
    """One host on one project. A subclass gives its `name`, `agent` and `subagent_header`."""

    def __init__(self, project):
        self.project, self.model, self._processes = project, Model(self), []

    def is_turn(self, request):
        return request.body.get("stream")

    def is_subagent(self, request):
        return self.subagent_header in request.headers

    def aside(self, request):
        """The reply to what is no turn. A client does without most, such as a count of tokens."""

    def start(self, prompt="Do the task."):
        agent = self.agent(self)
        agent.launch(prompt)
        return agent

    def spawn(self, command, env, kind=Process):
        self._processes.append(kind(command, self.project.repo, self.project.env | env))
        return self._processes[-1]

    def close(self):
        for process in self._processes:
            process.kill()
        self.model.close()


class Agent:
    """Each action returns the news: what the model is then given that it had not been before."""

    def __init__(self, client, process=None, history=None):
        """A subagent runs in its parent's `process`, and a fork starts with its `history`."""
        self.client, self.process, self.session = client, process, None
        self.news, self._request = "", None
        self._given = history._given if history else Counter()
        self._requests = client.model.subagents if process else client.model.main

    def listen(self):
        self._request = take(self._requests, self.process)
        given = Counter(self.texts_of(self._request.body))
        self.news, self._given = "\n".join(given - self._given), given
        return self.news

    def answer(self, *parts, **options):
        """Reply with text or with tool calls, and do not wait for what comes of it."""
        self._request.answer(self.events_of(parts, **options))

    def call(self, *calls):
        self.answer(*calls)
        return self.listen()
