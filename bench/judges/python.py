"""The Python judge: `ast` for definitions and jedi for uses. It runs in jedi's environment."""

import ast
import gc
import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CONSTRUCTORS = (".__init__", ".__new__", ".__post_init__")


def outline(path: str, text: str) -> Json:
    module = _parse(text)
    return {"definitions": [*_definitions(module.body).values()], "imports": [*_imports(module)]}


def resolve(root: str, path: str, start: int, end: int) -> list[Json]:
    tree, script = Path(root), _script(root, path)
    module = _parse((tree / path).read_text("utf-8", "replace"))
    uses = [
        {"name": name, "places": _places(script, tree, line, column)}
        for name, line, column in _names([module])
        if start <= line <= end
    ]
    # A parameter may name a pytest fixture, which could be anywhere.
    parameters = [n for n in ast.walk(module) if isinstance(n, ast.arg)]
    return uses + [{"name": p.arg, "places": None} for p in parameters if start <= p.lineno <= end]


def calls(path: str, text: str) -> list[Json]:
    return list(_calls(_parse(text), ""))


def callees(root: str, path: str, line: int, column: int) -> list[Json]:
    """Find where the called name is defined and, if that is a variable, what it holds."""
    script = _cached_script(root, path)
    try:
        found = script.goto(line, column, follow_imports=True)
        if any(d.type in ("statement", "param") for d in found):
            found += [d for d in script.infer(line, column) if d.type in ("function", "class")]
        return [_callee(definition, Path(root)) for definition in found]
    except Exception:  # as in `_places`
        return []


def _script(root: str, path: str) -> Any:
    jedi, tree = import_module("jedi"), Path(root)
    project = jedi.Project(tree, added_sys_path=[str(tree / "src")])
    return jedi.Script(path=tree / path, project=project, environment=jedi.InterpreterEnvironment())


@lru_cache(maxsize=1)
def _cached_script(root: str, path: str) -> Any:
    """Keep jedi's inferences between calls, for a tree that does not change."""
    vars(import_module("jedi.settings"))["dynamic_params"] = False  # it searches the whole project
    # jedi brings stubs for Django, which would stand in for Django's own source.
    vars(import_module("jedi.inference.gradual.typeshed"))["DJANGO_INIT_PATH"] = Path(root, "-.pyi")
    return _script(root, path)


def _callee(definition: Any, tree: Path) -> Json:
    file, around = definition.module_path, [definition]
    while (parent := around[0].parent()) and parent.type != "module":
        around.insert(0, parent)
    return {
        "path": str(file.relative_to(tree)) if file and file.is_relative_to(tree) else "",
        "name": ".".join(each.name for each in around),
        "is_code": definition.type in ("function", "class") and definition.name != "<lambda>",
        "is_local": any(each.type != "class" for each in around[:-1]),
    }


def _calls(node: ast.AST, scope: str) -> Iterator[Json]:
    """Yield the calls under `node`. A decorator counts as one."""
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        scope += f".{node.name}"
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        scope += f".{target.id}" if isinstance(target, ast.Name) else ""
    called = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
    for each in called:
        if isinstance(each, ast.Name | ast.Attribute):
            name, line, column = next(_names([each]))
            yield {"scope": scope[1:], "name": name, "line": line, "column": column}
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, scope)


def _places(script: Any, tree: Path, line: int, column: int) -> list[tuple[str, int]] | None:
    try:
        found = script.goto(line, column, follow_imports=True)
    except Exception:  # jedi fails in many ways, and all of them mean "unresolved"
        return None
    inside = [d for d in found if d.module_path and d.module_path.is_relative_to(tree)]
    places = [(str(d.module_path.relative_to(tree)), d.line) for d in inside if d.type != "module"]
    return places if found else None


def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.parse("")


def _definitions(body: Sequence[ast.stmt], prefix: str = "") -> dict[str, Json]:
    found: dict[str, Json] = {}
    for node in body:
        if isinstance(node, _FUNCTIONS):
            header = [node.args, *node.decorator_list, *filter(None, [node.returns])]
            api = type(node).__name__ + _dump(header)
            new = _definition(prefix + node.name, "function", node, api, _dump(node.body), [node])
            new["entry"] = [node.body[0].lineno, node.body[0].col_offset]
            new["is_test"] = node.name.startswith("test_")
            if earlier := found.get(new["name"]):  # an overload or a setter
                new |= {part: earlier[part] + new[part] for part in ("interface", "body", "whole")}
                new |= {"start": earlier["start"], "kind": "other"}
            found[new["name"]] = new
        elif isinstance(node, ast.ClassDef):
            members = _definitions(node.body, f"{prefix}{node.name}.")
            special = [member for name, member in members.items() if name.endswith("__")]
            fields = [child for child in node.body if not isinstance(child, _FUNCTIONS)]
            api = _dump([*node.bases, *node.keywords, *node.decorator_list, *fields])
            api += "".join(member["interface"] for member in special)
            rest = "".join(member["whole"] for member in special)
            new = _definition(prefix + node.name, "class", node, api, rest, node.bases)
            new["body"] = "".join(m["body"] for m in special if m["name"].endswith(_CONSTRUCTORS))
            found |= {new["name"]: new, **members}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for name, _, _ in _names(targets):
                new = _definition(prefix + name, "other", node, _dump([node]))
                found[new["name"]] = new | {"body": _dump(filter(None, [node.value]))}
        elif isinstance(node, ast.If | ast.Try):
            found |= _definitions(node.body + node.orelse, prefix)
    return found


def _definition(
    name: str, kind: str, node: ast.stmt, api: str, rest: str = "", using: Iterable[ast.AST] = ()
) -> Json:
    start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    place = {"name": name, "kind": kind, "start": start, "end": node.end_lineno}
    uses = sorted({used for used, _, _ in _names(using)})
    parts = {"interface": api, "body": rest, "whole": api + rest}
    return place | parts | {"uses": uses, "entry": [], "is_test": False}


def _dump(nodes: Iterable[ast.AST]) -> str:
    """Serialise the nodes, without docstrings."""
    return "".join(
        ast.dump(node)
        for node in nodes
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    )


def _names(roots: Iterable[ast.AST]) -> Iterator[tuple[str, int, int]]:
    """Every name and attribute, with its line and column."""
    for node in (node for root in roots for node in ast.walk(root)):
        if isinstance(node, ast.Name):
            yield node.id, node.lineno, node.col_offset
        elif isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
            yield node.attr, node.end_lineno, node.end_col_offset - len(node.attr)


def _imports(module: ast.Module) -> Iterator[Json]:
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom):
            first = node.names[0]
            source = (node.lineno, node.col_offset), (first.lineno, first.col_offset)
            for alias in node.names:
                own = (alias.lineno, alias.col_offset), (alias.end_lineno, alias.end_col_offset)
                for start, end in (source, own):
                    yield {"name": alias.asname or alias.name, "start": start, "end": end}


if __name__ == "__main__":
    gc.set_threshold(200_000)  # or most of the time goes to scanning jedi's trees
    warnings.simplefilter("ignore")
    for request in map(json.loads, sys.stdin):
        answer = globals()[request.pop("ask")]
        print(json.dumps(answer(**request)), flush=True)
