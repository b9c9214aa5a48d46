import json

from memex_v1.cli.knowledge import complaining, opened
from memex_v1.cli.options import AsJson, EnvFile, Neo4jUri
from memex_v1.cli.terminal import say


def list_(as_json: AsJson = False, neo4j_uri: Neo4jUri = None, env_file: EnvFile = None) -> None:
    """List the projects that memex knows, with their checkouts.

    With --neo4j-uri or --env-file, it lists those of that store alone.
    """
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.choice import login_given
    from memex_v1.knowledge.facts.model import Kind
    from memex_v1.knowledge.store import Wanted

    reports, lines = [], []
    login = login_given(neo4j_uri, env_file)
    with opened(login=login) as library:
        checkouts, missed = library.registry.checkouts(), complaining()
        ids = sorted(library.shared.projects() if login else library.projects(missed))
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
    elif login and not lines:
        say(f"There is no project in {login.title}.")
    else:
        say("\n".join(lines) or "There are no projects yet. Run `memex init` in a repository.")
