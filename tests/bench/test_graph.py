"""The graph benchmark's counts, on a history that is small enough to count by hand."""

import pytest

from bench.graph import calls
from bench.graph.prediction import IMPACT, MEMEX, SEARCH, AnswerLine, Metric, Question
from bench.graph.rewind import indexed, rewound
from bench.judges import judge_for
from bench.languages import PYTHON
from bench.tree import scratch_copy
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.rows import Edge, FileGraph
from memex_v1.knowledge.query.commit_log import latest_commits

FILES = {
    "tax.py": "def levy(amount):\n    return amount\n",
    "old.py": "def levy(amount):\n    return 0\n",
    "cart.py": "from tax import levy\n\n\ndef total(box):\n    return levy(len(box.open()))\n",
}


def test_nothing_later_is_visible(world):
    world.start(FILES)
    world.put("tax.py", FILES["tax.py"].replace("return amount", "return amount * 2"))
    world.put("notes.py", "DOUBLED = True\n")
    world.run("echo >> old.py && git add -A && git commit -qm 'Double the levy' && git tag later")
    with rewound("shop", world.repo, "HEAD") as past:
        assert past.tree.git("log", "--all", "--format=%s") == "start\n"
        assert [commit.subject for commit in latest_commits(past.view)] == ["start"]
        [impact], [search] = IMPACT.measure(past), SEARCH.measure(past)
    assert {impact.question.text, *impact.question.expected["files"]} == {"old.py", "tax.py"}
    assert search.question.expected["code"] == ["old.py", "tax.py"]
    assert [SEARCH.metrics[0].mean([search], method) for method in (MEMEX, "grep")] == [1, 1]


@pytest.mark.parametrize(
    ("depth", "is_recall", "score"),
    [(1, True, 0), (3, True, 0.25), (4, True, 0.5), (4, False, 0.5)],
)
def test_each_line_takes_a_rank_and_each_file_counts_once(depth, is_recall, score):
    question = Question(None, "", {"code": ["a", "b", "c", "d"]})
    assert Metric("code", depth, is_recall).of(question, list(map(AnswerLine, "xaab"))) == score


def test_jedi_tells_a_right_edge_from_a_wrong_one(world):
    world.start(FILES)
    right, wrong = (Edge("calls", "cart.py", "total", to, "levy") for to in ("tax.py", "old.py"))
    guess = Edge("calls", "cart.py", "total", "old.py", "open")
    with scratch_copy(world.repo) as tree, indexed(tree) as view, judge_for(PYTHON) as judge:
        graph = view.graph
        part = FileGraph(graph.module("cart.py"), [], [wrong, guess])
        real = calls.measure(tree, graph, judge)
        spoilt = calls.measure(tree, Graph(graph.store, graph.at, {"cart.py": part}), judge)
    assert (real.edges, list(real.calls.values())) == ({right: True}, [True])
    assert (real.elsewhere, real.unresolved) == (1, 1)
    assert (spoilt.edges, list(spoilt.calls.values())) == ({wrong: False, guess: None}, [False])
