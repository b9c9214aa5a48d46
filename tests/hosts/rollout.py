"""A Codex agent that keeps a transcript, as the real client does."""

import json
from contextlib import contextmanager
from uuid import uuid4

from tests.support.sessions import Codex, tool

COMPLETED = "Script completed\nWall time 0.2 seconds\nOutput:\n"


def as_json(output, **fields):
    """A command's result, as a script prints it."""
    result = {"chunk_id": "0f73d3", **fields, "output": output}
    return json.dumps(result, separators=",:", ensure_ascii=False)


class Rollout(Codex):
    def __init__(self, world, *, id=None, forked_from=None, **fields):
        self.thread = str(uuid4())
        name = f"codex/sessions/2026/12/25/rollout-2026-12-25T10-23-54-{self.thread}.jsonl"
        self.transcript = world.repo.parent / name
        world.put(self.transcript, "")
        self.record("session_meta", id=self.thread, forked_from_id=forked_from)
        fields |= {"agent_id": self.thread} if id else {}
        super().__init__(
            world, id=id or self.thread, transcript_path=str(self.transcript), **fields
        )

    def record(self, kind, **payload):
        with self.transcript.open("a") as file:
            print(json.dumps({"type": kind, "payload": payload}), file=file)

    def ask(self):
        id = f"call_{uuid4().hex}"
        self.record("response_item", type="custom_tool_call", name="exec", call_id=id)
        return id

    def give(self, id, *texts):
        output = [{"type": "input_text", "text": text} for text in texts]
        self.record("response_item", type="custom_tool_call_output", call_id=id, output=output)

    @contextmanager
    def script(self, header=COMPLETED):
        """One model turn. Yields the function with which the script prints."""
        id, printed = self.ask(), [header]
        yield printed.append
        self.give(id, *printed)

    def begin(self, command):
        """A command that has not ended."""
        self.fire("PreToolUse", **tool("Bash", command=command))

    def run(self, command):
        call = tool("Bash", command=command)
        self.fire("PreToolUse", **call)
        output = self.world.run(command, cwd=self.cwd)
        self.fire("PostToolUse", **call, tool_response=output)
        return output

    def read(self, name):
        with self.script() as text:
            text(as_json(self.run(f"cat {name}")))

    def edit(self, name, old, new):
        with self.script():
            return super().edit(name, old, new)

    def spawn(self, inherits=True):
        with self.script():
            self.fire("PreToolUse", **tool("collaborationspawn_agent"))
            return Rollout(self.world, id=self.id, forked_from=self.thread if inherits else None)

    def join(self, child):
        wait = tool("collaborationwait_agent")
        with self.script():
            child.fire("SubagentStop", transcript_path=str(self.transcript))
            return self.fire("PostToolUse", **wait, tool_response="{}")
