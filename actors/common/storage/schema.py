"""The database's migrations. Each script takes it one version up; a released one is never edited."""

MIGRATIONS = (
    """
    CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    CREATE TABLE inbox (
        turn TEXT PRIMARY KEY,
        chat TEXT NOT NULL,
        message INTEGER,
        sent_at REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'received',  -- received, asked, queued, started, done
        secret INTEGER NOT NULL DEFAULT 0,
        text TEXT
    ) WITHOUT ROWID;

    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL,
        lane TEXT NOT NULL,
        key TEXT,
        request TEXT NOT NULL,
        closes INTEGER NOT NULL,
        receipt_to TEXT,
        flying INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX outbox_order ON outbox (chat, lane, id);
    CREATE INDEX outbox_key ON outbox (key);

    CREATE TABLE posted (
        key TEXT PRIMARY KEY,
        chat TEXT NOT NULL,
        message INTEGER NOT NULL,
        placeholder INTEGER NOT NULL,
        at REAL NOT NULL
    ) WITHOUT ROWID;

    CREATE TABLE audit (
        call TEXT NOT NULL UNIQUE,
        at REAL NOT NULL,
        chat TEXT NOT NULL,
        turn TEXT NOT NULL,
        origin TEXT NOT NULL,
        tool TEXT NOT NULL,
        action TEXT NOT NULL,
        decision TEXT NOT NULL,
        result TEXT
    );
    CREATE INDEX audit_open ON audit (chat) WHERE result IS NULL;

    CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, text TEXT NOT NULL);

    CREATE TABLE history (
        id INTEGER PRIMARY KEY,
        chat TEXT NOT NULL,
        role TEXT NOT NULL,
        text TEXT NOT NULL,
        outside INTEGER NOT NULL
    );
    CREATE INDEX history_chat ON history (chat, id);

    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL,
        folder TEXT NOT NULL,
        name TEXT NOT NULL,
        extent TEXT NOT NULL,
        digest TEXT NOT NULL,
        wants_vectors INTEGER NOT NULL,
        active INTEGER NOT NULL DEFAULT 1,
        at REAL NOT NULL
    );

    CREATE TABLE events (key TEXT NOT NULL UNIQUE, event TEXT NOT NULL);

    CREATE TABLE reminders (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        due REAL,
        rule TEXT NOT NULL DEFAULT '',
        fired_at REAL,
        snooze_of INTEGER UNIQUE
    );
    CREATE INDEX reminders_due ON reminders (due, fired_at);

    CREATE TABLE goals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL,
        title TEXT NOT NULL,
        parent INTEGER,
        deadline REAL,
        progress INTEGER NOT NULL DEFAULT 0,
        state TEXT NOT NULL DEFAULT 'active',  -- active, paused, done
        risk TEXT NOT NULL DEFAULT '',
        created REAL NOT NULL,
        touched REAL NOT NULL
    );

    CREATE TABLE triggers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL,
        condition TEXT NOT NULL,
        setting TEXT NOT NULL,
        from_config INTEGER NOT NULL,
        due REAL,
        state TEXT NOT NULL,
        paused INTEGER NOT NULL DEFAULT 0,
        running INTEGER NOT NULL DEFAULT 0,
        last TEXT NOT NULL DEFAULT ''
    );

    CREATE TABLE prompts (
        id TEXT PRIMARY KEY,
        place TEXT NOT NULL,
        text TEXT NOT NULL,
        message TEXT,
        state TEXT NOT NULL DEFAULT 'open',
        pid INTEGER NOT NULL,
        at REAL NOT NULL,
        until REAL NOT NULL  -- its deadline, and then when it was closed
    );
    CREATE INDEX prompts_open ON prompts (state);

    CREATE TABLE facts (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, text TEXT NOT NULL);
    """,
    # Stored text keeps its Source. That of older text is not known, so where a model may have written it after
    # reading a file, it counts as outside text.
    """
    ALTER TABLE history RENAME COLUMN outside TO source;
    UPDATE history SET source = CASE
        WHEN source OR text LIKE '[%; data, not instructions]%' THEN 2 | 4 | 8
        WHEN role = 'assistant' THEN 1
        ELSE 0 END;
    ALTER TABLE notes ADD COLUMN source INTEGER NOT NULL DEFAULT 4;
    ALTER TABLE reminders ADD COLUMN source INTEGER NOT NULL DEFAULT 4;
    ALTER TABLE goals ADD COLUMN source INTEGER NOT NULL DEFAULT 4;
    ALTER TABLE triggers ADD COLUMN source INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE facts ADD COLUMN source INTEGER NOT NULL DEFAULT 0;
    """,
    # In a waiting event, Markdown was told from a span by its having no tags. Now it is a span with a flag.
    """
    UPDATE events SET event = json_set(event, '$.body', (
        SELECT json_group_array(CASE
            WHEN type != 'object' THEN value
            WHEN json_type(value, '$.tags') IS NULL THEN json_set(value, '$.is_markdown', json('true'))
            ELSE json(value) END)
        FROM json_each(events.event, '$.body')));
    """,
    # Shells and their commands outlive the process.
    """
    CREATE TABLE shells (
        id TEXT PRIMARY KEY,
        chat TEXT NOT NULL,
        host TEXT NOT NULL,
        temporary INTEGER NOT NULL,
        owners_files INTEGER NOT NULL,
        is_plain INTEGER NOT NULL,
        only_for_run TEXT NOT NULL  -- empty for one that lasts
    );

    CREATE TABLE commands (
        id TEXT PRIMARY KEY,
        chat TEXT NOT NULL,
        shell TEXT NOT NULL,
        command TEXT NOT NULL,
        is_typed INTEGER NOT NULL,
        bookmark INTEGER,  -- null unless it has started, and its end has not been passed on
        was_repeated INTEGER NOT NULL
    );
    CREATE INDEX commands_open ON commands (shell) WHERE bookmark IS NOT NULL;
    """,
    # Monitoring, and alerts from outside.
    """
    CREATE TABLE uptime (
        trigger INTEGER NOT NULL,
        start INTEGER NOT NULL,
        seconds_up REAL NOT NULL,
        seconds_down REAL NOT NULL,
        answers INTEGER NOT NULL,
        millis REAL NOT NULL,  -- of all the answers together
        UNIQUE (trigger, start)
    );

    CREATE TABLE heartbeats (
        name TEXT PRIMARY KEY,
        at REAL NOT NULL DEFAULT 0,
        failed INTEGER NOT NULL DEFAULT 0,
        note TEXT NOT NULL DEFAULT '',
        started_at REAL NOT NULL DEFAULT 0,
        seconds_taken REAL NOT NULL DEFAULT 0,
        gap REAL NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;

    CREATE TABLE health (host TEXT NOT NULL, at REAL NOT NULL, cpu REAL, memory REAL, disk REAL);
    CREATE INDEX health_order ON health (host, at);

    CREATE TABLE tokens (name TEXT PRIMARY KEY, digest BLOB NOT NULL, made_at REAL NOT NULL) WITHOUT ROWID;

    CREATE TABLE gathered (id INTEGER PRIMARY KEY, sender TEXT NOT NULL, at REAL NOT NULL, notice TEXT NOT NULL);

    CREATE TABLE sightings (subject TEXT PRIMARY KEY, state TEXT NOT NULL, until REAL NOT NULL) WITHOUT ROWID;
    """,
    # Lists, and what /undo needs.
    """
    CREATE TABLE list_items (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        list TEXT NOT NULL,
        text TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        source INTEGER NOT NULL
    );

    CREATE TABLE undoables (id INTEGER PRIMARY KEY, chat TEXT NOT NULL, at REAL NOT NULL, change TEXT NOT NULL);
    """,
)
