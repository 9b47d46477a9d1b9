"""The files in which other platforms hand over VMs. Reading them blocks."""
