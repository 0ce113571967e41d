"""The dates of readings, which order a history and decide which check of the instrument applies."""

from datetime import UTC, datetime

from ...base import InputError
from ...base.text import quoted


def read_date(stated: str = "") -> datetime:
    """An ISO 8601 date in UTC. One without a time zone is local, and no date at all means now."""
    if not stated:
        return datetime.now(UTC)
    try:
        return datetime.fromisoformat(stated).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"The date {quoted(stated)} is not clear, and the database of masters needs it. "
            "Write dates as 2026-05-31 14:30, and import the table again."
        ) from None


def utc_text(stated: str = "") -> str:
    """The same as text, in which dates sort in their order."""
    return read_date(stated).isoformat(timespec="seconds")
