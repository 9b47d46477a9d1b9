ALTER TABLE hosts ADD provider text COLLATE by_label NOT NULL DEFAULT '';

-- The records that this estate owns, each at its newest version. One with no body is a tombstone.
CREATE TABLE own_records (
    kind text NOT NULL,
    id uuid NOT NULL,
    version bigint NOT NULL UNIQUE,
    body jsonb,
    host_id uuid GENERATED ALWAYS AS (
        CASE kind WHEN 'vm' THEN (body ->> 'host_id')::uuid END) STORED,
    folder text GENERATED ALWAYS AS (CASE kind WHEN 'vm' THEN body ->> 'folder' END) STORED,
    tags jsonb GENERATED ALWAYS AS (CASE kind WHEN 'vm' THEN body -> 'tags' END) STORED,
    PRIMARY KEY (kind, id)
);
CREATE INDEX ON own_records (host_id);

-- The newest version that each host was given. One that has a newer had it before a restore.
CREATE TABLE record_holders (
    host_id uuid PRIMARY KEY REFERENCES hosts ON DELETE CASCADE,
    head bigint NOT NULL
);

-- All that is held of another estate hangs on its row here, and goes with it.
CREATE TABLE replicas (
    estate uuid PRIMARY KEY,
    head bigint NOT NULL DEFAULT 0,
    records bigint NOT NULL DEFAULT 0,
    -- What only its controller can tell.
    release text,
    alarms jsonb NOT NULL DEFAULT '[]',
    alarms_left_out bigint NOT NULL DEFAULT 0,
    observed_at timestamptz NOT NULL DEFAULT now(),
    current_until timestamptz NOT NULL DEFAULT '-infinity'
);

CREATE TABLE far_records (
    estate uuid NOT NULL REFERENCES replicas ON DELETE CASCADE,
    kind text NOT NULL,
    id uuid NOT NULL,
    version bigint NOT NULL,
    body jsonb,
    name text COLLATE by_label GENERATED ALWAYS AS (body ->> 'name') STORED,
    host_id uuid GENERATED ALWAYS AS (
        CASE kind WHEN 'vm' THEN (body ->> 'host_id')::uuid END) STORED,
    cluster_id uuid GENERATED ALWAYS AS (
        CASE kind WHEN 'host' THEN (body ->> 'cluster_id')::uuid END) STORED,
    PRIMARY KEY (estate, kind, id)
);

-- Observation: what far hosts last said. No record says whether a VM runs.
CREATE TABLE far_host_reports (
    estate uuid NOT NULL REFERENCES replicas ON DELETE CASCADE,
    id uuid NOT NULL,
    facts jsonb,
    load jsonb,
    problem jsonb,
    observed_at timestamptz NOT NULL DEFAULT now(),
    current_until timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (estate, id)
);

CREATE TABLE far_vm_reports (
    estate uuid NOT NULL,
    id uuid NOT NULL,
    host_id uuid NOT NULL,
    state text NOT NULL,
    guest_agent text NOT NULL,
    fault text NOT NULL,
    PRIMARY KEY (estate, id, host_id),
    FOREIGN KEY (estate, host_id) REFERENCES far_host_reports ON DELETE CASCADE
);
CREATE INDEX ON far_vm_reports (estate, host_id);

CREATE TABLE far_tasks (
    estate uuid NOT NULL REFERENCES replicas ON DELETE CASCADE,
    id uuid NOT NULL,
    created_at timestamptz NOT NULL,
    task jsonb NOT NULL,
    PRIMARY KEY (estate, id)
);

CREATE VIEW replica_views AS
SELECT estate, release, alarms, alarms_left_out, current_until < now() AS stale,
    greatest(0, extract(epoch FROM now() - observed_at))::bigint AS age_s
FROM replicas;

CREATE VIEW far_host_views AS
SELECT r.estate, r.id, r.name, r.cluster_id, r.body, o.facts, o.load, o.problem,
    coalesce(o.current_until < now(), true) AS stale,
    greatest(0, extract(epoch FROM now() - o.observed_at))::bigint AS age_s
FROM far_records r LEFT JOIN far_host_reports o USING (estate, id)
WHERE r.kind = 'host' AND r.body IS NOT NULL;

-- A VM is where it is seen to run. Otherwise the owner's word picks among the hosts that define it.
CREATE VIEW far_vm_views AS
SELECT r.estate, r.id, r.body AS report, r.name, coalesce(s.state, 'unknown') AS state,
    coalesce(s.guest_agent, 'disconnected') AS guest_agent, coalesce(s.fault, '') AS fault,
    h.id AS host_id, h.name AS host, h.body ->> 'cluster' AS cluster, h.cluster_id,
    h.stale OR s.state IS NULL AS stale, h.age_s
FROM far_records r
LEFT JOIN LATERAL (
    SELECT v.* FROM far_vm_reports v
    JOIN far_host_reports o ON o.estate = v.estate AND o.id = v.host_id
    WHERE v.estate = r.estate AND v.id = r.id
    ORDER BY o.current_until > now()
            AND v.state NOT IN ('stopped', 'suspended', 'crashed', 'unknown') DESC,
        v.host_id = r.host_id DESC, o.current_until DESC
    LIMIT 1) s ON true
JOIN far_host_views h ON h.estate = r.estate AND h.id = coalesce(s.host_id, r.host_id)
WHERE r.kind = 'vm' AND r.body IS NOT NULL;
