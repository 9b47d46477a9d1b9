-- A list counts all VMs, and skips those before its page. An index answers both alone, but only
-- for the table's pages that have been vacuumed since they changed.
CREATE INDEX ON vm_reports (name, id) INCLUDE (host_id);
DROP INDEX vm_reports_name_id_idx;
ALTER TABLE vm_reports SET (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_insert_scale_factor = 0
);
