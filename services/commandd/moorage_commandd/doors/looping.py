"""The name under which `Loop` was released."""

from moorage_commandd.looping import Loop

__all__ = ["Loop"]
