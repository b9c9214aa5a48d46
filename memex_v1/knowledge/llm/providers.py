"""The providers of language models that memex can use, and their defaults."""

from enum import StrEnum
from typing import NamedTuple


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"


class ProviderDefaults(NamedTuple):
    model: str  # a quick and cheap one: an agent may be waiting for it
    base_url: str
    variables: tuple[str, ...]  # that people keep a key in
    sdk: str
    distribution: str  # that brings the SDK


PROVIDER_DEFAULTS = {
    Provider.ANTHROPIC: ProviderDefaults(
        "claude-haiku-5-5",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY",),
        "anthropic",
        "memex-v1",
    ),
    Provider.GEMINI: ProviderDefaults(
        "gemini-3.5-flash-lite",
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google.genai",
        "memex-v1[gemini]",
    ),
}
