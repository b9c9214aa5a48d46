"""The guard's database. All of it is disposable: without it, agents start with empty snapshots."""

FILE = "guard.db"

MIGRATIONS = (
    """
    CREATE TABLE content (key TEXT PRIMARY KEY, format TEXT NOT NULL, data BLOB NOT NULL);
    CREATE TABLE worktrees (root TEXT PRIMARY KEY);
    CREATE TABLE agents (id TEXT PRIMARY KEY, active REAL NOT NULL, state TEXT NOT NULL);
    CREATE TABLE sights (
        agent TEXT NOT NULL, root TEXT NOT NULL, path TEXT NOT NULL, state TEXT NOT NULL,
        UNIQUE (agent, root, path)
    );
    CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, root TEXT NOT NULL,
        verdict TEXT NOT NULL, entry TEXT NOT NULL
    );
    CREATE INDEX verdicts_by_root ON verdicts (root, id)
    """,
)
