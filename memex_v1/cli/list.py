import json

from memex_v1.cli.knowledge import complaining, opened
from memex_v1.cli.options import AsJson
from memex_v1.cli.terminal import say


def list_(as_json: AsJson = False) -> None:
    """List the projects that memex knows, with their checkouts."""
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.facts.model import Kind
    from memex_v1.knowledge.store import Wanted

    reports, lines = [], []
    with opened() as library:
        checkouts, missed = library.registry.checkouts(), complaining()
        ids = sorted(library.projects(missed))
        stores = library.stores(ids, missed)
        for id in ids:
            store = stores.get(id, library.local)
            commit = tip.commit if (tip := store.tip(id)) else None
            counts = {kind: store.count(id, Wanted(kind=kind)) for kind in Kind}
            own = [checkout for checkout in checkouts if checkout.project == id]
            reports.append(
                {"project": id, "commit": commit}
                | {f"{kind}s": count for kind, count in counts.items()}
                | {"checkouts": [{"path": str(c.root), "followed": c.followed} for c in own]}
            )
            facts = ", ".join(counted(count, kind) for kind, count in counts.items())
            lines.append(
                f"{id}: {facts}; {f'indexed at {commit[:9]}' if commit else 'not indexed'}"
            )
            if library.is_mirrored(id):
                aside = "" if id in stores else "; the figures are those of the local file"
                lines.append(f"  in {library.logins.of(id).title}{aside}")
            for root, _, followed in own:
                state = " (missing)" if not root.exists() else "" if followed else " (removed)"
                lines.append(f"  {root}{state}")
    if as_json:
        say(json.dumps(reports, indent=2))
    else:
        say("\n".join(lines) or "There are no projects yet. Run `memex init` in a repository.")
