"""moorage-backup@.service: does one thing to a restic repository for hostd, and ends."""
