import json
from collections import Counter

from memex_v1.cli._support.options import HERE, AsJson, DryRun, Repo
from memex_v1.cli._support.projects import indexed_project
from memex_v1.cli._support.terminal import complain, say

_SHOWN = 20  # of each chore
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
    from memex_v1.code.quoting import counted, sanitized
    from memex_v1.knowledge.background.maintenance import Maintenance

    with indexed_project(repo) as project:
        embedded = 0 if dry_run else project.semantic.backfill(project.id)
        deeds = [
            {"chore": deed.task, "fact": deed.fact.id, "other": deed.other or None}
            | {"summary": " ".join(deed.fact.gist[:200].split())[:80]}
            for deed in Maintenance(project, project.view(), dry_run).run()
        ]
        if trouble := project.semantic.trouble:
            complain(trouble)
    if as_json:
        say(json.dumps(deeds, indent=2))
        return
    counts = Counter(deed["chore"] for deed in deeds)
    for task in filter(counts.__contains__, _TITLES):
        say(f"{_TITLES[task]}: {counts[task]:,}")
        for deed in [deed for deed in deeds if deed["chore"] == task][:_SHOWN]:
            other = f" and {deed['other']}" if deed["other"] else ""
            say(f"  {deed['fact']}{other}  {sanitized(str(deed['summary']))}")
    if embedded:
        say(f"Embedded {counted(embedded, 'fact')}.")
    if dry_run and deeds:
        say("That was a dry run, and nothing was changed.")
    elif not deeds:
        say("There was nothing to do.")
