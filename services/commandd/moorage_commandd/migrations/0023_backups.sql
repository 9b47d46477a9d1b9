-- sealed_access holds the place, the key and any S3 credentials. location is the place, to show.
-- unread, unpruned and damage are why its last scan, pruning and check failed.
CREATE TABLE backup_repositories (
    id uuid PRIMARY KEY,
    name text COLLATE by_label NOT NULL UNIQUE,
    revision integer NOT NULL DEFAULT 1,
    is_default boolean NOT NULL,
    restic_id text NOT NULL UNIQUE,
    datastore_id uuid,
    location text NOT NULL,
    sealed_access bytea NOT NULL,
    scanned_at timestamptz,
    checked_at timestamptz,
    unread text NOT NULL DEFAULT '',
    unpruned text NOT NULL DEFAULT '',
    damage text NOT NULL DEFAULT ''
);

-- missed_at is when the run that is under way was due, if it began late.
CREATE TABLE backup_jobs (
    id uuid PRIMARY KEY,
    name text COLLATE by_label NOT NULL UNIQUE,
    revision integer NOT NULL DEFAULT 1,
    repository_id uuid NOT NULL REFERENCES backup_repositories,
    terms jsonb NOT NULL,
    set_at timestamptz NOT NULL DEFAULT now(),
    next_run_at timestamptz,
    next_test_at timestamptz,
    missed_at timestamptz,
    last_run_at timestamptz,
    last_outcome text NOT NULL DEFAULT ''
);

-- What the repositories were seen to hold. The job and the task may be another estate's.
CREATE TABLE restore_points (
    id uuid PRIMARY KEY,
    repository_id uuid NOT NULL REFERENCES backup_repositories ON DELETE CASCADE,
    vm_id uuid NOT NULL,
    task_id uuid,
    job_id uuid,
    taken_at timestamptz NOT NULL,
    report jsonb NOT NULL,
    contents jsonb,
    booted boolean,
    seen_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON restore_points (vm_id, taken_at);
CREATE INDEX ON restore_points (taken_at, id);
CREATE INDEX ON restore_points (repository_id);
CREATE INDEX ON restore_points (job_id);
CREATE INDEX ON restore_points (task_id);

-- cluster_id and folder are where the VM last was. With no folder, it has never been seen here.
CREATE TABLE vm_backups (
    vm_id uuid PRIMARY KEY,
    cluster_id uuid,
    folder text,
    backed_up_at timestamptz,
    backup_booted_at timestamptz,
    test jsonb,
    screenshot bytea
);

CREATE TABLE backup_failures (
    vm_id uuid NOT NULL,
    repository_id uuid NOT NULL REFERENCES backup_repositories ON DELETE CASCADE,
    at timestamptz NOT NULL DEFAULT now(),
    detail text NOT NULL,
    PRIMARY KEY (vm_id, repository_id)
);

-- A deleted VM's points stay with those who had the VM last.
CREATE FUNCTION keep_last_place() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE vm_backups SET folder = coalesce(OLD.report ->> 'folder', ''),
        cluster_id = (SELECT cluster_id FROM hosts WHERE id = OLD.host_id)
    WHERE vm_id = OLD.id;
    RETURN NULL;
END
$$;

CREATE TRIGGER gone AFTER DELETE ON vm_reports FOR EACH ROW EXECUTE FUNCTION keep_last_place();

CREATE VIEW backup_places AS
SELECT b.vm_id, live.folder IS NOT NULL AS vm_exists, coalesce(live.folder, b.folder) AS folder,
    CASE WHEN live.folder IS NULL THEN (SELECT id FROM clusters WHERE id = b.cluster_id)
        ELSE live.cluster_id END AS cluster_id
FROM vm_backups b LEFT JOIN LATERAL (
    SELECT h.cluster_id, coalesce(v.report ->> 'folder', '') AS folder
    FROM vm_reports v JOIN hosts h ON h.id = v.host_id WHERE v.id = b.vm_id
    ORDER BY v.departed_at IS NOT NULL LIMIT 1) live ON true;
