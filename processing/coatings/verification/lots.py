"""Verdicts and instrument checks that use the database of masters, and are recorded there."""

import math
from collections.abc import Iterator
from pathlib import Path

from ....base import FilePath, InputError, some
from ....base.threads import Progress, no_progress
from ....storage import AngleResult, Check, Origin
from ....storage.coatings_records import InstrumentCheck
from ...checks import undecided
from ...masters import AngleDifference, Lot, Master, MasterDatabase, open_masters
from ..dates import read_date, utc_text
from ..models.model import AngleModel, ModelSource
from ..sources import AngleSource, open_angles
from ..tolerances import Tolerances
from .batch import Verification
from .instrument import assess_instrument
from .instrument_history import fingerprint_of, instrument_state
from .judging import NO_INSTRUMENT_CHECK, verify_panels

_CERTIFIED = ("delta_l", "delta_a", "delta_b", "delta_e")


def verify_lots(
    source: AngleSource,
    database: FilePath,
    master: str | None = None,
    tolerances: FilePath | Tolerances | None = None,
    *,
    model: ModelSource | AngleModel | None = None,
    lot: str | None = None,
    operator: str | None = None,
    instrument: str | None = None,
    record: bool = True,
    progress: Progress = no_progress,
) -> Verification:
    """Judge panels against a master of the database, by its own tolerances, and `record` each verdict there.

    The master defaults to the standard that the scan names. `lot`, `operator` and `instrument` stand in for
    what the scan says. The instrument's checks in the database count in every verdict.
    """
    model = None if model is None else AngleModel.open(model)
    with open_masters(database) as opened:
        standard = opened.get(master or _only_standard(source))
        if (limits := tolerances or standard.tolerances) is None:
            raise InputError(f"The master '{standard.name}' has no tolerances. Give some with `tolerances=`.")
        panels = open_angles(source, (model or standard.panel).wavelengths_nm)
        panels = _made_to(standard, panels, opened)
        states = known_instrument_state(panels, database, instrument)
        panels = _labelled(panels, lot, operator, instrument)
        verification = verify_panels(panels, standard.panel, limits, model=model, instrument_check=states)
        if record:
            opened.record(_lots(verification, standard, progress))
    return verification


def check_instrument(
    source: AngleSource,
    database: FilePath,
    *,
    instrument: str | None = None,
    operator: str | None = None,
    valid_hours: float = 24,
) -> InstrumentCheck:
    """Check a goniometer from a scan of its black glass and its tile, and record the outcome."""
    if not 0 < valid_hours < 1e6:
        raise InputError(
            f"A check cannot be valid for {valid_hours:g} hours. Give a positive `valid_hours=`."
        )
    scan = open_angles(source)
    result = _labelled(scan, None, operator, instrument)
    known, fingerprint = _known_checks(database, result), fingerprint_of(result)
    history = [each for each in known if each.date <= utc_text(max(result.dates))]
    if recorded := next((each for each in known if each.fingerprint == fingerprint), None):
        hours = (read_date(recorded.valid_until) - read_date(recorded.date)).total_seconds() / 3600
        if not math.isclose(hours, valid_hours) or recorded.operator != result.record.operator:
            raise InputError(
                f"{scan.source} is already recorded as a check, with another operator or period. "
                "A record is never changed: scan the standards again."
            )
        return recorded
    check = assess_instrument(result, history, _instrument_name(result), result.record.operator, valid_hours)
    check = check.model_copy(update={"device": scan.record.device})
    with open_masters(database, create=True) as opened:
        opened.add_check(check)
    return check


