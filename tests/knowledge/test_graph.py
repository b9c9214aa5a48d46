"""The graph of a real repository, as the line moves and as overlays are laid on it."""

import io
import math
import pickle
import time
import zlib
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex_v1.code.source import Source
from memex_v1.knowledge import extractors
from memex_v1.knowledge.graph import invalidation
from memex_v1.knowledge.graph.indexer import Indexer
from memex_v1.knowledge.graph.summary import summarize
from memex_v1.knowledge.model.fact import Moment
from memex_v1.knowledge.model.rows import GraphVersion
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.query.commit_log import latest_commits
from memex_v1.repo.location import locate

FILES = {
    "lib.py": "def price(item):\n    return 1\n\n\ndef tax(item):\n    return 2\n",
    "app.py": "from lib import price\n\n\ndef total(item):\n    return price(item)\n",
}
TO_TAX = "sed -i s/price/tax/ app.py"


def edges(view, relation="calls"):
    found = (e for path in view.graph.modules for e in view.graph.edges_from(path))
    return {f"{e.path}:{e.name} > {e.to_path}:{e.to_name}" for e in found if e.relation == relation}


def callee(view):
    [edge] = edges(view)
    return edge.rpartition(":")[2]


def subjects(project):
    return [
        project.worktree.git.run("log", "-1", "--format=%s", s.commit)[0].strip()
        for s in project.store.steps(project.id)
    ]


@pytest.mark.parametrize(
    ("files", "call"),
    [
        (
            {
                "shop/__init__.py": "from .cart import Cart\n",
                "shop/cart.py": "class Base:\n    def sum(self): ...\nclass Cart(Base): ...\n",
                "app.py": "def run():\n    import shop\n    shop.Cart.sum(None)\n",
            },
            "app.py:run > shop/cart.py:Base.sum",
        ),
        (
            {
                "index.ts": "export * from './cart';\n",
                "cart.ts": "export class Cart { sum() {} }\n",
                "app.ts": "import { Cart } from '.';\nfunction run(c: Cart) { c.sum(); }\n",
            },
            "app.ts:run > cart.ts:Cart.sum",
        ),
        (
            {
                "go.mod": "module example.com/shop\n",
                "cart/a.go": "package cart\ntype Cart struct{}\n",
                "cart/b.go": "package cart\nfunc (c *Cart) Sum() {}\n",
                "app.go": 'package main\nimport "example.com/shop/cart"\n'
                "func run(c *cart.Cart) { c.Sum() }\n",
            },
            "app.go:run > cart/b.go:Cart.Sum",
        ),
        (
            {
                "Cart.java": "class Cart { void sum() {} }\n",
                "App.java": "class App { void run(Cart c) { c.sum(); } }\n",
            },
            "App.java:App.run > Cart.java:Cart.sum",
        ),
        (
            {
                "cart.rb": "class Cart\n  def self.sum\n  end\nend\n",
                "app.rb": "def run\n  Cart.sum\nend\n",
            },
            "app.rb:run > cart.rb:Cart.sum",
        ),
        (
            {
                "cart.c": "int sum(void) { return 1; }\n",
                "app.c": "int run(void) { return sum(); }\n",
            },
            "app.c:run > cart.c:sum",
        ),
    ],
)
def test_a_call_leads_to_its_definition(world, project, files, call):
    world.start(files)
    assert edges(project().view()) == {call}


def test_a_call_through_a_header_also_leads_to_the_definition(world, project):
    files = {"cart.h": "int sum(void);\n", "cart.c": "int sum(void) { return 1; }\n"}
    world.start(files | {"app.c": '#include "cart.h"\nint run(void) { return sum(); }\n'})
    assert edges(project().view()) == {"app.c:run > cart.h:sum", "app.c:run > cart.c:sum"}


def test_a_member_without_a_name_is_no_obstacle(world, project):
    world.start({"a.ts": "declare class A {\n  @@iterator(): Iterator<T>;\n  b(): string;\n}\n"})
    assert project().view().graph.nodes("leaf", "A")


def test_a_fault_on_one_file_costs_only_its_symbols(world, project, monkeypatch):
    def in_comments(source):
        assert "def tax" not in source.text or not source.language
        return []

    monkeypatch.setattr(extractors, "in_comments", in_comments)
    world.start(FILES)
    graph = project().view().graph
    assert [[node.name for node in graph.nodes_of(path)] for path in FILES] == [[""], ["", "total"]]


def test_commits_follow_a_file_through_renames(world, project):
    world.start(FILES)
    world.run("git mv lib.py money.py && git commit -qm one")
    project().view()
    world.run("git mv money.py cash.py && echo 'RATE = 1' >> cash.py && git commit -qam two")
    commits = latest_commits(project().view(), "cash.py")
    assert sorted(commit.subject for commit in commits) == ["one", "start", "two"]
    assert {path for commit in commits for path in commit.paths} == {"app.py", "cash.py"}


