"""Claude Code's editing tools, as edits."""

import json
from functools import partial
from pathlib import Path

from memex_v1.guard.edits import Draft, Edit, Mismatch
from memex_v1.hosts.payload import Json, ToolCall, text_in

TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def target_of(call: ToolCall, cwd: Path) -> Path:
    return cwd / (call.given("file_path") or call.given("notebook_path"))


def edit_of(call: ToolCall, cwd: Path) -> Edit | None:
    path, given = target_of(call, cwd), call.tool_input
    match call.tool_name, given:
        case "Write", {"content": str()}:
            return lambda draft: draft.overwrite(path, call.given("content").removeprefix("\ufeff"))
        case "Edit", {"old_string": str(), "new_string": str()}:
            return partial(_replace, path, [given])
        case "MultiEdit", {"edits": list(steps)}:
            return partial(_replace, path, [step for step in steps if isinstance(step, dict)])
        case "NotebookEdit", _:
            return partial(_edit_cell, path, given)
    return None


def _replace(path: Path, steps: list[Json], draft: Draft) -> None:
    for step in steps:
        old, new, text = text_in(step, "old_string"), text_in(step, "new_string"), draft.read(path)
        if not old:
            draft.overwrite(path, new)
            continue
        # The client finds text whose curly quotes the model wrote straight.
        at = -1 if text is None else text.find(old)
        at = text.translate(_STRAIGHT).find(old.translate(_STRAIGHT)) if text and at < 0 else at
        if text is None or at < 0:
            raise Mismatch(path, old.split("\n"))
        old = text[at : at + len(old)]
        if not new and not old.endswith("\n") and f"{old}\n" in text:
            old += "\n"  # and it deletes a line with its end
        draft.edit(path, text.replace(old, new, -1 if step.get("replace_all") else 1))


def _edit_cell(path: Path, given: Json, draft: Draft) -> None:
    wanted, mode = text_in(given, "cell_id"), text_in(given, "edit_mode")
    try:
        notebook = json.loads(draft.read(path) or "")
        cells: list[Json] = notebook["cells"]
        found = (n for n, cell in enumerate(cells) if wanted in (cell.get("id"), f"cell-{n}"))
        index = next(found) if wanted else -1
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        raise Mismatch(path) from None
    cell = {"source": text_in(given, "new_source")}
    cell |= {"cell_type": kind} if (kind := text_in(given, "cell_type")) else {}
    if mode == "insert":
        cells.insert(index + 1, {"cell_type": "code", **cell})
    elif index >= 0:
        cells[index : index + 1] = [] if mode == "delete" else [cells[index] | cell]
    draft.edit(path, json.dumps(notebook))
