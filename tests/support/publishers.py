"""A repository with an origin, and clones that publish its graph to a server."""

import math
import time
from contextlib import closing

from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.rows import PACKAGE, GraphVersion
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.team import publishing
from memex_v1.knowledge.team.client import TeamClient
from memex_v1.knowledge.team.link import TeamLink
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.repo import identity
from memex_v1.repo.location import locate

FILES = {
    "shop/__init__.py": "from .lib import price\n",
    "shop/lib.py": (
        'MOTTO = "xylophone"\n\n\nclass Base:\n    rate: int = 19\n\n\n'
        'def price(item, quokka=5):\n    """Zeppelin."""\n    return 1  # TODO: marzipan\n\n\n'
        "def tax(item):\n    return 2\n"
    ),
    "app.py": (
        "import requests\nfrom shop.lib import Base, price\n\n\nclass Cart(Base):\n"
        "    def total(self, item):\n        return price(item)\n"
    ),
    "web/prüfung ü.ts": "export function check(narwhal: string) { return narwhal; }\n",
    "settings.json": '{"region": "atlantis"}\n',
    "requirements.txt": "requests==2.31.0\n",
    ".env": "TOKEN=kumquat\n",
    "secrets.json": '{"walrus": "x"}\n',
}
DAY = 86_400
TO_TAX, TO_COST = "sed -i s/price/tax/ app.py", "sed -i s/price/cost/ app.py shop/*.py"
PUSH, FORCE, PULL = "git push -q", "git push -qf", "git pull -q --ff-only"
EXCLUDE = """mkdir .memex && echo 'exclude = ["web/"]' > .memex/config.toml"""


def commit(subject):
    return f"git add -A && git commit -qm '{subject}'"


class RecordingClient(TeamClient):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.uploads, self.before_a_post = [], lambda: None

    def post(self, path, body, **query):
        self.before_a_post()
        self.uploads.append(body)
        return super().post(path, body, **query)


class Publisher:
    def __init__(self, team, root, role):
        self.team, self.root = team, root
        self.manager = team.stack.enter_context(closing(ProjectManager(root.with_suffix(".state"))))
        identity.pin(locate(root), team.id)
        self.project = self.manager.project(locate(root))
        self.key = team.server.key(f"{root.name}-{time.time_ns()}", role)
        self.client = RecordingClient(TeamLink(team.server.url), self.key, team.id)

    def run(self, *commands):
        self.team.run(" && ".join(commands), self.root)
        return self

    def publish(self, **options):
        return publishing.publish(self.manager, self.client, **options)

    @property
    def head(self):
        return self.project.worktree.git.resolve("HEAD")


class PublishingTeam:
    def __init__(self, world, server, stack):
        self.world, self.server, self.stack = world, server, stack
        self.id = f"example.com/{world.repo.parent.name}"
        self.store = stack.enter_context(server.manager()).shared
        self.clock = int(time.time()) - 9 * DAY
        for name, text in FILES.items():
            world.put(name, text)
        self.run(f"git init -qb main && {commit('start')} && git clone -q --bare . ../origin.git")

    def run(self, command, folder=None):
        """Runs a shell command, dating its commits and fetches a minute after the last one's."""
        self.clock += 60
        self.world.run(f"export GIT_COMMITTER_DATE='@{self.clock} +0000'; {command}", cwd=folder)

    def clone(self, name, role="contributor", flags=""):
        self.run(f"git clone -q --no-local {flags} ../origin.git ../{name}")
        return Publisher(self, self.world.repo.with_name(name), role)

    @property
    def steps(self):
        return self.store.steps(self.id)

    @property
    def graph(self):
        return Graph(self.store, GraphVersion.of(self.id, self.steps[-1]), {})

    @property
    def commits(self):
        return self.store.commits(GraphVersion(self.id, math.inf, math.inf), None, 100)

    @property
    def subjects(self):
        return [commit.subject for commit in self.commits]

    def is_at(self, publisher):
        """Checks that the server's graph equals the publisher's own, but for the source text."""
        assert self.steps[-1].commit == publisher.head
        assert rows(self.graph) == rows(publisher.project.view().graph, bare=True)
        return True


def rows(graph, bare=False):
    found = {}
    for path in graph.modules:
        module, nodes = graph.module(path), graph.nodes_of(path)
        found[path] = (
            module._replace(lines={name: tuple(span) for name, span in module.lines.items()}),
            sorted(_compared(node, bare) for node in nodes),
            graph.edges_from(path),
        )
    return found


def _compared(node, bare):
    terms = set(node.terms.split())
    if bare:
        terms &= {*distinct_terms(node.name), *distinct_terms(node.path.rpartition(".")[0])}
        node = node._replace(signature=node.signature if node.kind == PACKAGE else "")
    return node._replace(terms=sorted(terms))
