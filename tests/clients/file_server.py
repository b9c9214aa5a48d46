"""An MCP server on stdio with the three usual file tools. Clients run this file as a script."""

import json
import sys
from pathlib import Path

NAME = "files"
ENTRY = {"command": sys.executable, "args": ["-I", "-S", __file__]}


def read_text_file(path):
    return Path(path).read_text()


def write_file(path, content):
    Path(path).write_text(content)
    return f"Successfully wrote to {path}"


def edit_file(path, edits):
    text = Path(path).read_text()
    for edit in edits:
        if edit["oldText"] not in text:
            raise ValueError(f"Could not find exact match for edit:\n{edit['oldText']}")
        text = text.replace(edit["oldText"], edit["newText"], 1)
    Path(path).write_text(text)
    return f"Successfully edited {path}"


def _object(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


_TEXT = {"type": "string"}
_EDITS = {"type": "array", "items": _object(oldText=_TEXT, newText=_TEXT)}
_SCHEMAS = {
    read_text_file: _object(path=_TEXT),
    write_file: _object(path=_TEXT, content=_TEXT),
    edit_file: _object(path=_TEXT, edits=_EDITS),
}
_TOOLS = {tool.__name__: tool for tool in _SCHEMAS}


def _call(name, arguments):
    try:
        return {"content": [{"type": "text", "text": _TOOLS[name](**arguments)}]}
    except (OSError, ValueError) as error:
        return {"content": [{"type": "text", "text": f"Error: {error}"}], "isError": True}


def _reply(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": NAME, "version": "1"}}
        return {"result": about | {"protocolVersion": params["protocolVersion"]}}
    if method == "tools/list":
        tools = [
            {"name": name, "description": name, "inputSchema": _SCHEMAS[tool]}
            for name, tool in _TOOLS.items()
        ]
        return {"result": {"tools": tools}}
    if method == "tools/call":
        return {"result": _call(params["name"], params["arguments"])}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = _reply(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
