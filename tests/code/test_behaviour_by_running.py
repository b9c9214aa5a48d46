"""Running the code is the judge: functions that are said to behave alike must do so.

Random Python functions are changed at random. Most changes are careless forms of the harmless
ones, such as a variable that is extracted to the wrong place or renamed to a name that is taken.
"""

import ast
import copy
import itertools
import logging
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from memex_v1.code.behaviour import behaves_alike
from memex_v1.code.source import Source, SymbolInSource

NAMES = ["a", "b", "c", "d", "total"]  # the last is a global, unless the function assigns to it
EXPRESSIONS = [
    *("E + E", "E - E", "E * E", "min(E, E)", "E < E", "E and E", "E or E", "not E", "E // E"),
    *("E if E else E", "tick()", "note(E)", "note(E, c=E)", "box.n", "len(items)", "items[E]"),
    *("items.pop()", "(lambda: E)()", "sum(E for V in items)", "len(f'{V}{V=}')", "E < E < E"),
]
STATEMENTS = [
    *("V = E", "c = E", "d = E", "V += E", "note(E)", "box.n = E", "box.n += E", "items[E] = E"),
    *("items.append(E)", "if E:\n S", "if E:\n S\nelse:\n S", "if E:\n return E"),
    *("for V in range(2):\n S", "try:\n S\nexcept Exception:\n S", "later.append(lambda: E)"),
]
GUARDS = ["k", "not k", "k is None", "k is not None", "k == 1", "k and E", "E and k", "E or k"]
DEFAULTS = ["None", "False", "True", "0", "1", "2"]


def expand(rng, template, depth=2):
    """Fill in a template: E is an expression, V a variable and S a statement."""

    def expression():
        if depth and rng.random() < 0.5:
            return f"({expand(rng, rng.choice(EXPRESSIONS), depth - 1)})"
        return rng.choice([*NAMES, "a", "b", "0", "1", "2"])

    def statement():
        choices = STATEMENTS if depth else STATEMENTS[:9]
        return expand(rng, rng.choice(choices), max(depth - 1, 0)).replace("\n", "\n ")

    fill = {"E": expression, "V": lambda: rng.choice(NAMES[:4]), "S": statement}
    pieces = template.replace("Exception", "\0")
    return "".join(fill[c]() if c in fill else c for c in pieces).replace("\0", "Exception")


def random_function(rng):
    lines = ["c = E", "d = E", *rng.choices(STATEMENTS, k=rng.randrange(4)), "return E"]
    body = "\n".join(expand(rng, line) for line in lines).replace("\n", "\n ")
    return ast.parse(f"def f(a, b):\n {body}").body[0]


def places(function):
    """List each statement with the list that it is in."""
    lists = (getattr(n, part, None) for n in ast.walk(function) for part in ("body", "orelse"))
    return [(each, s) for each in lists if isinstance(each, list) for s in each]


def replace_expression(rng, root, make):
    """Put `make(old)` in place of some expression that is read, and return the old one."""
    fixed = {id(n.func) for n in ast.walk(root) if isinstance(n, ast.Call)}
    fixed |= {id(part) for n in ast.walk(root) if isinstance(n, ast.JoinedStr) for part in n.values}
    found = [
        node
        for node in ast.walk(root)
        if isinstance(node, ast.expr) and id(node) not in fixed
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    ]
    old = rng.choice(found or [ast.Constant(0)])

    class Replacer(ast.NodeTransformer):
        def visit(self, node):
            return make(old) if node is old else self.generic_visit(node)

    Replacer().visit(root)
    return old


def rename(rng, function):
    old, new = rng.choice(NAMES[2:]), rng.choice([*NAMES, "e", "e", "e"])
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and node.id == old and rng.random() < 0.95:
            node.id = new


def extract(rng, function):
    statements, statement = rng.choice(places(function))
    name = rng.choice(["e", "e", "e", "g", *NAMES[2:]])
    value = replace_expression(rng, statement, lambda _: ast.Name(name, ast.Load()))
    index = max(statements.index(statement) - rng.choice([0, 0, 0, 1]), 0)
    statements.insert(index, ast.parse(f"{name} = {ast.unparse(value)}").body[0])


