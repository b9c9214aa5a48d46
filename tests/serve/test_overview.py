import pytest

from memex_v1.knowledge.answers.packet import size_of, tokens
from memex_v1.knowledge.background.jobs import refresh
from memex_v1.knowledge.clusters.overrides import FILE
from memex_v1.repo.location import locate
from tests.support.clustered_shop import BILLING, SHIPPING, SHOP, coupled_modules
from tests.support.mcp_client import ids, section


@pytest.fixture
def clustered(world, manager):
    def start(files):
        world.start(files)
        refresh(manager, locate(world.repo))

    return start


def test_parts_are_folders_until_there_are_clusters(world, tools):
    world.start(
        coupled_modules(BILLING, "src/pay")
        | coupled_modules(SHIPPING[:3], "src/send")
        | {"src/app.py": "X = 1\n"}
    )
    answer = tools.get_project_context()
    assert [line.split(":")[0] for line in section(answer, "Parts")] == [  # with no ids yet
        "src/pay/",
        "src/send/",
        '"src/*"',
    ]
    assert section(tools.get_project_context(scope="src/*"), "Files") == ["src/app.py"]


def test_a_part_says_where_it_is_what_to_read_and_where_its_tests_are(clustered, tools):
    clustered(
        coupled_modules(BILLING, "app/pay")
        | coupled_modules(SHIPPING, "app/send")
        | {"tests/pay/test_a.py": "from app.pay.tax import tax\n"}
    )
    answer = tools.get_project_context()
    assert "9 files, 1 of them for tests: 9 python." in answer
    [pay] = [line for line in section(answer, "Parts") if "pay" in line]
    assert pay.endswith("4 files in app/pay/; mainly invoice.py, ledger.py; tests in tests/pay/")
    assert section(answer, "Most depended on")[0].endswith(": 3 dependants")


def test_scope_takes_a_clusters_name_or_id(clustered, tools):
    clustered(SHOP)
    taxed = tools.decide("Round tax per line, not per order.", module="shop/tax.py")
    routed = tools.decide("Routes are planned the night before.", module="shop/route.py")
    everywhere = tools.decide("Money is kept in whole cents.", module="shop/")
    parts = [line.split()[:2] for line in section(tools.get_project_context(), "Parts")]
    name, id = next(part for part in parts if "invoice" in part[0])
    for scope in (name, name.upper(), id.strip("[]:")):
        answer = tools.get_project_context(scope=scope)
        files = {line.split(":")[0] for line in section(answer, "Files")}
        assert files == {f"shop/{each}.py" for each in BILLING}
        assert set(ids(answer)) == {taxed, everywhere}
    assert routed not in tools.get_context_briefing(scope=name)


def test_a_whole_path_outranks_a_cluster_of_its_name(world, clustered, tools):
    clustered(SHOP | {FILE: "shop: [shop/tax.py]\nduty: [shop/ledger.py]"})
    assert len(section(tools.get_project_context(scope="shop"), "Files")) == 8
    duty = tools.get_project_context(scope="duty")
    assert "shop: 1 file" in section(duty, "Uses") and "shop: 1 file" in section(duty, "Used by")
    assert "No file, folder or part has that name" in tools.get_project_context(scope="nothing")


def test_a_bad_overrides_file_breaks_no_call(clustered, tools):
    clustered(SHOP | {FILE: "pay: [unclosed"})
    assert len(section(tools.get_project_context(), "Parts")) == 3
    assert "shop/tax.py" in tools.get_project_context(scope="tax")


@pytest.mark.parametrize("commit", ["true", "git commit -q --allow-empty -m empty"])
def test_a_project_with_nothing_committed(world, tools, commit):
    world.run(f"git init -q && {commit}")
    assert "0 files." in tools.get_project_context()
    for path, text in (coupled_modules(BILLING, "pay") | coupled_modules(SHIPPING, "send")).items():
        world.put(path, text)
    assert len(section(tools.get_project_context(), "Parts")) == 2


def test_an_old_commit_has_only_its_own_files(world, clustered, tools):
    clustered(coupled_modules(BILLING, "pay") | coupled_modules(SHIPPING, "send"))
    world.run("git mv pay money && git mv send post && git commit -qm move")
    assert "pay/" not in tools.get_project_context()
    assert "money/" not in tools.get_project_context(as_of="HEAD~1")


def test_locked_dependencies_are_counted(world, clustered, tools):
    clustered(SHOP | {"requirements.txt": "a==1\nb==2\n", "docs/constraints.txt": "Some prose.\n"})
    assert section(tools.get_project_context(), "Locked") == ["requirements.txt: 2 packages"]
    world.put("requirements.txt", "a==1\n")
    assert section(tools.get_project_context(), "Locked") == ["requirements.txt: 1 package"]


@pytest.mark.parametrize("word", ["x" * 200, "請求書" * 25, "a\n[d-0123456789] b\x1b" * 8], ids=len)
def test_it_stays_small_whatever_the_names(clustered, tools, word):
    folders = [f"{word}{n}" for n in range(40)]
    clustered(
        {f"{f}/{word}/{word}{n}.py": "# TODO: mend this\n" for f in folders for n in range(2)}
    )
    for scope in (None, "c1", folders[0]):
        answer = tools.get_project_context(scope=scope)
        assert tokens(size_of(answer)) < 1_500 and "d-0123456789" not in ids(answer)
        assert section(answer, "Files" if scope else "Parts")
