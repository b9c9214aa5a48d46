"""The noise benchmark counts news apart from advice, and all the text that is told."""

from bench import noise
from bench.agent import Answer, Edit
from bench.baselines import GUARDS, MEMEX
from memex_v1.guard.handlers.news import WITH_WRITE

NEWS = f"memex: {WITH_WRITE}\n\nlib.py:1 price: body changed"
ADVICE = "memex: code near your edit changed.\n\napp.py:1 total: body changed"


def outcome(notice, **later):
    answers = dict.fromkeys(GUARDS, Answer()) | {MEMEX: Answer(notice=notice)}
    return noise.Outcome("0" * 40, Edit("app.py", "", ""), answers, **later)


def test_news_is_no_advisory_and_all_text_counts():
    outcomes = [
        outcome(NEWS),
        outcome(f"{ADVICE}\n\n{NEWS}"),
        outcome("", with_retry=NEWS),
        outcome("", at_prompt="x" * 10),
    ]
    lines = noise.summary(outcomes, {}).splitlines()
    (row,) = (line for line in lines if line.startswith("| memex"))
    cells = [cell.strip() for cell in row.split("|")[2:5]]
    assert cells == ["0.0 (0)", "25.0 (1)", f"{len(ADVICE)} / {len(ADVICE)}"]
    assert lines[-2].endswith("75.0 (3)")
    told = 3 * len(NEWS) + len(ADVICE) + 2
    assert f"with writes {25 * told:.1f} ({told}), at prompts 250.0 (10)" in lines[-1]
    assert lines[-1].endswith(f"({told + 10})")
