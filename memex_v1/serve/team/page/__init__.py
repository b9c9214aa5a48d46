"""The team's web page: a shell with no data in it, and the routes that its script calls.

`views` gives the data to show, `cards` describes a fact for it, and `actions` serves its buttons.
The script is joined to that of `serve/page/`, whose elements and map it uses. All under /page/ is
internal: the shell and the routes always come from the same release.
"""

from functools import cache
from string import Template

from starlette.responses import HTMLResponse, Response

from memex_v1.serve.page.document import THEME, HtmlPage, assemble, explorer, read
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.serve.team.page import actions, views

_SCRIPTS = ("session.js", "cards.js", "views.js", "keys.js", "main.js")


def shell(_: TeamRequest) -> Response:
    page, policy = _document()
    headers = {
        "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",
    }
    return HTMLResponse(page, headers=headers)


@cache
def _document() -> HtmlPage:
    body = Template(read(__name__, "body.html")).substitute(theme=THEME, explorer=explorer())
    return assemble("Team", body, read(__name__, *_SCRIPTS), read(__name__, "team.css"), "self")


ENDPOINTS = [Endpoint("GET", "/", None, shell), *views.ENDPOINTS, *actions.ENDPOINTS]
