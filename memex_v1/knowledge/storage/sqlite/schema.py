"""The tables of knowledge.db. Their content cannot be made again, so they are only ever migrated.

`acts` holds the facts' events, and `facts`, `anchors`, `tags`, `fact_terms` and `vectors` only
index it. `marks` holds the metadata. In the graph's tables, a time that has not come yet is
infinity, and a path that is not valid Unicode is left out.
"""

FILE = "knowledge.db"
BUSY_TIMEOUT = 30  # seconds to wait for another process's write

_TIMES = """
    valid_from REAL NOT NULL, valid_to REAL NOT NULL,
    recorded_from REAL NOT NULL, recorded_to REAL NOT NULL
"""

MIGRATIONS = (
    f"""
    CREATE TABLE projects (key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE);
    CREATE TABLE marks (
        project INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (project, key)
    );
    CREATE TABLE usage (
        project INTEGER NOT NULL, day TEXT NOT NULL, tool TEXT NOT NULL, client TEXT NOT NULL,
        calls INTEGER NOT NULL, tokens INTEGER NOT NULL, saved INTEGER NOT NULL,
        PRIMARY KEY (project, day, tool, client)
    );

    CREATE TABLE checkouts (
        root TEXT PRIMARY KEY, project TEXT NOT NULL, followed INTEGER NOT NULL
    );
    CREATE TABLE settings (
        project TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (project, key)
    );

    CREATE TABLE steps (
        project INTEGER NOT NULL, commit_id TEXT NOT NULL, keeper TEXT NOT NULL,
        recipe TEXT NOT NULL, finished INTEGER NOT NULL, {_TIMES}
    );
    CREATE INDEX steps_in_order ON steps (project, valid_from);
    CREATE TABLE modules (
        project INTEGER NOT NULL, path TEXT NOT NULL, version TEXT NOT NULL,
        language TEXT NOT NULL, size INTEGER NOT NULL, {_TIMES}, lines TEXT NOT NULL
    );
    CREATE INDEX modules_by_path ON modules (project, path);
    CREATE TABLE nodes (
        key INTEGER PRIMARY KEY, project INTEGER NOT NULL, path TEXT NOT NULL, name TEXT NOT NULL,
        leaf TEXT NOT NULL, kind TEXT NOT NULL, version TEXT NOT NULL, {_TIMES},
        signature TEXT NOT NULL, terms TEXT NOT NULL
    );
    CREATE INDEX nodes_by_path ON nodes (project, path, name);
    CREATE INDEX nodes_by_leaf ON nodes (project, leaf COLLATE NOCASE);
    CREATE INDEX nodes_by_version ON nodes (project, version);
    CREATE VIRTUAL TABLE node_terms USING fts5(terms, content='', tokenize=ascii);
    CREATE VIRTUAL TABLE node_vocabulary USING fts5vocab(node_terms, row);
    CREATE TABLE edges (
        project INTEGER NOT NULL, relation TEXT NOT NULL, path TEXT NOT NULL, name TEXT NOT NULL,
        to_path TEXT NOT NULL, to_name TEXT NOT NULL, {_TIMES}
    );
    CREATE INDEX edges_from ON edges (project, path);
    CREATE INDEX edges_to ON edges (project, to_path, to_name);
    CREATE TABLE commits (
        key INTEGER PRIMARY KEY, project INTEGER NOT NULL, id TEXT NOT NULL, author TEXT NOT NULL,
        subject TEXT NOT NULL, paths TEXT NOT NULL, {_TIMES}
    );
    CREATE INDEX commits_by_id ON commits (project, id);
    CREATE INDEX commits_in_order ON commits (project, valid_from);
    CREATE TABLE touches (
        project INTEGER NOT NULL, path TEXT NOT NULL, commit_key INTEGER NOT NULL,
        PRIMARY KEY (project, path, commit_key)
    ) WITHOUT ROWID;

    CREATE TABLE acts (
        key INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER NOT NULL, id TEXT NOT NULL,
        fact TEXT NOT NULL, verb TEXT NOT NULL, time REAL NOT NULL, author TEXT NOT NULL,
        fields TEXT NOT NULL, UNIQUE (project, id)
    );
    CREATE INDEX acts_by_fact ON acts (project, fact);
    CREATE TABLE facts (
        key INTEGER PRIMARY KEY, project INTEGER NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
        origin TEXT NOT NULL, vouched INTEGER NOT NULL, severity TEXT NOT NULL, topic TEXT NOT NULL,
        live INTEGER NOT NULL, since REAL NOT NULL, recorded REAL NOT NULL, clock REAL NOT NULL,
        last_act INTEGER NOT NULL,
        accesses INTEGER NOT NULL DEFAULT 0, accessed REAL NOT NULL DEFAULT 0, UNIQUE (project, id)
    );
    CREATE INDEX facts_by_clock ON facts (project, kind, clock);
    CREATE TABLE anchors (
        project INTEGER NOT NULL, path TEXT NOT NULL, fact_key INTEGER NOT NULL,
        PRIMARY KEY (project, path, fact_key)
    ) WITHOUT ROWID;
    CREATE VIRTUAL TABLE fact_terms USING fts5(terms, tokenize=ascii)
    """,
    """
    ALTER TABLE facts ADD COLUMN importance INTEGER NOT NULL DEFAULT 3;
    ALTER TABLE facts ADD COLUMN type TEXT NOT NULL DEFAULT '';
    ALTER TABLE facts ADD COLUMN area TEXT NOT NULL DEFAULT '';
    ALTER TABLE facts ADD COLUMN digest TEXT NOT NULL DEFAULT '';
    ALTER TABLE facts ADD COLUMN mark TEXT NOT NULL DEFAULT '';
    CREATE INDEX facts_by_digest ON facts (project, digest);
    CREATE INDEX facts_by_topic ON facts (project, topic);
    CREATE INDEX facts_by_last_act ON facts (project, last_act);
    CREATE INDEX anchors_by_fact ON anchors (fact_key);
    CREATE TABLE tags (
        project INTEGER NOT NULL, tag TEXT NOT NULL, fact_key INTEGER NOT NULL,
        PRIMARY KEY (project, tag, fact_key)
    ) WITHOUT ROWID;
    CREATE INDEX tags_by_fact ON tags (fact_key);
    CREATE VIRTUAL TABLE fact_vocabulary USING fts5vocab(fact_terms, row);
    CREATE TABLE vectors (
        key INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER NOT NULL, fact TEXT NOT NULL,
        model TEXT NOT NULL, digest TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (project, fact)
    )
    """,
    """
    CREATE INDEX acts_in_order ON acts (project, key);
    CREATE TABLE keys (
        name TEXT NOT NULL, role TEXT NOT NULL, projects TEXT NOT NULL,
        digest TEXT NOT NULL UNIQUE, created REAL NOT NULL, revoked REAL NOT NULL
    );
    CREATE UNIQUE INDEX keys_in_force ON keys (name) WHERE NOT revoked
    """,
    # `upgrade.py` does these chores. With another generation, an earlier memex that has the file
    # open can write no more to it.
    """
    CREATE TABLE chores (name TEXT PRIMARY KEY);
    INSERT INTO chores SELECT 'scrub rows' FROM sqlite_sequence WHERE name = 'projects';
    INSERT INTO chores SELECT 'erase traces' FROM sqlite_sequence WHERE name = 'projects';
    PRAGMA application_id = 4
    """,
)
