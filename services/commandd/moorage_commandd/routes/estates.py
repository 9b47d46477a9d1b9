"""Inviting, joining and detaching estates."""

from moorage_commandd.federation.estates import Estates
from moorage_commandd.parts import Parts


async def add_estate_routes(parts: Parts) -> Estates:
    return Estates()
