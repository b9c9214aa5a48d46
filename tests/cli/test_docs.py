"""The manual's links lead somewhere, and its commands are those that memex has."""

import re
from itertools import takewhile
from pathlib import Path

import pytest
import typer

from memex_v1.cli._support.app import app

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCED = re.compile(r"(?ms)^```.*?^```$")
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def walk(command, path=()):
    yield path, {flag for parameter in command.params for flag in parameter.opts} | {"--help"}
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from walk(command.get_command(None, name), (*path, name))


@pytest.fixture(scope="module")
def flags():
    """Those of each command, by its words."""
    return dict(walk(typer.main.get_command(app)))


def is_accepted(line, flags):
    words = tuple(takewhile(re.compile(r"[a-z][a-z\d-]*").fullmatch, line.split()))
    path = max((path for path in flags if words[: len(path)] == path), key=len)
    is_group = any(other[:-1] == path for other in flags if other)
    return not (is_group and words != path) and set(FLAG.findall(line)) <= flags[path]


@each_page
def test_each_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@each_page
def test_each_command_exists_with_its_flags(page, flags):
    blocks = re.findall(r"(?ms)^```sh$.*?^```$|^    [^\n]*", page.read_text("utf-8"))
    lines = re.findall(r"(?m)(?:^ *|\| )memex ([^#|\n]*)", "\n".join(blocks))
    lines += re.findall(r"`memex\s([^`|]*)", prose(page))
    assert [line for line in lines if not is_accepted(line, flags)] == []


@pytest.mark.parametrize("name", ["docs/v1/architecture.md", "CONTRIBUTING.md"])
def test_each_source_file_that_is_named_exists(name):
    paths = re.findall(r"`((?:[a-z_\d]+/)+(?:[a-z_\d]+\.py)?)`", prose(ROOT / name))
    missing = [p for p in paths if not ((ROOT / p).exists() or (ROOT / "memex_v1" / p).exists())]
    assert paths and missing == []


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    unlisted = [
        page.name for page in PAGES if f"({page.relative_to(ROOT).as_posix()})" not in readme
    ]
    assert unlisted == ["README.md"]
