"""Ways in by a DNS name: a host's node door, and a controller's front door."""

from moorage_core.contracts.common import Record


class DoorsCard(Record, frozen=True, kw_only=True):
    pass