def test_a_package_that_imports_its_own_module(world, project):
    files = {"pkg/__init__.py": "from pkg import sub\n", "pkg/sub.py": "def f(): ...\n"}
    world.start(files | {"z.py": "from pkg import sub\nsub.f()\n"})
    assert edges(project().view()) == {"z.py: > pkg/sub.py:f"}


def test_a_new_import_links_no_other_user_of_that_name_again(world, project):
    world.start({f"m{n}.py": "import os\nos.getcwd()\n" for n in range(30)} | FILES)
    project().view()
    world.run("echo 'import os' >> app.py; echo 'import os' > new.py")
    assert set(project().view().graph.overlay) == {"app.py", "new.py"}


def test_a_project_that_a_commit_adds_is_found_by_its_manifest(world, project):
    world.start({"app.py": "import tool\ntool.run()\n"})
    assert edges(project().view()) == set()
    world.put("libs/a/pyproject.toml", "")
    world.put("libs/a/tool.py", "def run(): ...\n")
    world.run("git add -A && git commit -qm tool")
    assert edges(project().view()) == {"app.py: > libs/a/tool.py:run"}


def test_a_local_name_hides_an_import(world, project):
    world.start(FILES | {"app.py": "from lib import price\ndef total(price):\n    price()\n"})
    assert edges(project().view()) == set()


def test_uncommitted_work_shows_at_once_and_is_not_kept(world, project):
    world.start(FILES)
    assert callee(project().view()) == "price"
    world.run(TO_TAX)
    assert callee(project().view()) == "tax"
    stored = project().store.edges_from(
        GraphVersion(project().id, math.inf, math.inf), "app.py", "total"
    )
    assert [edge.to_name for edge in stored] == ["price"]
    world.run("git checkout -q app.py")
    assert callee(project().view()) == "price"


def test_a_repository_with_no_commit_is_all_overlay(world, project):
    world.run("git init -q")
    for path, text in FILES.items():
        world.put(path, text)
    assert callee(project().view()) == "price"
    world.run("git add -A && git commit -qm first")
    assert (callee(project().view()), subjects(project())) == ("price", ["first"])


@pytest.mark.parametrize(
    ("command", "line", "called"),
    [
        ("git reset -q --hard HEAD~", ["start"], "price"),
        ("git commit -q --amend -m reworded", ["start", "reworded"], "tax"),
        (
            "git checkout -qb other HEAD~ && sleep 1.1 && git commit -q --allow-empty -m other",
            ["start", "other"],
            "price",
        ),
        ("git checkout -q --detach HEAD~", ["start", "tax"], "price"),
        ("git checkout -qb visit HEAD~", ["start", "tax"], "price"),
        (
            "git checkout -q --orphan new && git branch -qD main && git commit -qm orphan",
            ["start", "orphan"],
            "tax",
        ),
    ],
)
def test_the_line_follows_head_and_remembers_what_it_held(world, project, command, line, called):
    world.start(FILES)
    world.run(f"{TO_TAX} && git commit -qam tax")
    assert callee(project().view()) == "tax"
    then = time.time()
    world.run(command)
    assert (callee(project().view()), subjects(project())) == (called, line)
    assert callee(project().view(Moment(known=then))) == "tax"


def test_history_that_git_has_pruned_is_no_obstacle(world, project):
    world.start(FILES)
    project().view()
    world.run(f"{TO_TAX} && git commit -q --amend -am again")
    world.run("git reflog expire --expire=now --all && git gc -q --prune=now")
    with closing(ProjectManager(world.home)) as other:
        assert callee(other.project(locate(world.repo)).view()) == "tax"


@pytest.mark.parametrize("make", ["git worktree add -q ../other", "git clone -q . ../other"])
def test_another_checkout_has_its_own_graph_and_does_not_tug_the_line(world, project, make):
    world.start(FILES)
    project().view()
    other = world.repo.parent / "other"
    world.run(f"{make} && git commit -q --allow-empty -m ours")
    project().view()
    world.run(f"{TO_TAX} && git commit -qam theirs", cwd=other)
    assert (callee(project(other).view()), callee(project().view())) == ("tax", "price")
    assert subjects(project()) == ["start", "ours"]


def test_exclusions_apply_at_once_in_both_directions(world, project):
    world.start(FILES)
    assert edges(project().view())
    world.put(".memex/config.toml", 'exclude = ["lib.py"]\n')
    assert "lib.py" not in project().view().graph.modules and not edges(project().view())
    world.run("rm -r .memex")
    assert callee(project().view()) == "price"


