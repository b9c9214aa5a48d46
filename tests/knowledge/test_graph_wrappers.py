"""Calls through wrappers and of a store's members, in the graph."""

import pytest

from memex_v1.code.source import Source

TAG = "export function Tag() {}\nexport function Title() {}\nexport default memo(Tag);\n"
CART = "export const useCart = create((set) => ({\n  add: () => 1,\n  clear: () => 2,\n}));\n"
FILES = {
    "Tag.tsx": TAG,
    "cart.ts": CART,
    "lazy.ts": 'export const Lazy = lazy(() => import("./Tag"));\n',
    "shelf.ts": 'export const useShelf = defineStore("a", { actions: { put() {} } });\n'
    "export const shelfOf = (app) => useShelf(app);\n",
    "timer.ts": "export function useTimer() {\n  function halt() {}\n  return { halt };\n}\n",
}
IMPORTS = """\
import Memo from "./Tag";
import { useCart } from "./cart";
import { Lazy } from "./lazy";
import { shelfOf, useShelf } from "./shelf";
import { useTimer } from "./timer";
"""


def callees(project, path="app.tsx", name="run"):
    edges = project().view().graph.edges_from(path)
    return {edge.to_name for edge in edges if edge.relation == "calls" and edge.name == name}


def start(world, body):
    world.start(FILES | {"app.tsx": f"{IMPORTS}function run() {{ {body} }}\n"})


@pytest.mark.parametrize(
    ("body", "called"),
    [
        ("return <Memo />;", {"default", "Tag"}),
        ("return <Lazy />;", {"Lazy", "Tag"}),
        ("const add = useCart((s) => s.add); add();", {"useCart", "useCart.add"}),
        ("const { add: put } = useCart(); put();", {"useCart", "useCart.add"}),
        ("useCart.getState().clear();", {"useCart.clear"}),
        ("const shelf = useShelf(); shelf.put();", {"useShelf", "useShelf.actions.put"}),
        ("shelfOf(1).put();", {"shelfOf", "useShelf.actions.put"}),
        ("const { halt } = useTimer(); halt();", {"useTimer", "useTimer.halt"}),
        ("const { add } = other(); add();", set()),
    ],
)
def test_a_call_leads_to_what_is_wrapped_or_held(world, project, body, called):
    start(world, body)
    assert callees(project) == called


def test_a_member_calls_its_neighbour_but_a_key_hides_no_import(world, project):
    hook = "function useA() {\n  const a = () => b();\n  function b() {}\n  return { a, b };\n}\n"
    store = "function load() {}\n"
    store += "const store = create(() => ({ load: () => load(), b() { this.load(); } }));\n"
    world.start({"a.ts": hook + store})
    assert callees(project, "a.ts", "useA.a") == {"useA.b"}
    assert callees(project, "a.ts", "store.load") == {"load"}
    assert callees(project, "a.ts", "store.b") == {"store.load"}


def test_a_call_of_a_python_partial_leads_to_its_function(world, project):
    world.start({"a.py": "def rate(a): ...\nhome = partial(rate, 1)\ndef run(): home()\n"})
    assert callees(project, "a.py") == {"home", "rate"}


def test_callers_follow_when_another_function_is_wrapped(world, project):
    start(world, "return <Lazy />;")
    assert callees(project) == {"Lazy", "Tag"}
    (world.repo / "Tag.tsx").write_text(TAG.replace("memo(Tag)", "memo(Title)"))
    assert callees(project) == {"Lazy", "Title"}


def test_callers_follow_when_a_store_gains_their_action(world, project):
    start(world, "useCart.getState().undo();")
    assert callees(project) == set()
    (world.repo / "cart.ts").write_text(CART.replace("clear", "undo"))
    assert callees(project) == {"useCart.undo"}


def test_a_holder_has_the_shape_of_its_whole_text():
    before, after = (Source.of("cart.ts", text) for text in (CART, CART.replace("2", "3")))
    names = ["useCart", "useCart.add", "useCart.clear"]
    changed = [n for n in names if before.shapes(names)[n] != after.shapes(names)[n]]
    assert changed == ["useCart", "useCart.clear"]
