"""The schema of guard.db. Nothing in it but the daily counts is kept for more than a month.

A released table keeps its name: `sights` holds seen files, `writings` the write log, `copies` the
list of backups, and `tallies` the daily counts.
"""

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
        verdict TEXT NOT NULL, entry TEXT NOT NULL, label TEXT
    );
    CREATE INDEX verdicts_by_root ON verdicts (root, id);
    CREATE TABLE writings (
        time REAL NOT NULL, agent TEXT NOT NULL, root TEXT NOT NULL, path TEXT NOT NULL,
        before TEXT NOT NULL, after TEXT NOT NULL, way TEXT NOT NULL, UNIQUE (root, path, time)
    );
    CREATE INDEX writings_by_agent ON writings (agent, time);
    CREATE TABLE copies (
        id INTEGER PRIMARY KEY AUTOINCREMENT, repository TEXT NOT NULL, root TEXT NOT NULL,
        path TEXT NOT NULL, digest BLOB NOT NULL, time REAL NOT NULL, cause TEXT NOT NULL,
        size INTEGER NOT NULL, exact INTEGER NOT NULL, executable INTEGER NOT NULL,
        data BLOB NOT NULL, UNIQUE (root, path, digest)
    )
    """,
    """
    ALTER TABLE agents ADD COLUMN facts TEXT NOT NULL DEFAULT '{}';
    CREATE TABLE tallies (
        root TEXT NOT NULL, day TEXT NOT NULL, host TEXT NOT NULL, verdict TEXT NOT NULL,
        mode TEXT NOT NULL, times INTEGER NOT NULL, PRIMARY KEY (root, day, host, verdict, mode)
    );
    INSERT INTO tallies
    SELECT root, date(time, 'unixepoch', 'localtime'), json_extract(entry, '$.host'), verdict,
        json_extract(entry, '$.mode'), count(*)
    FROM verdicts WHERE verdict != 'pass' GROUP BY 1, 2, 3, 4, 5
    """,
    """
    ALTER TABLE agents ADD COLUMN turn TEXT NOT NULL DEFAULT '';
    ALTER TABLE agents ADD COLUMN late TEXT NOT NULL DEFAULT '[[], []]';
    ALTER TABLE copies ADD COLUMN call TEXT NOT NULL DEFAULT '';
    ALTER TABLE copies ADD COLUMN mode INTEGER NOT NULL DEFAULT 0;
    UPDATE copies SET call = 'copy ' || id
    """,
)
