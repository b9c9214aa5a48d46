"""The tool's commands, carried out in this process."""

import json

import anyio

from memex_v1.repo.location import locate
from memex_v1.serve.memory_tool.backend import MemoryToolBackend

S = "/memories/scratch"


class Failed(Exception):
    pass


class ToolClient:
    def __init__(self, world, folder=None):
        self.backend = MemoryToolBackend(world.home, locate(folder or world.repo))

    def __call__(self, command, **fields):
        request = json.dumps({"command": command, **fields}).encode()
        result = anyio.run(self.backend.answer, request)
        content, is_error = result["content"], result["is_error"]
        assert "memex failed" not in content
        if is_error:
            raise Failed(content)
        return content

    def view(self, path, span=None):
        return self("view", path=path, view_range=span)

    def create(self, path, text="text\n"):
        return self("create", path=path, file_text=text)

    def text(self, path):
        return "\n".join(row.partition("\t")[2] for row in self.view(path).split("\n")[1:])

    def listed(self, path):
        return [row.split("\t")[1] for row in self.view(path).split("\n") if "\t" in row]
