-- An estate's id is its controller's, which a restore keeps.
ALTER TABLE controller
    ADD estate_name text,
    ADD advertised text NOT NULL DEFAULT '';

-- A restore raises the generation, and so revives no invitation that has been used.
CREATE TABLE invitations (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    secret_hash text NOT NULL UNIQUE,
    generation bigint NOT NULL,
    address text NOT NULL,
    consent jsonb NOT NULL,
    made_by text NOT NULL,
    expires_at timestamptz NOT NULL
);

-- `token_hash` is of the token that it presents here, and `sealed_token` is the one sent to it.
CREATE TABLE estates (
    id uuid PRIMARY KEY,
    name text COLLATE by_label NOT NULL,
    token_hash text NOT NULL UNIQUE,
    sealed_token bytea NOT NULL,
    ours jsonb NOT NULL,
    contact jsonb NOT NULL,
    -- As text, since jsonb refuses some strings that another estate can send.
    card text NOT NULL,
    heard_at timestamptz
);

-- Whoever presents one of these is told that it has been detached.
CREATE TABLE detached_estates (
    token_hash text PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now()
);

-- By these a host is known again after a reinstall, which gives it a new id.
ALTER TABLE hosts ADD first_paired_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE host_reports ADD hardware_ids text[] NOT NULL DEFAULT '{}';
