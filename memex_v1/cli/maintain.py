import json
from collections import Counter

from memex_v1.cli.knowledge import indexed
from memex_v1.cli.options import HERE, AsJson, DryRun, Repo
from memex_v1.cli.terminal import complain, say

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
    from memex_v1.code.quoting import counted, defused
    from memex_v1.knowledge.notes.maintenance import Maintenance

    with indexed(repo) as project:
        embedded = 0 if dry_run else project.meaning.fill(project.id)
        deeds = [
            {"chore": deed.chore, "fact": deed.fact.id, "other": deed.other or None}
            | {"summary": " ".join(deed.fact.gist[:200].split())[:80]}
            for deed in Maintenance(project, project.outlook(), dry_run).run()
        ]
        if trouble := project.meaning.trouble:
            complain(trouble)
    if as_json:
        say(json.dumps(deeds, indent=2))
        return
    counts = Counter(deed["chore"] for deed in deeds)
    for chore in filter(counts.__contains__, _TITLES):
        say(f"{_TITLES[chore]}: {counts[chore]:,}")
        for deed in [deed for deed in deeds if deed["chore"] == chore][:_SHOWN]:
            other = f" and {deed['other']}" if deed["other"] else ""
            say(f"  {deed['fact']}{other}  {defused(str(deed['summary']))}")
    if embedded:
        say(f"Embedded {counted(embedded, 'fact')}.")
    if dry_run and deeds:
        say("That was a dry run, and nothing was changed.")
    elif not deeds:
        say("There was nothing to do.")