def inline(rng, function):
    assignments = [(each, s) for each, s in places(function) if isinstance(s, ast.Assign)]
    statements, statement = rng.choice(assignments or places(function))
    if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name):
        statements[statements.index(statement)] = ast.Pass()

        class Inliner(ast.NodeTransformer):
            def visit_Name(self, node):
                is_read = node.id == target.id and isinstance(node.ctx, ast.Load)
                return copy.deepcopy(statement.value) if is_read else node

        Inliner().visit(function)


def insert(rng, function, text):
    statements, statement = rng.choice(places(function))
    statements.insert(statements.index(statement), ast.parse(text).body[0])


def add_log(rng, function):
    insert(rng, function, expand(rng, "log.debug('%s', E)", 1))


def add_parameter(rng, function):
    if len(function.args.args) > 2:
        return
    function.args.args.append(ast.arg("k"))
    function.args.defaults.append(ast.parse(rng.choice(DEFAULTS)).body[0].value)
    guard = expand(rng, rng.choice(GUARDS), 1)
    if rng.random() < 0.5:
        insert(rng, function, f"if {guard}:\n {expand(rng, rng.choice(['S', 'k = E']), 0)}")
    else:
        form = rng.choice(["k", "k or ({})", f"1 if {guard} else ({{}})"])
        statement = rng.choice(places(function))[1]
        replace_expression(
            rng,
            statement,
            lambda old: ast.parse(form.replace("{}", ast.unparse(old))).body[0].value,
        )


def swap(rng, function):
    statements, statement = rng.choice(places(function))
    index = statements.index(statement)
    statements[index - 1], statements[index] = statements[index], statements[index - 1]


CHANGES = [rename, extract, extract, extract, inline, inline, add_log, add_parameter, swap]


def outcome(text, a, b):
    """Run a function, and return all that it gave and did. Errors are not told apart."""
    notes, later, items, box = [], [], [1, 2, 3], SimpleNamespace(n=1)
    names = {"items": items, "box": box, "later": later, "total": 7}

    def tick():
        box.n += 1
        names["total"] += 1
        items.append(box.n)
        del items[0]
        return box.n

    def note(value, c=0):
        notes.append((value, c, box.n))
        return len(notes)

    def attempt(call, *arguments):
        try:
            return repr(call(*arguments))
        except NameError:
            raise
        except Exception:
            return "error"

    names |= {"tick": tick, "note": note, "log": logging.getLogger(__name__)}
    exec(text, names)
    result = attempt(names["f"], a, b)
    return result, [attempt(call) for call in later], repr(notes), items, box.n


def outcomes(text):
    """None if the function reads a variable before it is set, which is a slip and no behaviour."""
    try:
        return [outcome(text, a, b) for a, b in itertools.product([0, 1, 5], [0, 2])]
    except NameError:
        return None


def are_alike(old, new):
    sources = Source("python", old), Source("python", new)
    before, after = (SymbolInSource(source, source.outline.symbols["f"]) for source in sources)
    return behaves_alike(before, after, ["a", "b"])


def trial(seed):
    """Return a function, a changed one, and the name of the last change."""
    rng = random.Random(seed)
    function = random_function(rng)
    old = ast.unparse(function) + "\n"
    for change in rng.choices(CHANGES, k=rng.choice([1, 1, 2])):
        change(rng, function)
    return old, ast.unparse(function) + "\n", change.__name__


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_functions_that_are_called_alike_run_alike():
    alike, different = Counter(), 0
    for seed in range(600):
        old, new, change = trial(seed)
        expected = outcomes(old)
        if expected is None or old == new:
            continue
        is_same = outcomes(new) == expected
        different += not is_same
        if are_alike(old, new):
            assert is_same, f"{old}\n{new}"
            alike[change] += 1
    assert different > 50
    assert all(alike[name] >= 5 for name in ("rename", "extract", "add_log", "add_parameter"))
