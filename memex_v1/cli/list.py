import json

from memex_v1.cli._support.options import AsJson, EnvFile, Neo4jUri
from memex_v1.cli._support.projects import complain_once, open_projects
from memex_v1.cli._support.terminal import say


def list_(as_json: AsJson = False, neo4j_uri: Neo4jUri = None, env_file: EnvFile = None) -> None:
    """List the projects that memex knows, with their checkouts.

    With --neo4j-uri or --env-file, it lists those of that store alone.
    """
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.model.fact import FactKind
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.knowledge.storage.protocol import FactFilter

    reports, lines = [], []
    login = config_from_flags(neo4j_uri, env_file)
    with open_projects(login=login) as manager:
        checkouts, missed = manager.registry.checkouts(), complain_once()
        ids = sorted(manager.shared.projects() if login else manager.projects(missed))
        stores = manager.stores(ids, missed)
        for id in ids:
            store = stores.get(id, manager.local)
            commit = tip.commit if (tip := store.tip(id)) else None
            counts = {kind: store.count(id, FactFilter(kind=kind)) for kind in FactKind}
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
            if manager.is_mirrored(id):
                aside = "" if id in stores else "; the figures are those of the local file"
                lines.append(f"  in {manager.store_configs.of(id).title}{aside}")
            for root, _, followed in own:
                state = " (missing)" if not root.exists() else "" if followed else " (removed)"
                lines.append(f"  {root}{state}")
    if as_json:
        say(json.dumps(reports, indent=2))
    elif login and not lines:
        say(f"There is no project in {login.title}.")
    else:
        say("\n".join(lines) or "There are no projects yet. Run `memex init` in a repository.")
