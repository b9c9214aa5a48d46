"""Count an agent's calls, holds and notices, and list what it was told."""

from collections.abc import Iterable, Iterator, Sequence

from bench import report
from bench.solo.recorder import PROMPT, STOP, Record

_MOST_COMMAND = 1_500  # characters


def table(records: Sequence[Record]) -> str:
    rows = []
    for form in sorted({record.form for record in records}, key=str.lower):
        rows.append([form, *_counts([record for record in records if record.form == form])])
    calls, holds, notices = _counts(records)
    commits = sum(record.form == PROMPT for record in records)
    return "\n".join(
        [
            f"{commits} commits",
            report.table(
                ("form", "calls", "holds", "notices"), *rows, ("all", calls, holds, notices)
            ),
            f"Per 100 calls: holds {report.per_hundred(holds, calls)}, "
            f"notices {report.per_hundred(notices, calls)}. The targets are 0, and at most 1.",
        ]
    )


def _counts(records: Sequence[Record]) -> tuple[int, int, int]:
    """Count calls, holds and notices. A call that is sent again counts once."""
    calls = sum(record.form not in (PROMPT, STOP) for record in records)
    holds = sum(len(record.holds) for record in records)
    return calls, holds, sum(bool(record.notice) for record in records)


def transcript(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        said = [("hold", hold) for hold in record.holds]
        if record.notice:
            said.append(("notice", record.notice))
        for kind, text in said:
            yield f"=== {kind}: {record.form}, in commit {record.commit[:10]}"
            yield _shortened(record.command)
            yield f"---\n{text}\n"


def _shortened(command: str) -> str:
    if len(command) <= _MOST_COMMAND:
        return command
    half = _MOST_COMMAND // 2
    return f"{command[:half]}\n[…]\n{command[-half:]}"
