"""Backing VMs up and restoring them. `repository/` does all that touches a repository."""
