"""The report on a set of panels, or on an angle model."""

from typing import Any

import numpy as np

from ...base import InputError
from ...processing.coatings import (
    METHOD_TITLES,
    ColourTravel,
    colour_travel,
    compare_predictions,
    draw_finishes,
)
from ...processing.coatings.verification import summarise
from ...spectra import Geometry, Illuminant
from ...spectra.geometry import locate_geometries
from ...spectra.grid import describe_grid
from ...storage import AngleResult, Mask, Origin, StoredModel
from ...storage.coatings_records import AngleModelRecord, VerificationRecord
from ..summaries import coatings as summaries
from . import coatings_figures as figures
from .page import render_page
from .uris import image_uri

_MOST_PANELS = 60
_MOST_DRAWN = 12
_CURVES_A_PLOT = 6


def angle_result_page(
    result: AngleResult, *, illuminant: Illuminant | None = None, observer_deg: int | None = None
) -> str:
    """Every figure uses one illuminant and observer: by default those of the verdicts, or else D65 and 2°."""
    verification, master = result.record.verification, None
    rows = list(range(len(result.names)))
    if verification:
        illuminant = illuminant or verification.light
        observer_deg = observer_deg or verification.observer_deg
        rows.sort(key=lambda row: verification.verdicts[row].status == "pass")
        if result.master:
            master = colour_travel(result.master, illuminant, observer_deg)
    travel = colour_travel(result, illuminant, observer_deg)
    shown = [(travel, row) for row in sorted(rows[:_MOST_PANELS])]
    drawn = [(travel, row) for row in sorted(rows[:_MOST_DRAWN])]
    masters = [(master, 0)] if master else []
    geometries = [result.geometries[column] for column in summaries.tabulated(result.geometries)]
    groups = [
        masters + drawn[start : start + _CURVES_A_PLOT] for start in range(0, len(drawn), _CURVES_A_PLOT)
    ]
    return render_page(
        "coatings.html",
        title=f"Panels of {result.record.scan.name}" if result.record.scan else "Panels",
        simulated=result.simulated,
        facts=[
            "1 panel" if len(rows) == 1 else f"{len(rows)} panels",
            f"{len(result.geometries)} angles",
            "L*a*b* only" if result.is_lab else describe_grid(result.wavelengths_nm),
            travel.conditions,
        ],
        record=result.record,
        verification=verification and _verdicts(verification),
        has_master=bool(masters),
        shown=len(shown),
        drawn=len(drawn),
        count=len(rows),
        masked=Mask(int(np.bitwise_or.reduce(travel.faults, axis=None))).describe(),
        all_measured=travel.measured.all(),
        finishes=[
            (travel.names[row], image_uri(draw_finishes([*masters, (travel, row)]))) for _, row in drawn
        ],
        strips=figures.travel_strips(masters + shown, bool(masters)),
        plots=[plot for group in groups for plot in figures.travel_plots(group, bool(masters))],
        angles=[each.label for each in geometries],
        panels=[_colour_row(*each, geometries) for each in masters + shown],
    )


def angle_model_page(
    model: StoredModel, *, illuminant: Illuminant | None = None, observer_deg: int | None = None
) -> str:
    if illuminant not in (None, "D65") or observer_deg not in (None, 2):
        raise InputError(
            "An angle model's errors were worked out for D65 and the 2° observer, and its report shows those. "
            "Leave out `illuminant=` and `observer_deg=`."
        )
    record = model.record(AngleModelRecord)
    test = compare_predictions(model)
    worst_first = np.argsort(-test.delta_e.mean(axis=1)).tolist()
    examples = {"Median": worst_first[len(worst_first) // 2], "Worst": worst_first[0]}
    return render_page(
        "angle_model.html",
        title=f"Angle study of {', '.join(record.trained_on)}",
        simulated=record.simulated,
        facts=[
            f"{len(record.samples)} panels",
            f"{len(record.geometries)} angles",
            describe_grid(model.arrays["wavelengths_nm"]),
            "D65, 2° observer",
        ],
        model=record,
        method=METHOD_TITLES[record.method],
        study=summaries.study_table(record),
        standards={
            name: (each.n_angles, summaries.mean_and_worst(each)) for name, each in record.standards.items()
        },
        by_count=figures.errors_by_count(record),
        candidates=figures.candidate_curve(record, model.arrays["error_curve"]),
        plots=[
            plot for caption, row in examples.items() for plot in figures.tested_plots(test, row, caption)
        ],
        strips=figures.tested_strips(test, worst_first[:_MOST_DRAWN]),
    )


def _verdicts(record: VerificationRecord) -> dict[str, Any]:
    columns = summaries.tabulated(record.geometries)
    return {
        "record": record,
        "summary": summarise(record),
        "has_lots": any(each.lot for each in record.verdicts),
        "angles": [record.geometries[column].label for column in columns],
        "used": [[used[column] for column in columns] for used in record.limit_used],
        "checks": [summaries.check_table(each.checks) for each in record.verdicts[:_MOST_PANELS]],
    }


def _colour_row(travel: ColourTravel, row: int, geometries: list[Geometry]) -> dict[str, Any]:
    cells = [
        {
            "lab": ", ".join(f"{each:z.1f}" for each in travel.lab[row, column]),
            "swatch": f"#{travel.srgb[row, column].tobytes().hex()}",
            "fault": Mask(int(travel.faults[row, column]) if column >= 0 else Mask.MISSING).describe(),
            "measured": travel.measured[row, column],
        }
        for column in locate_geometries(geometries, travel.geometries)
    ]
    flop = summaries.describe_flop(travel.flop_index[row], Origin.MEASURED)
    return {"name": travel.names[row], "flop": flop, "flop_origin": travel.flop_origin[row], "cells": cells}
