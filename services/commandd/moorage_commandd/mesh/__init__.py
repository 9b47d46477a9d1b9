"""The WireGuard mesh: its numbers, its peers, and the checks of it."""
