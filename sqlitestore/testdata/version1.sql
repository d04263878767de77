-- A store of schema version 1, whose secret is 32 times "k". Every release
-- must open it. Never edit this file: a new version gets a file of its own.
PRAGMA application_id = 1147499371;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
CREATE TABLE journal (
	id              INTEGER PRIMARY KEY,
	time            INTEGER NOT NULL,
	kind            TEXT NOT NULL,
	session         TEXT NOT NULL,
	action          TEXT NOT NULL,
	approval_key    TEXT NOT NULL,
	app             TEXT NOT NULL,
	idempotency_key TEXT NOT NULL,
	answer          TEXT NOT NULL,
	outcome         TEXT NOT NULL,
	ok              INTEGER NOT NULL,
	code            TEXT NOT NULL,
	effect          TEXT NOT NULL,
	may_still_land  INTEGER NOT NULL,
	owner           TEXT NOT NULL,
	digest          BLOB
) STRICT;
CREATE UNIQUE INDEX claims ON journal (idempotency_key) WHERE digest IS NOT NULL;
CREATE INDEX claims_by_age ON journal (time) WHERE digest IS NOT NULL;
CREATE INDEX unclaimed ON journal (id) WHERE digest IS NULL;
CREATE TABLE grants (
	id      INTEGER PRIMARY KEY,
	key     TEXT NOT NULL,
	app     TEXT NOT NULL,
	session TEXT NOT NULL,
	created INTEGER NOT NULL,
	UNIQUE (key, app)
) STRICT;
INSERT INTO journal VALUES
	(1, 946684800000000000, 'approval', 's', 'click', 'cua:click:background', 'Editor', '', 'always', '', 0, '', '', 0, '', NULL),
	(2, 946684800000000000, 'input', 's', 'click', 'cua:click:background', 'Editor', 'done', '', 'delivered', 1, '', 'confirmed', 0, '',
		x'2c8c7d8a72be3fae5be2e7f31180eda3b4bb7ecfeac7193edf1760f1859bb40f'),
	(3, 946684800000000000, 'input', 's', 'click', 'cua:click:background', 'Editor', 'cut-off', '', 'unknown', 0, '', '', 0, 'GONE',
		x'2c8c7d8a72be3fae5be2e7f31180eda3b4bb7ecfeac7193edf1760f1859bb40f');
INSERT INTO grants VALUES (1, 'cua:click:background', 'Editor', '', 946684800000000000);
