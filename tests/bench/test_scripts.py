"""The scripts that the benchmarks write make exactly the edit, whatever its text."""

import pytest

from bench import scripts
from bench.shell import bash_call
from bench.solo.changes import Change
from bench.tools import BenchError
from bench.tree import Tree

AWKWARD = r"""a/b $x @y \n \1 & 'one' ''' "two" [c]* (d|e)+? {2} ^.é `id`"""
MIDDLE = "".join(f"line {n}\n" for n in range(10))
BEFORE, AFTER = f"{AWKWARD}\n{MIDDLE}end", f"{AWKWARD * 2}\n{MIDDLE}EOF\nPY\nend\n"
HUNKS = Change("a file", BEFORE, AFTER).hunks()


@pytest.fixture
def tree(tmp_path):
    tree = Tree(tmp_path / "tree")
    tree.put("a file", BEFORE)
    return tree


@pytest.mark.parametrize(
    "command",
    [
        scripts.inline_python(scripts.python_program(HUNKS)),
        scripts.perl(HUNKS),
        scripts.heredoc("cat > 'a file'", AFTER),
        scripts.heredoc("git apply", scripts.patch("a file", BEFORE, AFTER)),
    ],
    ids=["python", "perl", "heredoc", "patch"],
)
def test_a_script_makes_the_edit(tree, command):
    bash_call(tree, command).perform()
    assert tree.text("a file") == AFTER


def test_sed_replaces_the_line(tree):
    bash_call(tree, f"{scripts.sed_filter(AWKWARD, AWKWARD * 2)} 'a file'").perform()
    assert tree.text("a file") == BEFORE.replace(AWKWARD, AWKWARD * 2)


def test_a_command_that_fails_stops_the_benchmark(tree):
    with pytest.raises(BenchError, match="nowhere"):
        bash_call(tree, "cat nowhere").perform()
