"""The cases from applications: what the agent reads, and what it writes."""

import pytest

from bench import django_names, noise_edits, replay
from bench.languages import GO, main_language
from bench.replay_cases import Case
from bench.replay_new_files import new_file_of
from bench.tree import scratch_copy

LAST = "shop/migrations/0009_price.py"
PAGE = "<h1>Cart</h1>\n<a href=\"{% url 'cart-total' %}\">{{ cart.gift_note }}</a>\n"
SHOP = {
    "shop/models.py": "class Cart(models.Model):\n    gift_note = models.TextField()\n",
    "shop/urls.py": 'urlpatterns = [path("sum/<int:key>/", views.total, name="cart-total")]\n',
    "shop/views.py": 'def total(request):\n    return render(request, "shop/cart.html")\n',
    "shop/mail.py": "def send(key): ...\n",
    "templates/shop/cart.html": PAGE,
    LAST: "",
}


def case_of(file, **fields):
    return Case("shop", "HEAD", "HEAD", file, "", 2, 2, [], "hold", [], **fields)


@pytest.mark.parametrize(
    ("path", "text", "reads"),
    [
        ("templates/shop/cart.html", PAGE, {"shop/models.py", "shop/urls.py", "shop/views.py"}),
        ("shop/views.py", "carts.filter(gift_note__contains=word)", {"shop/models.py"}),
        ("shop/tests/test_sum.py", 'client.get("/sum/1/")', {"shop/urls.py"}),
        ("shop/views.py", "print(key)", set()),
    ],
)
def test_the_agent_reads_the_files_that_declare_its_names(world, path, text, reads):
    world.start(SHOP)
    with scratch_copy(world.repo) as tree:
        assert django_names.files_to_read(tree, "HEAD", path, text) == reads


def test_lines_without_a_name_are_copied_as_they_are():
    edit = replay.edit_of(case_of("templates/shop/cart.html"), PAGE)
    assert edit.after == f"{PAGE}\n{PAGE.splitlines()[1]}\n"


def test_a_new_migration_follows_the_last(world):
    world.start(SHOP)
    with scratch_copy(world.repo) as tree:
        edit = new_file_of(tree, case_of(LAST, new_file="migration"))
    assert edit.path == "shop/migrations/0010_backfill.py"
    assert 'dependencies = [("shop", "0009_price")]' in edit.after


def test_a_package_is_written_again_as_one_file(world):
    world.start(
        {
            "db/lite/lite.go": 'package lite\n\nimport "os"\n\nvar A = os.Args\n',
            "db/lite/memo.go": 'package lite\n\nimport (\n\t"io"\n\t"os"\n)\n\nvar B = io.EOF\n',
            "db/lite/memo_test.go": "package lite\n\nvar C = 1\n",
        }
    )
    with scratch_copy(world.repo) as tree:
        edit = new_file_of(tree, case_of("db/lite/lite.go", new_file="package"))
    assert edit.path == "db/liteagain/lite.go"
    assert edit.after == (
        'package liteagain\n\nimport (\n\t"io"\n\t"os"\n)\n\nvar A = os.Args\n\nvar B = io.EOF\n'
    )


def test_noise_edits_a_schema_and_leaves_what_it_generates(world):
    files = {"go.mod": "module shop\n", "web/a.ts": "", "proto/item.proto": "message Item {}\n"}
    world.start(files | {"proto/gen/item.pb.go": "package gen\n\ntype Item struct{}\n"})
    world.run("git commit -q --allow-empty -m Wait")
    world.put("proto/cart.proto", "message Cart { Item first = 1; }\n")
    world.put("proto/gen/cart.pb.go", "package gen\n")
    world.run("git add -A && git commit -qm 'Add carts'")
    with scratch_copy(world.repo) as tree:
        assert main_language(tree) is GO
        work = next(noise_edits.recent_commits(tree, GO))
    assert [edit.path for edit in work.edits] == ["proto/cart.proto"]
    assert work.reads == ["proto/item.proto", "proto/cart.proto"]
