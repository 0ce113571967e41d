"""The report on a set of panels, or on an angle model."""

from typing import Any

import numpy as np

from ...estimation.angles import locate_angles
from ...processing import colour_travel, compare_predictions
from ...processing.coatings import METHOD_TITLES, STANDARD_ASPECULAR_DEG, ColourTravel
from ...spectra import Floats, angle_label, describe_grid, specular_deg
from ...storage import AngleResult, Mask, StoredModel
from . import coatings_figures as figures
from .page import render_page

_MOST_PANELS = 60
_MOST_COMPARED = 12
_MOST_COLUMNS = 8


def angle_result_page(result: AngleResult) -> str:
    verification = result.details.get("verification")
    conditions: dict[str, Any] = {"illuminant": "D65", "observer_deg": 2}
    conditions |= verification["tolerances"] if verification else {}
    travel = colour_travel(result, conditions["illuminant"], conditions["observer_deg"])
    rows = list(range(len(result.names)))
    if verification:
        rows.sort(key=lambda row: verification["verdicts"][row]["status"] == "pass")
    rows = sorted(rows[:_MOST_PANELS])
    columns = _tabulated(result.view_deg, result.incidence_deg)
    return render_page(
        "coatings.html",
        title=f"Panels of {result.details['scan']['name']}" if "scan" in result.details else "Panels",
        simulated=result.simulated,
        facts=[
            f"{len(result.names)} panels",
            f"{len(result.view_deg)} angles",
            describe_grid(result.wavelengths_nm),
        ],
        illuminant=conditions["illuminant"],
        observer_deg=conditions["observer_deg"],
        notes=result.details.get("notes", ()),
        model=result.details.get("model"),
        verification=verification and _verdict_table(verification, result.incidence_deg),
        shown=len(rows) < len(result.names) and len(rows),
        masked=Mask(int(np.bitwise_or.reduce(travel.faults, axis=None))).describe(),
        strips=figures.travel_strips(travel, rows),
        curves=figures.reflectance_curves(travel, rows),
        angles=[angle_label(result.view_deg[column], result.incidence_deg) for column in columns],
        panels=[_colour_row(travel, row, columns) for row in rows],
    )


def angle_model_page(model: StoredModel) -> str:
    details, comparison = model.details, compare_predictions(model)
    worst_first = np.argsort(-comparison.delta_e.mean(axis=1)).tolist()
    examples = {
        "Best": worst_first[-1],
        "Median": worst_first[len(worst_first) // 2],
        "Worst": worst_first[0],
    }
    return render_page(
        "angle_model.html",
        title=f"Angle study of {', '.join(details['trained_on'])}",
        simulated=details["simulated"],
        facts=[
            f"{len(details['samples'])} panels",
            f"{len(details['view_deg'])} angles",
            describe_grid(model.arrays["wavelengths_nm"]),
        ],
        model=details,
        titles=METHOD_TITLES,
        label=lambda view_deg: angle_label(view_deg, details["incidence_deg"]),
        by_count=figures.errors_by_count(details),
        candidates=figures.candidate_curve(details, model.arrays["error_curve"]),
        curves=figures.compared_curves(comparison, examples),
        strips=figures.compared_strips(comparison, worst_first[:_MOST_COMPARED], details["incidence_deg"]),
    )


def _tabulated(view_deg: Floats, incidence_deg: float) -> list[int]:
    """The columns worth a table, from the highlight outwards: all of a few, else the trade's usual ones."""
    if len(view_deg) <= _MOST_COLUMNS:
        return list(range(len(view_deg)))[::-1]
    usual = locate_angles(
        specular_deg(incidence_deg) - np.array(STANDARD_ASPECULAR_DEG["commercial"]), view_deg
    )
    evenly = np.linspace(len(view_deg) - 1, 0, len(usual)).round().astype(int)
    return list(usual if usual.min() >= 0 else evenly)


def _verdict_table(verification: dict[str, Any], incidence_deg: float) -> dict[str, Any]:
    view_deg = np.array(verification["view_deg"])
    columns = _tabulated(view_deg, incidence_deg)
    return verification | {
        "angles": [angle_label(view_deg[column], incidence_deg) for column in columns],
        "verdicts": [
            verdict | {"used": [used[column] for column in columns]}
            for verdict, used in zip(verification["verdicts"], verification["limit_used"], strict=True)
        ],
    }


def _colour_row(travel: ColourTravel, row: int, columns: list[int]) -> dict[str, Any]:
    flop = travel.flop_index[row]
    return {
        "name": travel.names[row],
        "flop": None if np.isnan(flop) else flop,
        "flop_measured": travel.flop_measured[row],
        "cells": [
            {
                "lab": travel.lab[row, column],
                "swatch": f"#{travel.srgb[row, column].tobytes().hex()}",
                "fault": Mask(int(travel.faults[row, column])).describe(),
                "measured": travel.measured[row, column],
            }
            for column in columns
        ],
    }
