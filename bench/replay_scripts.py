"""Replay cases from history with each edit made by a script, and count the edits told of.

An edit is told of if its call is held, or if advice on it shows a changed definition by the call's
end. News of other code, which comes with any write, does not count.
"""

import re
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from bench import report, scripts
from bench.agent import Agent, Answer, Edit, scratch_service
from bench.replay import edit_of
from bench.replay_cases import Case, Expectation
from bench.shell import bash_call
from bench.tools import BenchError
from bench.tree import Tree
from memex_v1.guard.handlers.news import WITH_WRITE
from memex_v1.hosts.service import HookService

_PYTHON, _PERL, _FILE = _FORMS = ("inline Python", "perl", "script file")
_SCRIPT_FOLDER = ".scratch"


@dataclass(frozen=True)
class Outcome:
    case: Case
    form: str
    answer: Answer
    told: bool
    failure: str = ""

    @property
    def is_miss(self) -> bool:
        return self.told != (self.case.expect == "hold")


def replay(tree: Tree, cases: Iterable[Case], unread: bool) -> list[Outcome]:
    """Play each case. The forms take turns among the breaking edits, and among the safe ones."""
    tree.put(".git/info/exclude", f"/{_SCRIPT_FOLDER}/\n")
    forms = {"hold": cycle(_FORMS), "pass": cycle(_FORMS)}
    with scratch_service() as service:
        return [_play(service, tree, case, next(forms[case.expect]), unread) for case in cases]


def _play(service: HookService, tree: Tree, case: Case, form: str, unread: bool) -> Outcome:
    tree.check_out(case.parent)
    text = tree.text(case.file)
    edit = edit_of(case, text)
    try:
        agent = Agent(service, tree)
        for path in case.files_read(unread):
            agent.read(path)
        tree.check_out(case.commit)
        tree.put(case.file, text)
        [answer] = agent.turn([bash_call(tree, _prepare_command(tree, edit, form))])
    except BenchError:
        raise
    except Exception:  # counts as the wrong verdict, whichever that is
        return Outcome(case, form, Answer(), case.expect == "pass", traceback.format_exc())
    if not answer.held and tree.text(case.file) != edit.after:
        raise BenchError(f"The {form} did not make the edit of {case}.")
    told = answer.held or _shows_a_change(_without_news(answer.notice), tree, case, edit)
    return Outcome(case, form, answer, told)


def _prepare_command(tree: Tree, edit: Edit, form: str) -> str:
    """Return the command. A script file is put in place outside any call, so no hook sees it."""
    if form == _PYTHON:
        return scripts.inline_python(scripts.python_program([edit]))
    if form == _PERL:
        return scripts.perl([edit])
    tree.put(f"{_SCRIPT_FOLDER}/step.py", scripts.python_program([edit]))
    return f"python3 {_SCRIPT_FOLDER}/step.py"


def _without_news(notice: str) -> str:
    parts = re.split(r"(?m)^(?=memex: )", notice)
    return "".join(part for part in parts if not part.startswith(f"memex: {WITH_WRITE}"))


def _shows_a_change(notice: str, tree: Tree, case: Case, edit: Edit) -> bool:
    """Whether the notice quotes a line that the commit changed, or names a culprit and its file.

    The edited file and the edit's own lines do not count.
    """
    others = [path for path in tree.changed(case.parent, case.commit) if path != case.file]
    if not notice or not others:
        return False
    diff = tree.git("--literal-pathspecs", "diff", "-U0", case.parent, case.commit, "--", *others)
    changed = {_bare(line) for line in diff.split("\n") if line.startswith(("+", "-"))}
    changed -= set(map(_bare, edit.new.split("\n")))
    culprits = {cause.rpartition(".")[2] for cause in case.cause}
    for line in notice.split("\n"):
        if re.search(r"\w", line) and _bare(line) in changed:
            return True
        for path in others:
            headline = re.match(rf"{re.escape(path)}(?::\d+)? (\S+): ", line)
            if headline and headline[1].rpartition(".")[2] in culprits:
                return True
    return False


def _bare(line: str) -> str:
    """Strip the marks of a quotation and of a diff."""
    return line.lstrip("|+- \t").rstrip()


def summary(outcomes: Sequence[Outcome]) -> str:
    heading = ("form", "breaking edits told", "held", "safe edits told", "held")
    rows = [_row(form, [o for o in outcomes if o.form == form]) for form in _FORMS]
    table = report.table(heading, *rows, _row("all", outcomes))
    return f"{table}\nThe target is at least 97% of the breaking edits."


def _row(title: str, outcomes: Sequence[Outcome]) -> list[str]:
    def cells(expect: Expectation) -> list[str]:
        chosen = [outcome for outcome in outcomes if outcome.case.expect == expect]
        told, held = sum(o.told for o in chosen), sum(o.answer.held for o in chosen)
        return [report.share(told, len(chosen)), str(held)]

    return [title, *cells("hold"), *cells("pass")]


def misses(outcomes: Sequence[Outcome], notices: bool = False) -> Iterator[str]:
    yield from report.failures((outcome.case, outcome.failure) for outcome in outcomes)
    for outcome in outcomes:
        if outcome.is_miss and not outcome.failure:
            verdict = "told though safe" if outcome.told else "missed"
            yield f"{verdict}: {outcome.case}, by {outcome.form}"
            if notices and outcome.answer.notice:
                yield f"{outcome.answer.notice}\n"
