"""What an instrument's checks say about a scan that it made."""

from collections.abc import Sequence
from typing import Literal

from ....storage import AngleResult, Check
from ....storage.arrays import arrays_checksum
from ....storage.coatings_records import InstrumentCheck
from ..dates import read_date

_MEND = "Mend it, check it, and measure again."


def instrument_state(history: Sequence[InstrumentCheck], instrument: str, measured_at: str) -> Check:
    """What an instrument's checks, oldest first, say about readings of this date. No date means now."""

    def state(
        status: Literal["pass", "fail", "undecided", "not measured"], finding: str, remedy: str = ""
    ) -> Check:
        undated = " (the readings have no date, and count as made now)" if history and not measured_at else ""
        return Check(
            name="instrument", status=status, finding=f"{instrument} {finding}{undated}", remedy=remedy
        )

    # A tile's first check may have measured nothing but its baseline.
    history = [each for each in history if any(check.status != "not measured" for check in each.checks)]
    if not history:
        return state("not measured", "had not been checked")
    when = read_date(measured_at)
    before = [each for each in history if read_date(each.date) <= when]
    following = history[len(before)] if len(before) < len(history) else None

    # A fault is cleared only by a later check that measures the same thing.
    latest = {
        check.name: (each, check)
        for each in before
        for check in each.checks
        if check.status != "not measured"
    }
    for each, check in latest.values():
        if check.status == "fail":
            return state("fail", f"failed its check of {_day(each)}: {check.finding}", _MEND)
    if following and following.status == "fail":
        return state("undecided", f"failed its next check, of {_day(following)}", _MEND)
    if not before:
        return state("not measured", "had not been checked")
    last = before[-1]
    if when <= read_date(last.valid_until):
        return state("pass", f"passed its check of {_day(last)}")
    if following:
        return state("pass", f"passed its checks of {_day(last)} and {_day(following)}")
    return state(
        "undecided",
        f"was last checked on {_day(last)}, and that check had expired",
        "Check it now, and judge again.",
    )


def fingerprint_of(result: AngleResult) -> str:
    """The scan's, or for a result that names no scan, one of its values."""
    return (
        result.record.scan.fingerprint if result.record.scan else arrays_checksum({"values": result.values})
    )


def _day(check: InstrumentCheck) -> str:
    return f"{read_date(check.date):%Y-%m-%d %H:%M} UTC"
