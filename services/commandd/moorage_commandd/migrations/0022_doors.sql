CREATE TABLE dns_zones (
    name text PRIMARY KEY,
    settings jsonb NOT NULL,
    sealed_secret bytea NOT NULL
);

-- A row that is `closing` stays until its host has been told, and its name is gone.
CREATE TABLE node_doors (
    id uuid PRIMARY KEY REFERENCES hosts ON DELETE CASCADE,
    name text NOT NULL UNIQUE,
    address text NOT NULL,
    -- The certificates above the door's own, by which other estates trust it.
    issuers text NOT NULL,
    closing boolean NOT NULL DEFAULT false
);

CREATE TABLE front_door (
    only_one boolean PRIMARY KEY DEFAULT true CHECK (only_one),
    settings jsonb NOT NULL
);

-- The estates that may stand in for this one.
CREATE TABLE front_door_shares (
    id uuid PRIMARY KEY REFERENCES estates ON DELETE CASCADE,
    verifiers boolean NOT NULL
);

-- The estates that this one stands in for, with their people as they last sent them.
CREATE TABLE standing_in (
    id uuid PRIMARY KEY REFERENCES estates ON DELETE CASCADE,
    name text NOT NULL,
    address text NOT NULL,
    sealed_people bytea
);
