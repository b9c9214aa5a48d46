import math
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.background.jobs import refresh
from memex_v1.knowledge.clusters import clusterings, naming, partition
from memex_v1.knowledge.clusters.file_edges import file_edges_from
from memex_v1.knowledge.clusters.layout import layout_of
from memex_v1.knowledge.clusters.overrides import FILE, read_overrides
from memex_v1.knowledge.model.rows import FileEdge
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.location import locate
from tests.support.clustered_shop import BILLING, SHIPPING, SHOP, caller_of, coupled_modules

COMMIT = "git add -A && git commit -qm more"


@pytest.fixture
def look(world, manager):
    """The layout after the background job has had its turn."""
    return lambda: layout_of(refresh(manager, locate(world.repo)))


def home(layout, path):
    return next(part for part in layout.root.parts if path in part.paths)


def paths(names):
    return sorted(f"shop/{name}.py" for name in names)


def test_a_folder_an_import_and_calls_add_up():
    file_edges = [FileEdge("a/x.py", "a/y.py", 1, 3), FileEdge("b/z.py", "a/x.py", 0, 1)]
    assert partition.weights(["a/x.py", "a/y.py", "b/z.py"], file_edges) == {
        ("a/x.py", "a/y.py"): 1 + 2 + math.log(4),
        ("a/x.py", "b/z.py"): math.log(2),
    }


@pytest.mark.parametrize(("files", "pairs"), [(1, 0), (2, 1), (9, 36), (3_001, 4 * 3_001)])
def test_a_folders_weight_grows_with_its_files_and_not_their_pairs(files, pairs):
    assert len(partition.weights([f"a/{n}.py" for n in range(files)], [])) == pairs


def test_what_everything_uses_is_only_tied_to_its_own_folder():
    files = ["base/log.py", "base/io.py", *(f"app{n}/x.py" for n in range(20))]
    file_edges = [FileEdge(path, "base/log.py", 1, 0) for path in files[1:]]
    assert partition.weights(files, file_edges) == {("base/io.py", "base/log.py"): 3}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sets(st.from_regex(r"([abc]/){0,3}[a-h]\.py", fullmatch=True), max_size=120),
    st.lists(st.tuples(st.integers(0, 119), st.integers(0, 119)), max_size=100),
    st.sampled_from([partition.LEIDEN, partition.FOLDERS]),
)
def test_each_level_shares_out_all_files_the_same_way_every_time(files, pairs, method):
    files = sorted(files)
    file_edges = [
        FileEdge(files[a], files[b], 1, a) for a, b in pairs if a != b and max(a, b) < len(files)
    ]

    def check(groups, expected):
        assert sorted(path for group in groups for path in group.paths) == expected
        for group in (group for group in groups if group.parts):
            assert len(group.parts) > 1
            check(group.parts, group.paths)

    check(groups := partition.partition(files, file_edges, method), files)
    assert partition.partition(files, file_edges[::-1], method) == groups


def test_imports_divide_a_folder_and_tests_join_their_code(world, look):
    world.start(SHOP)
    assert sorted((part.code, part.tests) for part in look().root.parts) == [
        (paths(SHIPPING), ["tests/test_route.py"]),
        (paths(BILLING), ["tests/test_tax.py"]),
    ]


def test_a_test_folder_that_code_uses_is_code(world, look):
    files = {"shop/test/client.py": "def get(): ...\n", "shop/test/test_it.py": "X = 1\n"}
    world.start(SHOP | files | {"shop/run.py": "from shop.test.client import get\n"})
    root = look().root
    assert "shop/test/client.py" in root.code and "shop/test/test_it.py" in root.tests


def test_a_large_cluster_has_parts():
    files = sorted(f"app{a}/{s}/m{n}.py" for a in range(30) for s in "xyz" for n in range(20))
    file_edges = [
        FileEdge(p, p.replace(f"/{a}/", f"/{b}/"), 1, 0) for p in files for a, b in ("xy", "yz")
    ]
    file_edges += (
        FileEdge(p, q, 1, 0) for n in range(0, 1_800, 20) for p, q in pairwise(files[n : n + 20])
    )
    groups = partition.partition(
        files, [t for t in file_edges if t.path != t.to_path], partition.LEIDEN
    )
    assert [partition.common_folder(g.paths) for g in groups] == sorted(
        {f"app{a}/" for a in range(30)}
    )
    assert all([len(part.paths) for part in group.parts] == [20] * 3 for group in groups)


def test_names_are_the_words_that_set_a_cluster_apart():
    siblings = [
        {"acme/db/models/query.py": 1, "acme/db/models/base.py": 1, "acme/db/models/sql.py": 1},
        {"acme/mail/smtpBackend.ts": 5, "acme/mail/index.ts": 1},
        {"src/index.js": 1},
        {"lib/main.js": 1},
    ]
    names = naming.by_words(siblings, set())
    assert names == ["db-models", "mail-smtp-backend", "top", "top-2"]
    layers = [{f"mail/{layer}/{n}.py": 1 for n in "abcdef"} for layer in ("api", "jobs")]
    assert naming.by_words(layers, set(), "mail") == ["mail-api", "mail-jobs"]


