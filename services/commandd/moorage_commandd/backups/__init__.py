"""Backups of VMs: repositories, jobs, restores and restore tests. Hosts move the data."""
