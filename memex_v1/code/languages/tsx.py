"""TypeScript with JSX. An element is a call of its component."""

from typing import ClassVar

import tree_sitter_typescript

from memex_v1.code.languages.typescript import TypeScript
from memex_v1.code.languages.typescript_gaps import drop_unreadable


class Tsx(TypeScript):
    name = "tsx"
    queries = "typescript tsx"
    calls: ClassVar = TypeScript.calls | {
        "jsx_opening_element": "name",
        "jsx_self_closing_element": "name",
    }

    def grammar(self) -> object:
        return tree_sitter_typescript.language_tsx()

    def prepare(self, text: str) -> str:
        return drop_unreadable(text)  # here a line that starts with `<` is most likely an element


LANGUAGE = Tsx()
