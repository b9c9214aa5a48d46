"""Makes half-written and damaged files from the guard's cases, the same ones for the same seed."""

import random
import re
from functools import cache
from pathlib import Path

from memex_v1.code.languages import language_of

_CASES = Path(__file__).parents[1] / "guard/cases"
_FILE = re.compile(r"^--- file (\S+)\n(.*?)(?=^--- |^=== |\Z)", re.MULTILINE | re.DOTALL)
_SNIPPET = re.compile(r"^--- \w[^\n]*? (\S+\.\w+)\b.*\n((?:[-+](?: .*)?\n)+)", re.MULTILINE)
_TOKEN = re.compile(r"\w+|\s+|.")
_STRAYS = [*"()[]{}<>\"'`\\.,:;=@#$&*|?!-/\n\t\0é😀", "::", "=>", "...", '"""', "/*", "${"]


@cache
def samples(language):
    """The cases' files in a language, and each with the code that a case writes into it."""
    found = []
    for case in sorted(_CASES.rglob("*.case")):
        text = case.read_text("utf-8")
        files = {path: body for path, body in _FILE.findall(text) if language_of(path) == language}
        found += files.items()
        for path, edit in _SNIPPET.findall(text):
            lines = edit.splitlines()
            old, new = ("\n".join(line[2:] for line in lines if line[0] == sign) for sign in "-+")
            if old and old in files.get(path, ""):
                found.append((path, files[path].replace(old, new, 1)))
    return [(path, text) for path, text in dict.fromkeys(found) if text.strip()]


def mutants(language, seed, count):
    """Yields a path, a sample, and that sample after one to three mutations."""
    chance = random.Random(f"{language} {seed}")
    for _ in range(count):
        path, text = chance.choice(samples(language))
        tokens = _TOKEN.findall(text)
        for _ in range(chance.randint(1, 3)):
            tokens = _mutated(tokens, chance) or tokens
        yield path, text, "".join(tokens)


def _mutated(tokens, chance):
    at = chance.randrange(len(tokens))
    before, after = tokens[:at], tokens[at:]
    match chance.randrange(8):
        case 0:
            return before
        case 1:
            return before + after[chance.randint(1, 6) :]
        case 2:
            return before + after[: chance.randint(1, 6)] + after
        case 3:
            return [*before, chance.choice(_STRAYS), *after]
        case 4:
            return [*before, chance.choice(tokens), *after[1:]]
        case 5:  # the rest of the line is not typed yet
            return before + after[next((i for i, t in enumerate(after) if "\n" in t), 0) :]
    # A name is not typed yet, so the parser may make up an empty one.
    word = next((i for i, token in enumerate(after) if token[0].isalnum()), 0)
    return before + after[:word] + after[word + 1 :]
