"""The new files that an agent writes in replay cases, each derived from the commit's parent."""

import re
from pathlib import PurePosixPath

from bench.agent import Edit
from bench.replay_cases import Case
from bench.tree import Tree

_EMPTY_MIGRATION = """from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("{app}", "{last}")]

    operations = []
"""
_GO_IMPORTS = re.compile(r"(?m)^import (?:\(([^)]*)\)|(.+))")
_GO_PACKAGE = re.compile(r"(?m)^package \w+")


def new_file_of(tree: Tree, case: Case) -> Edit:
    model = PurePosixPath(case.file)
    if case.new_file == "migration":
        return _next_migration(model)
    return _package_again(tree, case.parent, model)


def _next_migration(last: PurePosixPath) -> Edit:
    """Write what Django's `makemigrations --empty` does after the given migration."""
    number = int(last.name.partition("_")[0]) + 1
    text = _EMPTY_MIGRATION.format(app=last.parent.parent.name, last=last.stem)
    return Edit(str(last.with_name(f"{number:04}_backfill.py")), None, text)


def _package_again(tree: Tree, commit: str, file: PurePosixPath) -> Edit:
    """Write the file's Go package once more, as one file in a folder beside it."""
    paths = [path for path in tree.files(commit) if PurePosixPath(path).parent == file.parent]
    texts = [tree.show(commit, p) for p in paths if re.search(r"(?<!_test)\.go$", p)]
    blocks = [block or line for text in texts for block, line in _GO_IMPORTS.findall(text)]
    imports = sorted({line.strip() for block in blocks for line in block.splitlines()} - {""})
    bodies = [_GO_IMPORTS.sub("", _GO_PACKAGE.split(text, 1)[-1]).strip() for text in texts]
    package = f"{file.parent.name}again"
    head = "\n".join([f"package {package}\n\nimport (", *(f"\t{line}" for line in imports), ")"])
    path = file.parent.with_name(package) / file.name
    return Edit(str(path), None, "\n\n".join([head, *bodies]) + "\n")