def test_an_id_is_kept_at_half_and_never_used_again(world, manager, look):
    world.start(coupled_modules(BILLING, "pay") | coupled_modules(SHIPPING, "send"))
    before = look()
    world.run(f"git mv pay/tax.py pay/vat.py && git mv send post && {COMMIT}")
    world.run(f"sed -i 's/pay.tax/pay.vat/' pay/* && echo 'X = 1' > pay/x.py && {COMMIT}")
    clusterings.refresh(manager.local, refresh(manager, locate(world.repo)).project, always=True)
    after = look()
    assert len(home(after, "pay/vat.py").code) == 5  # 3 in common, of 6
    assert home(after, "pay/vat.py").id == home(before, "pay/tax.py").id
    assert home(after, "post/route.py").id not in before.clustering.parents


def test_newer_files_land_without_a_new_clustering(world, look):
    world.start(SHOP | coupled_modules(["a", "b"], "tools"))
    before = look()
    world.put("shop/vat.py", caller_of("tax"))
    world.put("shop/track.py", caller_of("route"))
    world.put("tools/c.py", caller_of("tax"))
    world.put("tools/deep/d.py", "X = 1\n")
    world.put("tests/test_label.py", caller_of("label"))
    world.run("rm shop/refund.py")
    after = look()
    assert after.clustering is before.clustering and "shop/refund.py" not in after.root.paths
    for new, old in {
        "shop/vat.py": "shop/tax.py",
        "shop/track.py": "shop/route.py",
        "tools/c.py": "tools/a.py",
        "tools/deep/d.py": "tools/a.py",
        "tests/test_label.py": "shop/route.py",
    }.items():
        assert home(after, new).name == home(before, old).name


def test_each_files_ties_are_the_graphs(world, manager):
    world.start(SHOP)
    world.put("shop/tax.py", caller_of("route", "tax"))
    world.run("rm shop/label.py")
    graph = refresh(manager, locate(world.repo)).graph
    assert sorted(file_edges_from(graph, graph.modules)) == graph.file_edges


def test_the_background_job_clusters_again_after_twenty_commits_or_many_new_files(world, look):
    world.start(SHOP)
    first = look().clustering
    world.run('for n in $(seq 19); do echo "X = $n" >> shop/tax.py; git commit -qam $n; done')
    assert look().clustering is first
    world.run(f"echo 'Y = 1' >> shop/tax.py && {COMMIT}")
    second = look().clustering
    assert second.commit != first.commit and second.homes == first.homes
    world.run(f"echo 'X = 1' | tee shop/a.py > shop/b.py && {COMMIT}")
    assert "shop/a.py" in look().clustering.homes


def test_an_idle_refresh_asks_nothing_about_clusters(world, manager, look):
    world.start(SHOP)
    look()
    asked, get = [], manager.local.get_meta
    manager.local.get_meta = lambda project, key: asked.append(key) or get(project, key)
    refresh(manager, locate(world.repo))
    assert asked == ["moved"]


def test_hooks_load_no_clusters_and_clustering_loads_no_numpy():
    script = """
import sys, memex_v1.knowledge.query.lookup
assert not [name for name in sys.modules if ".clusters" in name]
from memex_v1.knowledge.clusters.partition import partition
assert partition(["a/x.py", "a/y.py"], [], "leiden")
assert not {"numpy", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_overrides_apply_at_once_and_take_the_tests_along(world, look):
    world.start(SHOP)
    look()
    world.put(FILE, "Tax office:\n  - shop/tax*.py\nrest: [shop/tax.py, shop/ledger.py]\n")
    world.put("shop/tax_eu.py", "X = 1\n")
    layout = look()
    office = layout.named("tax OFFICE")
    assert sorted(office.paths) == ["shop/tax.py", "shop/tax_eu.py", "tests/test_tax.py"]
    assert layout.named("rest").code == ["shop/ledger.py"]
    assert home(layout, "shop/refund.py").name == "invoice-refund"


@pytest.mark.parametrize(
    ("text", "path", "name"),
    [
        ("\ufeffpay:\r\n- ./src/pay/\r\n", "src/pay/a.py", "pay"),
        ("no: src\\pay\\*.py", "src/pay/a.py", "no"),
        ("2024: ['app/\\[id\\]/']", "app/[id]/page.tsx", "2024"),
        ("pay: [src/, '!src/old.py']", "src/old.py", ""),
        ("# nothing yet\n---\n", "a.py", ""),
    ],
)
def test_overrides_as_people_write_them(world, text, path, name):
    world.put(FILE, text)
    overrides = read_overrides(WorktreeDisk(world.repo))
    assert (overrides.claim(path), overrides.problem) == (name, "")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("pay:\n  - *.py", "needs quotes"),
        ("pay:\n  - !old.py", "line 2: a pattern that starts with ! needs quotes"),
        ("pay:\n\t- a.py", "line 2"),
        ("- a.py", "line 1: it must give names their patterns"),
        ("pay:\n", "pay needs a list of patterns"),
        ("pay: {files: [a.py]}", "pay needs a list of patterns"),
        ("pay: &loop [*loop]", "pay needs a list of patterns"),
        ("pay: a\nPay: b", "line 2: Pay is there twice"),
        (f"{'x' * 61}: a", "1 to 60 characters"),
        ("pay: " + "[" * 5_000, "recursion"),
        (b"\0\xff\0", "cannot be read as text"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_overrides_file_is_explained_and_ignored(world, text, problem):
    world.put(FILE, text)
    overrides = read_overrides(WorktreeDisk(world.repo))
    assert overrides.names == [] and FILE in overrides.problem and problem in overrides.problem
