"""The patterns of .memex/config.toml, as people write them."""

import pytest

from memex_v1.repo.config import parse


@pytest.mark.parametrize(
    "pattern",
    ["vendor/", "./vendor/", "./vendor", "/vendor/lib", r"vendor\lib", r".\vendor", r"vendor\*"],
)
def test_a_folder_is_excluded_however_it_is_spelled(pattern):
    config = parse(f"exclude = ['{pattern}']".encode())
    assert config.problem == ""
    assert config.exclude.match_file("vendor/lib/a.py")
    assert not config.exclude.match_file("src/a.py")


def test_a_dot_and_a_slash_mean_the_root():
    assert not parse(b"exclude = ['./vendor/']").exclude.match_file("src/vendor/a.py")


def test_an_exception_and_an_escape_keep_their_meaning():
    exclude = parse(rb"exclude = ['*.py', '!./src\a.py', '\#notes', 'a\[1\].txt']").exclude
    paths = "src/b.py", "src/a.py", "#notes", "a[1].txt"
    assert [exclude.match_file(path) for path in paths] == [True, False, True, True]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [(r'"src\tests"', "escape"), ("'../vendor'", "relative"), (r"'C:\work\vendor'", "relative")],
)
def test_a_pattern_that_can_match_nothing_is_a_mistake(pattern, cause):
    assert cause in parse(f"advise = [{pattern}]".encode()).problem
