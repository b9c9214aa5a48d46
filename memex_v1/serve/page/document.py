"""Assemble a page as one HTML file, whose policy lets it run its own script and no other."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

THEME = '<button id="theme" type="button" aria-label="Switch between light and dark">◐</button>'
_SCRIPTS = ("model.js", "dom.js", "map.js", "panel.js", "search.js", "explorer.js")
_HEAD = re.compile(rb"<!doctype html>.* \xc2\xb7 memex</title>", re.DOTALL)
_HEAD_BYTES = 4_000


class HtmlPage(NamedTuple):
    html: str
    policy: str  # its Content-Security-Policy, which a server can also send as a header


def render(data: Mapping[str, Any]) -> str:
    """Return the standalone page for `page_data`'s data. It may fetch nothing."""
    # With no `<`, nothing in the data can end its element or start a comment.
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    body = f'{explorer(THEME)}<script id="data" type="application/json">{packed}</script>'
    return assemble(data["title"], body, read(__package__, "main.js")).html


def is_page(file: Path) -> bool:
    """Whether `file` is a page that memex wrote."""
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return bool(_HEAD.match(stream.read(_HEAD_BYTES)))


def explorer(tools: str = "") -> str:
    """Return the markup of the map, its panel and its search."""
    return Template(read(__package__, "explorer.html")).substitute(tools=tools)


def assemble(
    title: str, body: str, script: str, style: str = "", connect: str = "none"
) -> HtmlPage:
    """Build a page from the explorer's script and style plus these. It may fetch `connect`."""
    script, style = read(__package__, *_SCRIPTS) + script, read(__package__, "page.css") + style
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"connect-src '{connect}'; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )
    page = Template(read(__package__, "page.html")).substitute(
        policy=policy, title=html.escape(title), style=style, script=script, body=body
    )
    return HtmlPage(page, policy)


def read(package: str, *names: str) -> str:
    return "\n".join(resources.files(package).joinpath(name).read_text("utf-8") for name in names)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
