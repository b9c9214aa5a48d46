"""Find a language's comments and string literals with one pattern, and no parse.

In a match, group 1 is a comment, and anything else is a literal. Whatever a pattern opens may end
with the text, so it never starts again, and it works on a part of a file too.
"""

import re

_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"#[^\n]*"
_DOUBLE = r'"(?>(?:[^"\\\n]|\\.)*)"?'
_SINGLE = r"'(?>(?:[^'\\\n]|\\.)*)'?"
_LONG_DOUBLE = r'"(?>(?:[^"\\]|\\.)*)"?'
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"  # and not a lifetime or a digit separator
_TRIPLE = r'""".*?(?:"""|\Z)'
_HEREDOC = r"<<[<~-]?['\"]?(?P<end>[A-Z_]{2,30})\b.*?(?:\n[ \t]*+(?P=end)\b|\Z)"
# A slash where no division can be.
_REGEX = r"/(?:(?<=[(=,:]/)|(?<=[=,:>&|n] /))(?![\s>])(?>(?>\[[^]\n]{0,80}]|[^/\\\n]|\\.){1,300})/"
_PERCENT = r"%[qQwW](?:\([^)]*+\)?|\[[^]]*+]?|\{[^}]*+}?|(?P<mark>[|!/]).*?(?:(?P=mark)|\Z))"


def _scanner(comment: str, *strings: str) -> re.Pattern[str]:
    return re.compile(f"({comment})|{'|'.join(strings)}", re.DOTALL)


SCANNERS = {
    language: scanner
    for languages, scanner in {
        "c cpp": _scanner(
            _SLASHES, r'R"(?P<end>\w{0,16})\(.*?(?:\)(?P=end)"|\Z)', _DOUBLE, _CHARACTER
        ),
        "csharp": _scanner(_SLASHES, _TRIPLE, r'@\$?"(?>(?:[^"]|"")*)"?', _DOUBLE, _CHARACTER),
        "go": _scanner(_SLASHES, _DOUBLE, _CHARACTER, r"`[^`]*+`?"),
        "java kotlin swift": _scanner(_SLASHES, _TRIPLE, _DOUBLE, _CHARACTER),
        "javascript typescript tsx json": _scanner(
            _SLASHES, r"\\.", _REGEX, _DOUBLE, _SINGLE, r"`(?>(?:[^`\\]|\\.)*)`?"
        ),
        "php": _scanner(rf"{_SLASHES}|#(?!\[)[^\n]*", _HEREDOC, _DOUBLE, _SINGLE),
        "python toml": _scanner(_HASH, _TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE),
        "ruby": _scanner(
            rf"{_HASH}|\n=begin.*?(?=\n=end|\Z)", _HEREDOC, _PERCENT, _DOUBLE, _SINGLE
        ),
        "rust": _scanner(
            _SLASHES, r'r(?P<end>#{0,8})".*?(?:"(?P=end)|\Z)', _LONG_DOUBLE, _CHARACTER
        ),
        "sql": _scanner(r"--[^\n]*|/\*.*?(?:\*/|\Z)", _DOUBLE, _SINGLE),
        "yaml": _scanner(rf"(?<!\S){_HASH}", _DOUBLE, rf"(?<!\w){_SINGLE}"),
    }.items()
    for language in languages.split()
}
