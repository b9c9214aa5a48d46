"""Anthropic's memory tool (`memory_20250818`), backed by memex, for the SDK's tool runner."""

from memex_v1.serve.memory_tool.sdk import MemexAsyncMemoryTool, MemexMemoryTool

__all__ = ["MemexAsyncMemoryTool", "MemexMemoryTool"]
