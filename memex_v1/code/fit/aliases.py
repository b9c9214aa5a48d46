"""Judge a use of a type alias, such as `Size = "small" | "large"`, whose type has changed."""

import re

from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_BODY, UNAFFECTED, Judgement
from memex_v1.code.fit.usage import Usage
from memex_v1.code.language import Type
from memex_v1.code.types import narrows, widens

_HANDED = r"(?:[(,:;{]|(?<![=!<>])=|\b(?:return|const|let|var)|^)\s*"
_INSPECTORS = r"\b(?:isinstance|switch|match|when|if|while|len|type|str|int|float)\s*\(\s*"


def judge_alias(usage: Usage, old: Type, new: Type, is_taken: bool) -> Judgement:
    is_wider = widens(old, new)
    if is_wider and (is_taken or narrows(old, new)):
        return UNAFFECTED
    if (
        is_taken
        or usage.declared is None
        or not _only_hands_on(usage.declared.name, usage.text_around)
    ):
        return IN_DOUBT
    if is_wider:
        return UNAFFECTED
    return OTHER_BODY if usage.declared.is_given else IN_DOUBT


def _only_hands_on(variable: str, text: str) -> bool:
    """Whether the variable that has the type is only set, passed and returned, and never read."""
    if not variable:
        return True
    name, text = re.escape(variable), _code(text)
    if re.search(rf"{_INSPECTORS}{name}\b", text):
        return False
    after = r"\s*(?:[,);}:?]|$|(?:\[[^]]*\]\s*)?=(?!=)|\s(?:as\b|[A-Z*]))"
    handed = re.findall(rf"{_HANDED}{name}(?={after})", text, re.MULTILINE)
    return len(handed) >= len(re.findall(rf"(?<![\w.$\"'-]){name}(?![\w\"'-])", text))


def _code(text: str) -> str:
    """Drop the comments and docstrings, which may name a variable."""
    return re.sub(r'""".*?"""|/\*.*?\*/|(?:\s#|//) [^\n]*', "", text, flags=re.DOTALL)
