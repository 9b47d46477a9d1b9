-- Reach: the credentials that were minted for other estates, and those that they minted for us.

CREATE TABLE reach_minted (
    estate_id uuid PRIMARY KEY,
    sealed_token bytea NOT NULL,
    minted_at timestamptz NOT NULL,
    previous jsonb,
    last_used_at timestamptz
);

CREATE TABLE reach_held (
    estate_id uuid PRIMARY KEY,
    sealed_bundle bytea NOT NULL
);

-- The hosts that may hold a grant, or uses of one. No other is asked.
CREATE TABLE reach_hosts (
    host_id uuid PRIMARY KEY REFERENCES hosts ON DELETE CASCADE
);
