"""The resolver over files in memory: where does a name that a file uses lead?"""

import pytest

from memex_v1.code.resolve import Resolver, Unresolved
from memex_v1.code.source import MISSING, Source


class MemoryFiles:
    """A `Files` in which every file counts as changed. It notes which outlines are asked for."""

    def __init__(self, texts):
        self.sources = {path: Source.of(path, text) for path, text in texts.items()}
        self.outlined = set()

    def outline(self, path):
        self.outlined.add(path)
        return self.sources.get(path, MISSING).outline

    def text(self, path):
        return self.sources.get(path, MISSING).text

    def exists(self, path):
        return path in self.sources

    def entries(self, folder):
        prefix = f"{folder}/" if folder else ""
        below = (path.removeprefix(prefix) for path in self.sources if path.startswith(prefix))
        return sorted({path.partition("/")[0] for path in below})

    def manifests(self, name):
        return [path for path in self.sources if path.rpartition("/")[2] == name]

    def changed(self, word):
        return [path for path, source in self.sources.items() if word in source.text]


FILES = {
    "shop/__init__.py": "from .cart import Cart\nfrom .tax import *",
    "shop/cart.py": "class Base:\n  def save(self): ...\nclass Cart(Base):\n  def total(self): ...",
    "shop/tax.py": "from .cart import Cart\ndef rate(): ...\ndef load() -> Cart | None: ...",
    "decoy.py": "class Shelf:\n  def total(self): ...\ndef rate(): ...",
    "ping.py": "from pong import ball",
    "pong.py": "from ping import ball",
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["web/*"]}}, /* comment */}',
    "web/cart.ts": "export class Cart { total() {} }\nfunction hidden() {}",
    "web/index.ts": "export * from './cart'\nexport default function open() {}",
    "web/old.js": "function rate() {}\nmodule.exports = { rate }",
    "go.mod": "module example.com/shop",
    "store/cart.go": "package store\ntype Cart struct{}\nfunc All() []Cart { return nil }",
    "store/total.go": "package store\nfunc (c *Cart) Total() {}",
    "Cargo.toml": '[package]\nname = "shop"',
    "src/lib.rs": "mod cart;\nmod app;",
    "src/cart.rs": "pub struct Cart;\nimpl Cart { pub fn total(&self) {} }",
    "shop/Cart.java": "package shop;\npublic class Cart { public void total() {} }",
    "line_item.rb": "class LineItem\n  def total; end\nend",
}
EXTERNAL, UNKNOWN, ABSENT = Unresolved.EXTERNAL, Unresolved.UNKNOWN, Unresolved.ABSENT

# By the file that uses a name: its text, the name, and the path and symbol that the name leads to.
USES = {
    "app.py": [
        ("from shop.tax import rate\nrate()", "rate", "shop/tax.py rate"),
        ("from shop.tax import rate as r\nr()", "r", "shop/tax.py rate"),
        ("import shop.tax\nshop.tax.rate()", "rate", "shop/tax.py rate"),
        ("from shop import rate\nrate()", "rate", "shop/tax.py rate"),
        ("from shop import Cart\ndef f(c: Cart): c.total()", "total", "shop/cart.py Cart.total"),
        ("from shop import Cart\nCart().save()", "save", "shop/cart.py Base.save"),
        ("from shop import load\nload().total()", "total", "shop/cart.py Cart.total"),
        ("def rate(): ...\nrate()", "rate", "app.py rate"),
        ("def f(c): c.total()", "total", UNKNOWN),
        ("import json\njson.loads()", "loads", EXTERNAL),
        ("from shop.tax import gone\ngone()", "gone", ABSENT),
        ("rate()", "rate", ABSENT),
        ("from ping import ball\nball()", "ball", ABSENT),
    ],
    "web/app.ts": [
        ("import { Cart } from './cart.js'\nnew Cart().total()", "total", "web/cart.ts Cart.total"),
        ("import { Cart } from '@/index'\nnew Cart()", "Cart", "web/cart.ts Cart"),
        ("import start from '.'\nstart()", "start", "web/index.ts open"),
        ("const { rate } = require('./old')\nrate()", "rate", "web/old.js rate"),
        ("import { hidden } from './cart'\nhidden()", "hidden", ABSENT),
        ("import { memo } from 'react'\nmemo()", "memo", EXTERNAL),
    ],
    "main.go": [
        ('import s "example.com/shop/store"\nvar _ = s.All()', "All", "store/cart.go All"),
        ('import "fmt"\nvar _ = fmt.Sprint()', "Sprint", EXTERNAL),
    ],
    "store/app.go": [
        ("package store\nfunc f() { All()[0].Total() }", "Total", "store/total.go Cart.Total"),
        ("package other\nfunc f() { All() }", "All", ABSENT),
    ],
    "src/app.rs": [
        ("use crate::cart::Cart;\nfn f(c: &Cart) { c.total() }", "total", "src/cart.rs Cart.total"),
        ("fn f(c: Box<super::cart::Cart>) { c.total() }", "total", "src/cart.rs Cart.total"),
        ("fn f() { std::mem::drop(1) }", "drop", EXTERNAL),
    ],
    "App.java": [
        (
            "import shop.*; class A { int a = new Cart().total(); }",
            "total",
            "shop/Cart.java Cart.total",
        ),
        ("class A { Cart cart; }", "Cart", ABSENT),
    ],
    "app.rb": [("LineItem.new.total", "total", "line_item.rb LineItem.total")],
}


def resolve(path, text, name):
    """Resolve the last use of `name`. Return the resolution, and the files that it outlined."""
    files = MemoryFiles({**FILES, path: text})
    source = files.sources[path]
    *_, use = (r for r in source.references(source.rows) if r.chain[-1] == name and not r.imported)
    return Resolver(files).resolve(use.chain, path, use.scope), files.outlined


@pytest.mark.parametrize(
    ("path", "text", "name", "expected"), [(path, *use) for path in USES for use in USES[path]]
)
def test_a_name_leads_to_its_definition(path, text, name, expected):
    found, _ = resolve(path, text, name)
    assert (" ".join(found.target.key) if found.target else found.end) == expected


def test_the_imports_on_the_way_are_reported_and_no_other_file_is_parsed():
    found, outlined = resolve("app.py", "from shop import Cart\nCart()", "Cart")
    assert [hop.key for hop in found.via] == [("app.py", "Cart"), ("shop/__init__.py", "Cart")]
    assert outlined == {"app.py", "shop/__init__.py", "shop/cart.py"}
