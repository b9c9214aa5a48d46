"""Resolve a tool's `scope` or `module` parameter, which may also name a cluster."""

from memex_v1.knowledge.clusters.layout import layout_of
from memex_v1.knowledge.query.lookup import Scope, path_named, relative, whole_path
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter


def scope_named(view: ProjectView, text: str | None) -> Scope:
    """Try a whole path first, then a cluster's name or id, and then the end of a path."""
    text = (text or "").strip()
    if not text or relative(view, text) == ".":
        return Scope()
    if path := whole_path(view, text):
        return Scope(text, path)
    if cluster := layout_of(view).named(text):
        return Scope(cluster.name, paths=frozenset(cluster.paths))
    return Scope(text, path_named(view, text) or _unpublished(view, text))


def _unpublished(view: ProjectView, text: str) -> str | None:
    """With no checkout, find a file or folder that is known only from the facts about it."""
    if view.code.checkout:
        return None
    path = relative(view, text)
    filters = {path: FactFilter(paths=[path]), f"{path}/": FactFilter(under=f"{path}/")}
    return next((at for at in filters if view.store.count(view.project, filters[at])), None)
