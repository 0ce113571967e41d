"""A table's dates, rewritten in ISO 8601 where they can be read in only one way."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

# Dots always follow the day. With slashes or hyphens, only a day past the 12th tells the order.
_DAYS = (
    *("%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def iso_dates(texts: Sequence[str]) -> list[str] | None:
    """None unless one layout reads them all, and no other layout reads them differently."""
    others = [text for text in dict.fromkeys(texts) if text and not _is_iso(text)]
    readings = set()
    for day in _DAYS:
        with suppress(ValueError):
            readings.add(tuple(_parsed(text, day).isoformat() for text in others))
    if len(readings) != 1:
        return None
    rewritten = dict(zip(others, readings.pop(), strict=True))
    return [rewritten.get(text, text) for text in texts]


def _is_iso(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _parsed(text: str, day: str) -> datetime:
    for time in _TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, day + time)
    raise ValueError(text)
