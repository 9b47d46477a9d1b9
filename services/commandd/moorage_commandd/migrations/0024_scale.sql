-- What lists and engines ask of every row, so that they need not open each report.

-- What is searched for holds no line end, so it cannot match across two of these.
CREATE FUNCTION words_of(report jsonb) RETURNS text IMMUTABLE
RETURN lower(concat_ws(chr(10), report ->> 'name', report ->> 'notes',
    (SELECT string_agg(t, chr(10)) FROM jsonb_array_elements_text(report -> 'tags') t))
    COLLATE by_label);

ALTER TABLE vm_reports
    ADD words text GENERATED ALWAYS AS (words_of(report)) STORED,
    ADD folder text GENERATED ALWAYS AS (coalesce(report ->> 'folder', '')) STORED;
CREATE INDEX ON vm_reports (host_id, state);
CREATE INDEX ON vm_reports (host_id) WHERE state = 'crashed' OR report ->> 'fault' <> '';
DROP INDEX vm_reports_host_id_idx;

-- Each row is rewritten at every poll.
ALTER TABLE host_reports SET (fillfactor = 50);
