"""Which file an import means, in each kind of project layout."""

import pytest

from memex_v1.code.libraries import is_library
from memex_v1.code.resolve import Resolver, language_at
from tests.code.test_resolve import MemoryFiles


def located(specifier, origin, files):
    texts = files if isinstance(files, dict) else dict.fromkeys(files.split(), "")
    found = language_at(origin).locate(specifier, origin, MemoryFiles({origin: "", **texts}))
    return found and " ".join(found.paths or [f"{found.folder}/"] if found.folder else found.paths)


@pytest.mark.parametrize(
    ("specifier", "files", "expected"),
    [
        ("./Tag.vue", "Tag.vue Tag.ts", "Tag.vue"),
        ("./Tag", "Tag.svelte", "Tag.svelte"),
        ("./Tag", "Tag.vue Tag.ts", "Tag.ts"),
        ("./tag", "tag/index.vue", "tag/index.vue"),
        ("./Tag.astro", "Tag.astro", "Tag.astro"),
        ("./cart.svelte", "cart.svelte.ts", "cart.svelte.ts"),
        ("./Tag.js", "Tag.vue", ""),
    ],
)
def test_a_component_is_found_with_or_without_its_suffix(specifier, files, expected):
    assert located(specifier, "main.ts", files) == expected


@pytest.mark.parametrize(
    ("specifier", "origin", "files", "expected"),
    [
        ("@/lib/money", "src/cart.ts", "src/lib/money.ts", "src/lib/money.ts"),
        ("@/money", "src/a/cart.ts", "src/a/money.ts src/money.ts", "src/money.ts"),
        ("@/money", "tests/cart.ts", "src/money.ts tests/money.ts", "src/money.ts"),
        ("@", "src/cart.ts", "src/index.ts", "src/index.ts"),
        ("@/tax", "b/src/a.ts", "b/package.json b/src/tax.ts src/tax.ts", "b/src/tax.ts"),
        ("@/tax", "b/src/a.ts", "b/package.json src/tax.ts", None),
        ("@/tax", "assets/js/a/b.js", "assets/js/tax.js", "assets/js/tax.js"),
        ("~/ui/Tag.vue", "pages/a.vue", "ui/Tag.vue", "ui/Tag.vue"),
        ("~~/config/tax", "app/a.ts", "app/config/tax.ts config/tax.ts", "config/tax.ts"),
        ("#shared/types", "app/a.ts", "shared/types/index.ts", "shared/types/index.ts"),
        ("$lib", "src/routes/a.ts", "src/lib/index.ts", "src/lib/index.ts"),
        ("$lib/db", "scripts/a.ts", "src/lib/db.ts", "src/lib/db.ts"),
        ("$app/stores", "src/a.ts", "src/app/stores.ts src/stores.ts", None),
        ("@components/Tag", "src/a.tsx", "src/components/Tag.tsx", "src/components/Tag.tsx"),
        ("Components/Tag", "src/a.tsx", "src/components/Tag.tsx", "src/components/Tag.tsx"),
        ("@shop/lib/money", "src/a.ts", "src/lib/money.ts", "src/lib/money.ts"),
        ("@vue/shared", "src/a.ts", "src/shared.ts", None),
        ("util", "src/a.ts", "src/util.ts", None),
        ("lodash", "src/lodash.ts", "", None),
        ("lodash", "src/a/b/c.ts", "src/a/b/lodash.ts", None),
    ],
)
def test_an_alias_is_matched_to_the_folders_of_its_package(specifier, origin, files, expected):
    assert located(specifier, origin, files) == expected


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_declared_package_is_no_alias(start):
    files = {"package.json": start + '{"devDependencies": {"redux": "5"}}', "src/redux.ts": ""}
    assert located("redux", "src/a.ts", files) is None
    assert located("redux", "src/a.ts", files | {"package.json": "{"}) == "src/redux.ts"


SPLIT = "a/pyproject.toml a/src/ns/one/__init__.py b/setup.py b/ns/two/__init__.py b/ns/one.txt"
UTIL = "src/shop/util/__init__.py"
OWN_NAME = f"src/shop/shop.py {UTIL} src/shop/util/rates.py"


