"""A hook's payload: the fields that any host sends. A field of an unexpected type is empty."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from memex_v1.hosts.common.parsing import as_table, as_tables, as_text, text_in, text_of
from memex_v1.util.json_types import Json

Text = Annotated[str, BeforeValidator(as_text)]
Table = Annotated[Json, BeforeValidator(as_table)]


class ToolCall(BaseModel):
    tool_name: Text = ""
    tool_input: Table = {}
    tool_use_id: Text = ""
    tool_response: Any = None
    tool_error: Text = ""  # its kind, where the host says that the call failed

    def given(self, key: str) -> str:
        """Get a text argument of the call."""
        return text_in(self.tool_input, key)

    @property
    def output(self) -> str:
        return text_of(self.tool_response)


class Payload(ToolCall):
    hook_event_name: Text = ""
    session_id: Text = ""
    agent_id: Text = ""
    agent_type: Text = ""
    transcript_path: Text = ""
    cwd: Text = ""
    source: Text = ""
    reason: Text = ""
    stop_hook_active: Any = None
    prompt: Text = ""
    tool_calls: Annotated[list[ToolCall], BeforeValidator(as_tables)] = []
    tool_target_is_remote: Any = None

    @property
    def transcript(self) -> Path:
        return Path(self.transcript_path)
