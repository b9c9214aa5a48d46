"""The base class and the SQL fragments that the parts of the SQLite store share."""

import json
from collections.abc import Collection

from memex_v1.repo.database import Database

# One parameter holds a whole list, however long.
ONE_OF = "IN (SELECT value FROM json_each(?))"
PROJECT = "(SELECT key FROM projects WHERE id = ?)"
INDEX_NODES = """INSERT INTO node_terms (rowid, terms)
    SELECT key, terms FROM nodes WHERE key > ? AND terms != ''"""


class SqliteBase:
    def __init__(self, database: Database) -> None:
        self.database, self.query = database, database.query

    def _project_key(self, project: str) -> int:
        """Return the project's row key, adding the project if need be. Reads use PROJECT."""
        if not (found := self.query("SELECT key FROM projects WHERE id = ?", project)):
            self.query("INSERT OR IGNORE INTO projects (id) VALUES (?)", project)
            return self._project_key(project)
        return int(found[0][0])


def json_list(values: Collection[object]) -> str:
    return json.dumps(list(values))


def any_of(terms: Collection[str]) -> str:
    """Build a full-text query for any of the terms. They have no quotes, but one may be NOT."""
    return " OR ".join(f'"{term}"' for term in terms) or '""'
