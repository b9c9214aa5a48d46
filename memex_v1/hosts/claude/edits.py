"""Predict the edits that Claude Code's editing tools make."""

import json
from functools import partial
from pathlib import Path

from memex_v1.guard.edits import STRAIGHT_QUOTES, Draft, Edit, Mismatch
from memex_v1.hosts.claude.paths import target_of
from memex_v1.hosts.common.parsing import parse_table, tables_in, text_in
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.util.json_types import Json

TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def edit_of(call: ToolCall, cwd: Path) -> Edit | None:
    path, given = target_of(call, cwd), call.tool_input
    match call.tool_name, given:
        case "Write", {"content": str()}:
            return lambda draft: draft.overwrite(path, call.given("content").removeprefix("\ufeff"))
        case "Edit", _:
            return partial(_replace, path, [given])
        case "MultiEdit", _:
            return partial(_replace, path, tables_in(given, "edits"))
        case "NotebookEdit", _:
            return partial(_edit_cell, path, given)
    return None


def _replace(path: Path, steps: list[Json], draft: Draft) -> None:
    for step in steps:
        match step:
            case {"old_string": "", "new_string": str()}:
                draft.overwrite(path, text_in(step, "new_string"))
            case {"old_string": str(), "new_string": str()}:
                draft.edit(path, _replaced(path, draft.read(path) or "", step))


def _replaced(path: Path, text: str, step: Json) -> str:
    old, new = text_in(step, "old_string"), text_in(step, "new_string")
    if old not in text:
        # The client finds text whose curly quotes the model wrote straight.
        at = text.translate(STRAIGHT_QUOTES).find(old.translate(STRAIGHT_QUOTES))
        if at < 0:
            raise Mismatch(path, old.split("\n"))
        old = text[at : at + len(old)]
    if not new and not old.endswith("\n") and f"{old}\n" in text:
        old += "\n"  # and it deletes a line with its end
    return text.replace(old, new, -1 if step.get("replace_all") else 1)


def _edit_cell(path: Path, given: Json, draft: Draft) -> None:
    notebook = parse_table(draft.read(path) or "")
    cells, mode = tables_in(notebook, "cells"), text_in(given, "edit_mode")
    wanted = text_in(given, "cell_id")
    index = _cell_index(cells, wanted)
    if "cells" not in notebook or (index < 0 and (wanted or mode != "insert")):
        raise Mismatch(path)
    cell = {"source": text_in(given, "new_source")}
    if kind := text_in(given, "cell_type"):
        cell["cell_type"] = kind
    if mode == "insert":  # after the cell that is named, or else first
        cells.insert(index + 1, {"cell_type": "code", **cell})
    elif mode == "delete":
        del cells[index]
    else:
        cells[index] |= cell
    draft.edit(path, json.dumps(notebook | {"cells": cells}))


def _cell_index(cells: list[Json], wanted: str) -> int:
    """Find a cell by its id, or else by its place, as `cell-0`. Give -1 if there is none."""
    names = [*(cell.get("id") for cell in cells), *(f"cell-{n}" for n in range(len(cells)))]
    return names.index(wanted) % len(cells) if wanted in names else -1
