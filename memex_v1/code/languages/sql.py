"""SQL: tables, views and their columns."""

import tree_sitter_sql

from memex_v1.code.language import Language


class Sql(Language):
    name = "sql"
    by_name = False

    def grammar(self) -> object:
        return tree_sitter_sql.language()


LANGUAGE = Sql()
