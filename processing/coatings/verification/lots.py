"""Verdicts and instrument checks that use the database of masters, and are recorded there."""

from collections.abc import Iterator

from ....base import FilePath, InputError, some
from ....storage import AngleResult, Check
from ....storage.coatings_records import InstrumentCheck
from ...masters import Difference, Lot, Master, MasterDatabase, open_masters
from ..models.model import AngleModel, ModelSource
from ..sources import AngleSource, open_angles
from ..tolerances import Tolerances
from .batch import Verification
from .instrument import assess_instrument
from .instrument_history import fingerprint_of, instrument_state, measured_at
from .judging import verify_panels

_CERTIFIED = ("delta_l", "delta_a", "delta_b", "delta_e")


def verify_lots(
    source: AngleSource,
    database: FilePath,
    master: str | None = None,
    tolerances: FilePath | Tolerances | None = None,
    *,
    model: ModelSource | None = None,
    lot: str | None = None,
    operator: str | None = None,
    instrument: str | None = None,
    record: bool = True,
) -> Verification:
    """Judge panels against a master of the database, by its own tolerances, and `record` each verdict there.

    The master defaults to the standard that the scan names. `lot`, `operator` and `instrument` stand in for
    what the scan says. The instrument's checks in the database count in every verdict.
    """
    with open_masters(database) as opened:
        panels = open_angles(source)
        standard = opened.get(master or _only_standard(panels))
        if (limits := tolerances or standard.tolerances) is None:
            raise InputError(f"The master '{standard.name}' has no tolerances. Give some with `tolerances=`.")
        if not isinstance(source, AngleResult):
            wanted = standard.panel if model is None else AngleModel.open(model)
            panels = open_angles(source, wanted.wavelengths_nm)
        panels = _labelled(_made_to(standard, panels, opened), lot, operator, instrument)
        state = _state(opened, panels)
        verification = verify_panels(panels, standard.panel, limits, model=model, instrument_check=state)
        if record:
            opened.record(_lots(verification, standard))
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
    result = _labelled(open_angles(source), None, operator, instrument)
    name, when = _instrument_name(result), measured_at(result).isoformat()
    with open_masters(database, create=True) as opened:
        history = [
            each
            for each in opened.checks(name)
            if each.simulated == result.simulated
            and each.fingerprint != fingerprint_of(result)
            and each.date <= when
        ]
        check = assess_instrument(result, history, name, result.record.operator, valid_hours)
        opened.add_check(check)
    return check


def known_instrument_state(source: AngleSource, database: FilePath, instrument: str | None = None) -> Check:
    """What the database's checks say about the instrument that made a scan, as `verify_panels` takes it."""
    with open_masters(database) as opened:
        return _state(opened, _labelled(open_angles(source), None, None, instrument))


def _state(database: MasterDatabase, panels: AngleResult) -> Check:
    name = _instrument_name(panels)
    history = [each for each in database.checks(name) if each.simulated == panels.simulated]
    return instrument_state(history, name, measured_at(panels))


def _instrument_name(result: AngleResult) -> str:
    return result.record.device or "the unnamed instrument"


def _only_standard(panels: AngleResult) -> str:
    standards = list(dict.fromkeys(each.standard for each in panels.samples if each.standard))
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
    if skipped := [name for row, name in enumerate(panels.names) if row not in rows]:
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


def _lots(verification: Verification, master: Master) -> Iterator[Lot]:
    result, judge = verification.result, verification.judge
    for row, verdict in enumerate(verification.verdicts):
        figures = [judge.check(row, index) for index in range(len(judge.figures.figures))]
        names = {each.name for each in figures}
        differences = [
            Difference(
                geometry=each["angle"], origin=each["values"], **{key: each[key] for key in _CERTIFIED}
            )
            for each in verification.rows(verdict.name)
        ]
        yield Lot(
            master=master.name,
            master_version=master.version,
            panel=verdict.name,
            lot=verdict.lot or verdict.name,
            status=verdict.status,
            reason=verdict.reason,
            operator=result.record.operator,
            date=measured_at(result, row).isoformat(timespec="seconds"),
            instrument=result.record.device,
            scan=result.source,
            fingerprint=fingerprint_of(result),
            conditions=verification.record.conditions,
            simulated=verification.simulated,
            checks=(*figures, *(each for each in verdict.checks if each.name not in names)),
            differences=tuple(differences),
        )
