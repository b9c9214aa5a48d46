"""An agent that sends Gemini CLI's payloads to the service, and keeps the transcripts it would."""

import json
import math
from itertools import count

from tests.support.sessions import Answer, Session

_ids = count(1)
_PARTIAL = """
IMPORTANT: The file content has been truncated.
Status: Showing lines {}-{} of {} total lines.
Action: To read more of the file, you can use the 'start_line' and 'end_line' parameters.

--- FILE CONTENT (truncated) ---
"""
_ESCAPES = "\nAbove, &lt; and &gt; stand for the less-than and greater-than signs."


def tool(name, **given):
    return {"tool_name": name, "tool_input": given}


def printed(output):
    text = f"Output: {output.rstrip() or '(empty)'}\nProcess Group PGID: 84"
    return f"<untrusted_context>\n{text}\n</untrusted_context>"


class Gemini(Session):
    host = "gemini"

    def __init__(self, world, *, id=None, cwd=None, source="startup", parent=None):
        self.world, self.cwd, self.parent = world, cwd or world.repo, parent
        self.id = id or f"gemini-{next(_ids)}"
        chats = world.home.parent / "user/.gemini/tmp/repo/chats"
        name = f"{self.id}/agent-{next(_ids)}" if parent else f"session-{next(_ids)}"
        self.transcript = chats / f"{name}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        if not parent:
            self.greeting = self.fire("SessionStart", source=source) + self.prompt("Do the task.")

    def send(self, event, **fields):
        """The hook's output as it is."""
        transcript = (self.parent or self).transcript
        payload = {"session_id": self.id, "transcript_path": str(transcript), "cwd": str(self.cwd)}
        payload = json.loads(json.dumps(payload | {"hook_event_name": event} | fields))
        return self.world.service.respond(self.host, payload, math.inf, None) or {}

    def fire(self, event, **fields):
        output = self.send(event, **fields)
        assert output.get("decision", "deny") == "deny"
        context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
        notice, message = output.get("reason", context), output.get("systemMessage", "")
        if event == "BeforeTool" and "decision" in output:
            return Answer(notice, *message.partition("\n")[::2])
        return Answer(notice.removesuffix(_ESCAPES), warning=message)

    def record(self, **fields):
        number = next(_ids)
        record = {"id": f"message-{number}", "timestamp": f"{number:09}", "type": "gemini"} | fields
        with self.transcript.open("a") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)

    def turn(self, *calls):
        calls = [{"name": call["tool_name"], "args": call["tool_input"]} for call in calls]
        self.record(content="", model="gemini-2.5-pro", toolCalls=calls)

    def subagent(self):
        return Gemini(self.world, id=self.id, parent=self)

    def take_back(self, subagent):
        return self.result(tool("invoke_agent", prompt="Work."), "Done.")

    def prompt(self, text="Go on."):
        return self.fire("BeforeAgent", prompt=text)

    def resume(self):
        return self.fire("SessionStart", source="resume") + self.prompt()

    def compress(self):
        self.record(content=[{"text": "Got it. Thanks for the additional context!"}])

    def compact(self):
        """The guard hears of it with the next call."""
        self.compress()
        return self.shell("true")

    def clear(self):
        self.fire("SessionEnd", reason="clear")
        return Gemini(self.world, cwd=self.cwd, source="clear")

    def finish(self, again=False):
        return self.fire("AfterAgent", stop_hook_active=again)

    def use(self, call, act):
        self.turn(call)
        answer = self.fire("BeforeTool", **call)
        return answer if answer.reason else answer + self.end(call, act())

    def end(self, call, output, **response):
        return self.fire("AfterTool", **call, tool_response={"llmContent": output} | response)

    def result(self, call, output):
        """A turn of one call that only reads."""
        self.turn(call)
        return self.end(call, output)

    def shell(self, command, **given):
        cwd = self.cwd / given.get("dir_path", "")
        call = tool("run_shell_command", command=command, **given)
        return self.use(call, lambda: printed(self.world.run(command, check=False, cwd=cwd)))

    def reading(self, name, first=None, last=None):
        text = self.world.text(self.cwd / name)
        if not first:
            return tool("read_file", file_path=name), text
        lines = text.split("\n")
        output = _PARTIAL.format(first, last, len(lines)) + "\n".join(lines[first - 1 : last])
        return tool("read_file", file_path=name, start_line=first, end_line=last), output

    def read(self, name, first=None, last=None):
        return self.result(*self.reading(name, first, last))

    def edit_call(self, name, old, new):
        """The client wants `old` to be unique, so it is widened until it is the first alone."""
        text = self.world.text(self.cwd / name) if (self.cwd / name).exists() else ""
        if text.count(old) > 1:
            before, _, after = text.partition(old)
            old, new = before + old + after, before + new + after
        return tool("replace", file_path=name, instruction="Edit.", old_string=old, new_string=new)

    def write_call(self, name, text):
        return tool("write_file", file_path=name, content=text)
