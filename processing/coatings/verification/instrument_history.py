"""What an instrument's checks say about a scan that it made."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from ....storage import AngleResult, Check
from ....storage.arrays import arrays_checksum
from ....storage.coatings_records import InstrumentCheck


def instrument_state(history: Sequence[InstrumentCheck], instrument: str, when: datetime) -> Check:
    """What an instrument's checks, oldest first, say about readings taken `when`."""
    before = [each for each in history if datetime.fromisoformat(each.date) <= when]
    last, following = next(reversed(before), None), next(iter(history[len(before) :]), None)

    def state(
        status: Literal["pass", "fail", "undecided", "not measured"], finding: str, remedy: str = ""
    ) -> Check:
        return Check(name="instrument", status=status, finding=f"{instrument} {finding}", remedy=remedy)

    # A fault is cleared only by a later check that measures the same thing.
    latest = {
        check.name: (each, check)
        for each in before
        for check in each.checks
        if check.status != "not measured"
    }
    if failed := [(each, check) for each, check in latest.values() if check.status == "fail"]:
        each, check = failed[0]
        return state(
            "fail",
            f"failed its check of {_day(each)}: {check.finding}",
            "Mend it, check it, and measure again.",
        )
    if following and following.status == "fail":
        return state(
            "undecided",
            f"failed its next check, of {_day(following)}",
            "Mend it, check it, and measure again.",
        )
    if last is None:
        return state("not measured", "had not been checked")
    if when <= datetime.fromisoformat(last.valid_until):
        return state("pass", f"passed its check of {_day(last)}")
    if following:
        return state("pass", f"passed its checks of {_day(last)} and {_day(following)}")
    return state(
        "undecided",
        f"was last checked on {_day(last)}, and that check had expired",
        "Check it now, and judge again.",
    )


def measured_at(result: AngleResult, row: int = 0) -> datetime:
    """When the scan began; failing that, the date that an imported table gives this panel; or else now."""
    for stated in (result.record.started or "", result.samples[row].date):
        with suppress(ValueError):
            return datetime.fromisoformat(stated).astimezone(UTC)
    return datetime.now(UTC)


def fingerprint_of(result: AngleResult) -> str:
    """The scan's, or for a result that names no scan, one of its values."""
    return (
        result.record.scan.fingerprint if result.record.scan else arrays_checksum({"values": result.values})
    )


def _day(check: InstrumentCheck) -> str:
    return f"{datetime.fromisoformat(check.date):%Y-%m-%d %H:%M} UTC"