@pytest.mark.parametrize(
    ("statement", "origin", "files", "expected"),
    [
        ("from shop.util.rates import x", "src/shop/util/a.py", OWN_NAME, "src/shop/util/rates.py"),
        ("from shop.util.rates import x", "src/shop/shop.py", OWN_NAME, "src/shop/util/rates.py"),
        ("from shop.shop import x", "src/shop/a.py", OWN_NAME, "src/shop/shop.py"),
        ("from shop import x", "src/shop/a.py", OWN_NAME, "src/shop/shop.py"),
        ("from shop import util\nx = util.x", "src/shop/a.py", OWN_NAME, UTIL),
        ("from ns.two import x", "a/src/ns/one/a.py", SPLIT, "b/ns/two/__init__.py"),
        ("from ns import two\nx = two.x", "a/tests/a.py", SPLIT, "b/ns/two/__init__.py"),
        ("import ns.one\nx = ns.one.x", "b/ns/two/a.py", SPLIT, "a/src/ns/one/__init__.py"),
        ("from ns.three import x", "a/tests/a.py", SPLIT, None),
        ("from ns.two import x", "a/a.py", f"{SPLIT} a/src/ns/__init__.py", None),
        ("from ns.two import x", "a/a.py", f"{SPLIT} a/ns/__init__.pyi", "b/ns/two/__init__.py"),
        ("from json import x", "src/ns/a.py", "src/ns/json.py", None),
        ("from json import x", "scripts/a.py", "scripts/json.py", "scripts/json.py"),
        ("from tax import x", "a/a.py", "a/tax.py tax/__init__.py", "a/tax.py"),
    ],
)  # fmt: skip
def test_a_namespace_package_is_found_under_every_root(statement, origin, files, expected):
    assert defining(statement, origin, dict.fromkeys(files.split(), "x = 1\n")) == expected


def test_a_package_that_extends_its_path_has_the_folders_of_other_projects():
    files = dict.fromkeys(SPLIT.split(), "x = 1\n")
    files["a/src/ns/__init__.py"] = "__path__ = pkgutil.extend_path(__path__, __name__)\n"
    assert defining("from ns.two import x", "a/a.py", files) == "b/ns/two/__init__.py"


def defining(statement, origin, texts):
    """Return the file that defines what `x` is given by a statement."""
    files = MemoryFiles({**texts, origin: f"{statement}\n"})
    target = Resolver(files).resolve(files.outline(origin).symbols["x"].type, origin).target
    return target and target.path


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("requirements-dev.txt", "# tools\r\nPyYAML>=6\r\n"),
        ("pyproject.toml", '[project]\nname = "shop"\ndependencies = ["pyyaml[all]~=6.0"]'),
        ("pyproject.toml", '[dependency-groups]\ndev = ["pyyaml"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\npyyaml = "6"\nshop = { path = "a" }'),
        ("Pipfile", '[packages]\npyyaml = "*"'),
        ("setup.py", 'setup(packages=["shop"], install_requires=["a", "pyyaml"])'),
    ],
)
def test_a_manifest_tells_a_library_from_the_project(manifest, text):
    files = MemoryFiles({manifest: text})
    assert is_library("python", "yaml.loader", "src/a.py", files)
    assert not is_library("python", "shop", "src/a.py", files)


def test_a_packages_output_folder_stands_for_its_sources():
    files = {"viz/package.json": '{"name": "@shop/viz"}', "viz/src/index.ts": ""}
    assert located("@shop/viz/lib", "a.ts", files) == "viz/src/index.ts"


def test_a_stub_supplies_the_names_that_its_module_makes_at_run_time():
    files = {"order_pb2.py": "build(globals())\n", "order_pb2.pyi": "x: int\n"}
    assert defining("from order_pb2 import x", "a.py", files) == "order_pb2.pyi"


def test_a_rust_module_is_found_beside_a_function_of_its_name():
    files = {"src/main.rs": "mod search;\nfn search() {}", "src/search.rs": "pub fn x() {}"}
    assert defining("use crate::search::x;", "src/a.rs", files) == "src/search.rs"


def test_a_module_nearby_is_found_without_a_search_for_projects(monkeypatch):
    monkeypatch.delattr(MemoryFiles, "manifests")
    assert located("lib", "app.py", "lib.py") == "lib.py"
