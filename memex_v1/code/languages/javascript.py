"""JavaScript, read as TSX that declares no types, so that both are spelled and resolved alike."""

from memex_v1.code.languages.tsx import Tsx


class JavaScript(Tsx):
    name = "javascript"
    queries = "typescript tsx javascript"


LANGUAGE = JavaScript()
