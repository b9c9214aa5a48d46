"""The Django judge. It runs in a project's root, with the project's dependencies.

    django_tests.py REPORT LABEL...   run those tests, without migrations
    django_tests.py REPORT            fail if two migrations of an app have the same parent

The report gives the functions and template lines that ran, and those where an exception arose.
A variable that a template cannot look up counts as an exception, though Django renders it as "".
"""

from __future__ import annotations  # old projects need an old Python

import json
import logging
import os
import re
import sys
import traceback
import unittest
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

_ROOT = f"{Path.cwd()}/"

ran: set[tuple[str, int]] = set()
errors: set[tuple[str, int, str]] = set()
rendering: list[tuple[str, int]] = []  # the template lines, the innermost last


class Result(unittest.TextTestResult):
    """Notes, for each file, the innermost line that a test's exception passed through."""

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        lines = {frame.f_code.co_filename: line for frame, line in traceback.walk_tb(err[2])}
        errors.update((file, line, _text(err[1])) for file, line in lines.items())
        super().addError(test, err)

    addFailure = addError


class FailedLookups(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if rendering and isinstance(record.args, tuple):
            errors.add((*rendering[-1], f"no variable {record.args[0]}"))


def _text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:200]


def _watch_templates() -> None:
    node_class = import_module("django.template.base").Node
    render = node_class.render_annotated

    def watched(node: Any, context: Any) -> Any:
        place = node.origin.name, node.token.lineno
        ran.add(place)
        rendering.append(place)
        try:
            return render(node, context)
        except Exception as error:
            if not hasattr(error, "is_placed"):
                errors.add((*place, _text(error)))
                vars(error)["is_placed"] = True
            raise
        finally:
            rendering.pop()

    node_class.render_annotated = watched
    logger = logging.getLogger("django.template")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(FailedLookups())
    logger.propagate = False


def _note_call(frame: FrameType, _event: str, _argument: object) -> None:
    ran.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))


def _tests_pass(labels: list[str]) -> bool:
    settings = import_module("django.conf").settings
    apps = import_module("django.apps").apps.get_app_configs()
    settings.MIGRATION_MODULES = {app.label: None for app in apps}
    runner = import_module("django.test.utils").get_runner(settings)(interactive=False)
    runner.get_resultclass = lambda: Result
    runner.run_checks = lambda *_, **__: sys.settrace(_note_call)  # just before the first test
    _watch_templates()
    failures = runner.run_tests(labels)
    sys.settrace(None)
    return not failures


def _migrations_agree() -> bool:
    loader = import_module("django.db.migrations.loader").MigrationLoader(None)
    return not loader.detect_conflicts()


def _own(places: set[Any]) -> list[list[object]]:
    return [[file[len(_ROOT) :], *rest] for file, *rest in places if file.startswith(_ROOT)]


if __name__ == "__main__":
    sys.path[0] = _ROOT
    module = re.findall(r"SETTINGS_MODULE\W+([\w.]+)", Path("manage.py").read_text("utf-8"))[0]
    os.environ["DJANGO_SETTINGS_MODULE"] = module
    import_module("django").setup()
    passed = _tests_pass(sys.argv[2:]) if sys.argv[2:] else _migrations_agree()
    report = {"passed": passed, "ran": _own(ran), "errors": _own(errors)}
    Path(sys.argv[1]).write_text(json.dumps(report), "utf-8")
