from memex_v1.cli._support.options import AsJson, EnvFile, Neo4jUri
from memex_v1.cli._support.projects import NO_PROJECTS, fact_counts, open_projects
from memex_v1.cli._support.terminal import complain_once, say, say_json
from memex_v1.code.quoting import counted


def list_(as_json: AsJson = False, neo4j_uri: Neo4jUri = None, env_file: EnvFile = None) -> None:
    """List the projects that memex knows, with their checkouts.

    With --neo4j-uri or --env-file, it lists those of that store alone.
    """
    from memex_v1.knowledge.storage.config import config_from_flags

    reports, lines = [], []
    config = config_from_flags(neo4j_uri, env_file)
    with open_projects(config=config) as manager:
        checkouts = manager.registry.checkouts()
        ids = sorted(manager.shared.projects() if config else manager.projects(complain_once))
        stores = manager.stores(ids, complain_once)
        for id in ids:
            store = stores.get(id, manager.local)
            commit = tip.commit if (tip := store.tip(id)) else None
            counts = fact_counts(store, id)
            own = [checkout for checkout in checkouts if checkout.project == id]
            reports.append(
                {"project": id, "commit": commit}
                | {f"{kind}s": count for kind, count in counts.items()}
                | {"checkouts": [{"path": str(c.root), "followed": c.followed} for c in own]}
            )
            facts = ", ".join(counted(count, kind) for kind, count in counts.items())
            indexed = f"indexed at {commit[:9]}" if commit else "not indexed"
            lines.append(f"{id}: {facts}; {indexed}")
            if manager.is_mirrored(id):
                caveat = "" if id in stores else "; the figures are those of the local file"
                lines.append(f"  in {manager.store_configs.of(id).title}{caveat}")
            for root, _, followed in own:
                state = "" if followed else " (removed)"
                lines.append(f"  {root}{state}" if root.exists() else f"  {root} (missing)")
    if as_json:
        say_json(reports)
    elif config and not lines:
        say(f"There is no project in {config.title}.")
    else:
        say("\n".join(lines) or NO_PROJECTS)
