"""The memory tool as classes for the tool runner of Anthropic's SDK."""

import os
from pathlib import Path
from typing import Self

import anyio
from anthropic import BaseModel
from anthropic.lib.tools import BetaFunctionToolResultType
from anthropic.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam

from memex_v1.repo.location import locate
from memex_v1.serve.memory_tool.child import BackendProcess
from memex_v1.serve.memory_tool.paths import SCRATCH
from memex_v1.util.errors import MemexError

_COMMANDS = ("view", "create", "str_replace", "insert", "delete", "rename")
_CLEAR = {"command": "delete", "path": SCRATCH}


class MemexMemoryTool(BetaAbstractMemoryTool):
    """Claude's memory tool, on the git repository that `repo_root` is in.

    Under /memories, the model reads what memex knows of the repository, and keeps files of its own
    in /memories/scratch. A command that fails raises the SDK's `ToolError`, which the tool runner
    hands to the model. Close the tool when done with it, or use it in a `with` block.
    """

    def __init__(
        self,
        repo_root: str | os.PathLike[str] = ".",
        *,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._child = BackendProcess(_root(repo_root))

    def call(self, input: object) -> BetaFunctionToolResultType:
        """Run a command. A known one goes by its method, which a subclass may override."""
        return super().call(input) if _is_known(input) else _ask(self._child, input)

    def _send(self, command: object) -> str:
        return _ask(self._child, command)

    view = create = str_replace = insert = delete = rename = _send

    def clear_all_memory(self) -> str:
        """Empty the scratch area. The graph and its facts stay."""
        return _ask(self._child, _CLEAR)

    def close(self) -> None:
        self._child.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class MemexAsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemexMemoryTool` for `AsyncAnthropic`. No command holds up the event loop."""

    def __init__(
        self,
        repo_root: str | os.PathLike[str] = ".",
        *,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._child = BackendProcess(_root(repo_root))

    async def call(self, input: object) -> BetaFunctionToolResultType:
        return await (super().call(input) if _is_known(input) else self._send(input))

    async def _send(self, command: object) -> str:
        return await anyio.to_thread.run_sync(_ask, self._child, command, abandon_on_cancel=True)

    view = create = str_replace = insert = delete = rename = _send

    async def clear_all_memory(self) -> str:
        """Empty the scratch area. The graph and its facts stay."""
        return await self._send(_CLEAR)

    async def close(self) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._child.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _root(given: str | os.PathLike[str]) -> Path:
    path = Path(given).expanduser().absolute()
    if not (os.path.exists(path) and (location := locate(path))):
        raise MemexError(f"{path} is in no git repository. Give `repo_root` the path of one.")
    return location.root


def _is_known(input: object) -> bool:
    return isinstance(input, dict) and input.get("command") in _COMMANDS


def _ask(child: BackendProcess, command: object) -> str:
    request = command.to_dict(warnings=False) if isinstance(command, BaseModel) else command
    try:
        result = child.ask(request)
    except (MemexError, OSError) as error:
        raise ToolError(f"Error: {error}") from error
    if result["is_error"]:
        raise ToolError(result["content"])
    return str(result["content"])
