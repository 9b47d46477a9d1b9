"""Names in a sentence, however many there are."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
