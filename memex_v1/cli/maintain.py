from memex_v1.cli._support.options import HERE, AsJson, DryRun, Repo
from memex_v1.cli._support.projects import indexed_project
from memex_v1.cli._support.terminal import complain, say, say_json
from memex_v1.code.quoting import counted, sanitized

_SHOWN = 20  # results of each task
_TITLES = {
    "changed": "Marked, as their code or sources changed",
    "gone": "Marked, as their code is gone",
    "current": "No longer marked",
    "contradicts": "Flagged as possible contradictions",
    "related": "Linked as related",
    "summarized": "Given a summary",
    "archived": "Archived, as they have faded (`memex note restore ID` brings one back)",
}


def maintain(dry_run: DryRun = False, as_json: AsJson = False, repo: Repo = HERE) -> None:
    """Look after the memory now, as the daemon does by itself.

    It marks facts whose code changed or vanished, flags contradictions, links related facts, fills
    in summaries and archives what has faded. It deletes nothing.
    """
    from memex_v1.knowledge.background.maintenance import Maintenance

    with indexed_project(repo) as project:
        embedded = 0 if dry_run else project.semantic.backfill(project.id)
        results = [
            {"chore": result.task, "fact": result.fact.id, "other": result.other or None}
            | {"summary": " ".join(result.fact.gist[:200].split())[:80]}
            for result in Maintenance(project, project.view(), dry_run).run()
        ]
        if trouble := project.semantic.trouble:
            complain(trouble)
    if as_json:
        say_json(results)
        return
    for task, title in _TITLES.items():
        own = [result for result in results if result["chore"] == task]
        if own:
            say(f"{title}: {len(own):,}")
        for result in own[:_SHOWN]:
            other = f" and {result['other']}" if result["other"] else ""
            say(f"  {result['fact']}{other}  {sanitized(str(result['summary']))}")
    if embedded:
        say(f"Embedded {counted(embedded, 'fact')}.")
    if dry_run and results:
        say("That was a dry run, and nothing was changed.")
    elif not results:
        say("There was nothing to do.")
