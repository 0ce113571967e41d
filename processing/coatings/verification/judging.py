"""From a scan, a master and tolerances to the verdicts of a batch."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....base import FilePath, InputError, some
from ....base.settings import load_settings
from ....base.text import printable
from ....base.threads import Progress, no_progress
from ....estimation.angles import describe_angles
from ....spectra import Geometry, Illuminant, Spectra, load_illuminant
from ....spectra.colorimetry import lamp_name
from ....spectra.geometry import absent_geometries, locate_geometries
from ....storage import AngleResult, Check, Origin, Sample
from ....storage.coatings_records import Lamp, VerificationRecord
from ...checks import not_measured, undecided
from ..dates import utc_text
from ..filling import with_interpolated
from ..models.model import AngleModel, ModelSource
from ..sources import AngleSource
from ..tolerances import AngleLimits, Tolerances
from ..travel import colour_travel, flop_geometries
from .batch import Verification
from .colours import JudgedColours
from .figures import Figures
from .pairing import Pair, pair_up
from .verdicts import Judge

NO_INSTRUMENT_CHECK = not_measured("instrument", "no check of the instrument is known")


def verify_panels(
    source: AngleSource,
    master: AngleSource,
    tolerances: FilePath | Tolerances,
    *,
    master_name: str | None = None,
    model: ModelSource | AngleModel | None = None,
    instrument_check: Check | Mapping[str, Check] = NO_INSTRUMENT_CHECK,
    progress: Progress = no_progress,
) -> Verification:
    """Judge each panel of `source`, and each of its spots, against a master. Faulty data never passes.

    `master` is a scan or result (with `master_name` if it holds several panels), or the name of one of the
    panels themselves. With a `model`, the angles that either lacks are predicted first. `instrument_check`
    is the state of the instrument: for the whole scan, or by panel.
    """
    tolerances_source = "" if isinstance(tolerances, Tolerances) else printable(Path(tolerances).name)
    if not isinstance(tolerances, Tolerances):
        tolerances = load_settings(tolerances, Tolerances)
    light = tolerances.illuminant if tolerances.lamp is None else _lamp(tolerances.lamp)
    pair = pair_up(
        source, master, master_name, None if model is None else AngleModel.open(model), tolerances.labelled()
    )
    limits = _limits(tolerances, pair.master)
    pair = _with_judged_angles(pair, tuple(limits))
    notes = list(pair.master.record.notes)
    if not tolerances.angles and (
        unjudged := absent_geometries(pair.panels.geometries, pair.master.geometries)
    ):
        notes.append(f"Not judged, since the master lacks them: {some([each.label for each in unjudged])}.")

    lights = [light, *tolerances.other_illuminants]
    observer_deg = tolerances.observer_deg
    colours = JudgedColours.of(pair, tuple(limits), lights, observer_deg, _usual_limit(limits))
    judge = Judge(colours, Figures.judge(colours, tolerances, list(limits.values())), tolerances)
    travel, master_travel = (colour_travel(each, light, observer_deg) for each in pair[:2])
    verdicts = []
    for row, sample in enumerate(pair.panels.samples):
        instrument = (
            instrument_check if isinstance(instrument_check, Check) else instrument_check[sample.name]
        )
        verdict = judge.verdict(row, sample, [*_conditions(pair, sample), instrument])
        flop = {"flop_index": _or_none(travel.flop_index[row]), "flop_origin": int(travel.flop_origin[row])}
        verdicts.append(verdict.model_copy(update=flop))
        progress(row + 1, len(pair.panels.names))
    used = np.where(
        colours.faults | colours.master_faults, np.nan, judge.figures.at_each_angle(judge.figures.shares)
    )
    record = VerificationRecord(
        master=pair.master.names[0],
        master_source=pair.master.source,
        date=utc_text(),
        conditions=f"{', '.join(map(lamp_name, lights))}, {observer_deg}° observer, {tolerances.formula_symbol}",
        illuminant=lamp_name(light),
        observer_deg=observer_deg,
        lamp=_lamp_record(light),
        tolerances=tolerances.model_dump(mode="json", exclude_none=True),
        tolerances_source=tolerances_source,
        limits=tolerances.describe(),
        geometries=colours.geometries,
        view_deg=tuple(each.view_deg for each in colours.geometries),
        verdicts=tuple(verdicts),
        limit_used=tuple(tuple(map(_or_none, row)) for row in used.round(3).tolist()),
    )
    simulated = pair.panels.simulated or pair.master.simulated
    result = pair.panels.noting(*notes, simulated=simulated, verification=record)
    return Verification(
        replace(result, master=pair.master), record, judge, master_travel, pair.master_on_file
    )


def _limits(tolerances: Tolerances, master: AngleResult) -> dict[Geometry, AngleLimits | None]:
    limits: dict[Geometry, AngleLimits | None] = dict(tolerances.by_angle(master.geometries))
    if tolerances.delta_flop:
        limits |= dict.fromkeys(absent_geometries(flop_geometries(master.geometries), list(limits)))
    return dict(sorted(limits.items(), key=lambda item: item[0].sort_key))


def _with_judged_angles(pair: Pair, judged: tuple[Geometry, ...]) -> Pair:
    panels, master = (with_interpolated(each, judged) for each in pair[:2])
    can_predict = not (panels.is_lab or master.is_lab)
    if lacking := absent_geometries(judged, master.geometries):
        predict = "give a `model=` to predict it, " if can_predict else ""
        raise InputError(
            f"The tolerances need {describe_angles(lacking)}, where the master was not measured. "
            f"Measure it there, {predict}or change the tolerances."
        )
    columns = locate_geometries(judged, panels.geometries)
    if columns.min() < 0:
        predict = ", or give a `model=` to predict the others" if can_predict else ""
        panels = panels.noting(
            "The panels were not measured at every angle that is judged. List the measured ones under `angles` "
            f"in the tolerances{predict}."
        )
    elif pair.model is None and (panels.origin[:, columns] == Origin.PREDICTED).any():
        panels = panels.noting(
            "These predictions carry the model's whole error, which widens the guard bands. "
            "Give the `model=` as well, and most of that error cancels."
        )
    return pair._replace(panels=panels, master=master)


def _usual_limit(limits: dict[Geometry, AngleLimits | None]) -> float:
    widest = [np.abs(list(each.given().values())).max() for each in limits.values() if each and each.given()]
    return float(np.median(widest or [1.0]))


def _conditions(pair: Pair, sample: Sample) -> Iterator[Check]:
    """What the verdict rests on besides the colours."""
    master = pair.master.names[0]
    for whose, name, result in (("the panel", sample.name, pair.panels), ("the master", master, pair.master)):
        if name in result.record.drift_unknown:
            finding = f"no white followed {whose}, so the lamp may have drifted"
            yield undecided("lamp drift", finding, "Measure it again.")
    if sample.standard and sample.standard.casefold() != master.casefold():
        finding = f"the scan gives its standard as '{sample.standard}', not '{master}'"
        yield Check(
            name="standard", status="warn", finding=finding, remedy="Check that this is the right master."
        )


def _lamp(path: Path) -> Spectra:
    lamp = load_illuminant(path)
    return Spectra((printable(path.name),), lamp.wavelengths_nm, lamp.values, lamp.source)


def _lamp_record(light: Illuminant) -> Lamp | None:
    if isinstance(light, str):
        return None
    return Lamp(
        name=light.names[0], wavelengths_nm=light.wavelengths_nm.tolist(), values=light.values[0].tolist()
    )


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
