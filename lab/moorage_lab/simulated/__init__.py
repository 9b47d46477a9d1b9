"""Hosts that exist only as answers to the agent API, for measuring a controller at scale."""