def test_no_secret_reaches_the_disk(world, project):
    token = "ghp_" + "a1B2c3D4" * 5
    code = f'def call(key="{token}"):\n    # TODO: rotate {token} soon\n    pass\n'
    world.start({"api.py": code, "secrets.json": '{"hunter2key": 1}'})
    world.run(f"git commit -q --allow-empty -m 'Use {token} instead of the old key'")
    assert list(project().view().graph.modules) == ["api.py"]
    stored = b"".join(file.read_bytes() for file in world.home.glob("knowledge.db*")).lower()
    assert b"rotate" in stored and b"a1b2c3d4" not in stored and b"hunter2" not in stored


def test_files_as_people_save_them(world, project):
    use = "from lib import price\r\ndef {}():\r\n    price('é')\r\n"
    world.start(
        {
            "lib.py": FILES["lib.py"],
            "bom.py": use.format("a").encode("utf-8-sig"),
            "wide é.py": use.format("b").encode("utf-16"),
            "old\n.py": use.format("c").encode("latin-1"),
            "bad\udcff.py": use.format("d"),
            "broken.py": use.format("e") + "def f(:\n",
            "binary.py": b"\0\xff" * 9,
        }
    )
    callers = {edge.name for edge in project().view().graph.edges_to("lib.py", "price")}
    assert callers == {"", "a", "b", "c", "e"}


def test_many_files_are_indexed_by_other_processes_to_the_same_effect(world, project):
    files = {
        f"m{n}.py": f"from m{n + 1} import f{n + 1}\ndef f{n}(): f{n + 1}()\n" for n in range(320)
    }
    world.start(files)
    stages = set()
    view = project().view(progress=lambda stage, done, total: stages.add((stage, total)))
    assert edges(view) == {f"m{n}.py:f{n} > m{n + 1}.py:f{n + 1}" for n in range(319)}
    assert {("Reading files", 320), ("Resolving names", 320)} <= stages


# Versions of files that depend on each other in every way that the resolver follows.
VERSIONS = {
    "pkg/__init__.py": [
        "",
        "from .a import *\n",
        "from .b import Thing, make\n",
        "from .a import Thing as make\n",
    ],
    "pkg/a.py": [
        "class Thing:\n def go(self): ...\n",
        "class Thing: ...\ndef make() -> Thing: ...\n",
        "from .b import *\n",
    ],
    "pkg/b.py": [
        "class Thing:\n def go(self): ...\n def stop(self): ...\ndef make() -> Thing: ...\n",
        "from . import a\nclass Thing(a.Thing): ...\ndef make() -> Thing: ...\n",
        "from .a import Thing as Other\nclass Thing:\n part: Other\ndef make() -> Other: ...\n",
    ],
    "mid.py": [
        "from pkg import Thing\nclass Mid(Thing): ...\n",
        "import pkg\nclass Mid:\n part = pkg.make()\n",
    ],
    "alias.py": [
        "import pkg.b as other\n",
        "from pkg import a as other\n",
        "import pkg\nother = pkg.b\n",
    ],
    "far.py": ["from alias import other\ndef run():\n other.make().go()\n other.Other()\n"],
    "top.py": [
        "from mid import Mid\nclass Top(Mid):\n def run(self):\n  self.go()\n  self.part.go()\n"
    ],
    "app.py": [
        "from pkg import make\nfrom top import Top\ndef run():\n make().go()\n Top().stop()\n"
    ],
}
changes = st.sampled_from(
    [(path, text) for path, texts in VERSIONS.items() for text in (*texts, None)]
)


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(changes, st.booleans()), min_size=3, max_size=8))
def test_any_way_to_a_view_gives_the_graph_of_a_full_index(world, project, monkeypatch, steps):
    monkeypatch.setattr(invalidation, "_FEW", 0)  # as in a large repository
    if not (world.repo / ".git").exists():
        world.start({path: texts[0] for path, texts in VERSIONS.items()})
    for (path, text), commits in steps:
        world.run(f"rm -f {path}") if text is None else world.put(path, text)
        world.run("git add -A && git commit -q --allow-empty -m step" if commits else "true")
        view = project().view()
        with Indexer() as indexer:
            file_index = project()._index(project().worktree, view.repo_view)
            full = {
                path: part
                for parts in indexer.everything(file_index)
                for path, part in parts.items()
                if part
            }
        graph = view.graph
        assert {p: (sorted(graph.nodes_of(p)), graph.edges_from(p)) for p in graph.modules} == {
            path: (sorted(part.nodes), sorted(part.edges)) for path, part in full.items()
        }


def test_a_cached_summary_names_no_class():
    """The cache outlasts an upgrade, in which any class may move."""

    class Plain(pickle.Unpickler):
        def find_class(self, module, name):
            pytest.fail(f"{module}.{name} is pickled")

    text = "import os\n\n\nclass A(os.B):\n    def f(self):  # TODO: mend it\n        os.g().h()\n"
    packed = summarize("a.py", Source("python", text))
    *_, uses = Plain(io.BytesIO(packed.links)).load()
    assert all(Plain(io.BytesIO(uses)).load())
    assert all(Plain(io.BytesIO(zlib.decompress(packed.details))).load())
