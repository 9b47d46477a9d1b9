-- `State` of mesh/state.py. Its parts change together, so it is one value. It holds no secret.
CREATE TABLE mesh (
    state jsonb NOT NULL DEFAULT '{}',
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO mesh DEFAULT VALUES;