def known_instrument_state(
    source: AngleSource, database: FilePath, instrument: str | None = None
) -> Check | dict[str, Check]:
    """What a database's checks say of the instrument when it measured each panel. The file need not exist."""
    if not Path(database).is_file():
        return NO_INSTRUMENT_CHECK
    scan = open_angles(source)
    panels = _labelled(scan, None, None, instrument)
    history, name = _known_checks(database, panels), _instrument_name(panels)
    # A forgotten or misspelt name must not hide a failed check. Two names with no device are two instruments.
    if not history and (scan.record.device or not instrument):
        with open_masters(database) as opened:
            if others := opened.names_of(scan.record.device, simulated=scan.simulated):
                return undecided(
                    "instrument",
                    f"{name} has no checks, but may be the instrument that was checked as {some(others)}",
                    "Give that name as `instrument=`. If this is another instrument, check it.",
                )
    by_date = {date: instrument_state(history, name, date) for date in set(panels.dates)}
    return {panel: by_date[date] for panel, date in zip(panels.names, panels.dates, strict=True)}


def _known_checks(database: FilePath, scan: AngleResult) -> list[InstrumentCheck]:
    """Those of the scan's instrument. Simulated checks count only for simulated scans."""
    if not Path(database).is_file():
        return []
    with open_masters(database) as opened:
        return [each for each in opened.checks(_instrument_name(scan)) if each.simulated == scan.simulated]


def _instrument_name(result: AngleResult) -> str:
    return result.record.device or "the unnamed instrument"


def _only_standard(source: AngleSource) -> str:
    panels = open_angles(source)
    standards = list(
        {each.standard.casefold(): each.standard for each in panels.samples if each.standard}.values()
    )
    if len(standards) != 1:
        problem = (
            f"names {len(standards)} standards ({some(standards)})" if standards else "names no standard"
        )
        raise InputError(f"{panels.source} {problem}. Say which master to judge against with `master=`.")
    return standards[0]


def _made_to(master: Master, panels: AngleResult, database: MasterDatabase) -> AngleResult:
    """Without the panels whose standard is another master, since their lots are not this one's history."""
    others = {each.standard.casefold() for each in panels.samples} - {"", master.name.casefold()}
    if others:
        others &= {each.name.casefold() for each in database.masters()}
    rows = [row for row, each in enumerate(panels.samples) if each.standard.casefold() not in others]
    if not rows:
        raise InputError(f"Every panel of {panels.source} is made to another master. Leave out `master=`.")
    if skipped := [each.name for each in panels.samples if each.standard.casefold() in others]:
        return panels.take(rows).noting(f"Not judged, since they are made to other masters: {some(skipped)}.")
    return panels


def _labelled(
    panels: AngleResult, lot: str | None, operator: str | None, instrument: str | None
) -> AngleResult:
    if lot and (stated := {each.batch for each in panels.samples} - {"", lot}):
        raise InputError(
            f"{panels.source} already gives its lots ({some(sorted(stated))}). Leave out `lot=`."
        )
    return panels.noting(
        objects=tuple(each.model_copy(update={"batch": lot or each.batch}) for each in panels.samples),
        operator=operator or panels.record.operator,
        device=instrument or panels.record.device,
    )


def _lots(verification: Verification, master: Master, progress: Progress) -> Iterator[Lot]:
    result, judge = verification.result, verification.judge
    fingerprint = fingerprint_of(result)
    labels = [each.label for each in judge.colours.geometries]
    for row, verdict in enumerate(verification.verdicts):
        figures = [judge.check(row, index) for index in range(len(judge.figures.figures))]
        names = {each.name for each in figures}
        columns = [verification.differences[key][row].tolist() for key in _CERTIFIED]
        origins = [Origin(each).name.lower() for each in judge.colours.origin[row].tolist()]
        differences = [
            AngleDifference(geometry=label, origin=origin, **dict(zip(_CERTIFIED, values, strict=True)))
            for label, origin, *values in zip(labels, origins, *columns, strict=True)
        ]
        yield Lot(
            master=master.name,
            master_version=master.version,
            panel=verdict.name,
            lot=verdict.lot or verdict.name,
            status=verdict.status,
            reason=verdict.reason,
            operator=result.record.operator,
            date=utc_text(result.dates[row]),
            instrument=result.record.device,
            scan=result.source,
            fingerprint=fingerprint,
            conditions=verification.record.conditions,
            simulated=verification.simulated,
            checks=(*figures, *(each for each in verdict.checks if each.name not in names)),
            differences=tuple(differences),
        )
        progress(row + 1, len(verification.verdicts))
