"""The page for some data: one file, whose policy lets it run its own script and fetch nothing."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from collections.abc import Mapping
from importlib import resources
from string import Template
from typing import Any

_SCRIPTS = ("model.js", "dom.js", "map.js", "panel.js", "search.js", "main.js")


def render(data: Mapping[str, Any]) -> str:
    script, style = _script(), _read("page.css")
    # With no `<`, nothing in the data can end its element or start a comment.
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_read("page.html")).substitute(
        policy=policy(), title=html.escape(data["title"]), style=style, script=script, data=packed
    )


def policy() -> str:
    """The same for all data, so a server can also send it as a header."""
    return (
        f"default-src 'none'; script-src {_hash(_script())}; style-src {_hash(_read('page.css'))}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _script() -> str:
    return "\n".join(map(_read, _SCRIPTS))


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
