"""What the parts of the SQLite store share."""

import json
from collections.abc import Collection

from memex_v1.repo.database import Database

# One parameter holds a whole list, however long.
ONE_OF = "IN (SELECT value FROM json_each(?))"
PROJECT = "(SELECT key FROM projects WHERE id = ?)"


class SqliteBase:
    def __init__(self, database: Database) -> None:
        self.database, self.query = database, database.query

    def _key(self, project: str) -> int:
        """For a write. A read has no need to make the project, and uses PROJECT."""
        if not (found := self.query("SELECT key FROM projects WHERE id = ?", project)):
            self.query("INSERT OR IGNORE INTO projects (id) VALUES (?)", project)
            return self._key(project)
        return int(found[0][0])


def json_list(values: Collection[object]) -> str:
    return json.dumps(list(values))


def any_of(terms: Collection[str]) -> str:
    """A full-text query. Terms hold no quotes or operators, but may be words such as NOT."""
    return " OR ".join(f'"{term}"' for term in terms) or '""'
