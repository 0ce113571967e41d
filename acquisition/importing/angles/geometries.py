"""The geometry of each row in a table, by whichever convention the table uses."""

import re
from typing import Literal, TypeAlias, get_args

import numpy as np

from ....base import InputError, suggest
from ....base.text import quoted
from ....spectra import Floats, Geometry
from ....spectra.formats import HEADING, keyword, parse_number
from ....spectra.geometry import parse_geometry, specular_deg
from .table import Labels

Convention: TypeAlias = Literal["stage", "aspecular", "normal"]
"""From the surface on the lamp's side; from the specular direction; or from the normal, positive away from the lamp."""

_USUAL_INCIDENCE_DEG = 45.0
_INCIDENCE = r".*(incid|illum(?!inant)|theta_i).*"
_AZIMUTH = r".*azimut.*|az(_deg)?|phi(_deg)?"
_HEADINGS: dict[str, Convention | None] = {
    r".*aspec.*|as": "aspecular",
    r"view_deg|stage.*": "stage",
    r".*(angle|winkel|geometr|view|theta).*|deg(rees)?": None,
}
_NUMBER = r"([-+−]?\d+(?:[.,]\d+)?)°?"
# A leading r marks a reversed light path, which measures the same.
_TRADE_LABEL = re.compile(rf"r?{_NUMBER} ?as ?{_NUMBER}(?: ?az ?{_NUMBER})?", re.IGNORECASE)


def read_geometries(
    labels: Labels, convention: str | None, incidence_deg: float | None, notes: list[str]
) -> list[Geometry]:
    if convention not in (None, *get_args(Convention)):
        raise InputError(
            f"'{convention}' is not an angle convention. {suggest(str(convention), get_args(Convention))}"
        )
    lamp_texts, azimuth_texts = labels.take(_INCIDENCE), labels.take(_AZIMUTH)
    heading = _angle_heading(labels)
    texts = labels.columns[heading]
    labels.refuse_rows(
        np.array([not text for text in texts]), "the angle is missing. Add it, or delete the row."
    )
    lamps, azimuths = (_numbers(labels, each or [""] * len(texts)) for each in (lamp_texts, azimuth_texts))
    declared = next(
        (each for pattern, each in _HEADINGS.items() if re.fullmatch(pattern, keyword(heading))), None
    )
    if _has_trade_labels(texts):
        declared = "aspecular"
        named_lamps, angles, named_azimuths = _trade_numbers(labels, texts)
        lamps = _agreed(labels, named_lamps, lamps, "angle of incidence")
        azimuths = _agreed(labels, named_azimuths, azimuths, "azimuth")
    else:
        angles = _numbers(labels, texts)
    if declared and convention not in (None, declared):
        raise InputError(f"{labels.source} says that its angles are {declared} angles. Leave out `angles=`.")
    lamps = _incidences(labels, lamps, incidence_deg, notes)
    as_view_deg = {"stage": angles, "aspecular": specular_deg(0) + lamps - angles, "normal": 90 + angles}
    chosen = declared or convention or _only_possible(labels, as_view_deg, notes)
    azimuths = np.nan_to_num(azimuths)
    if chosen != "aspecular":
        labels.refuse_rows(
            azimuths != 0,
            "an azimuth turns an aspecular angle about the specular direction, but these angles are not "
            "aspecular. Label each geometry as 45as25az90 is.",
        )
    return _checked(labels, np.column_stack([as_view_deg[chosen], lamps, azimuths]))


def _angle_heading(labels: Labels) -> str:
    """The column that gives the angles best. Any others only repeat it in other terms."""
    ranked = [heading for heading in labels.unused() if _has_trade_labels(labels.columns[heading])]
    for pattern in _HEADINGS:
        ranked += [heading for heading in labels.unused() if re.fullmatch(pattern, keyword(heading))]
    if HEADING in labels.columns and _degrees(labels.columns[HEADING][0]) is not None:
        ranked.append(HEADING)
    if not ranked:
        raise InputError(
            f"{labels.source} has readings but no angles. Add a column view_deg or aspecular_deg, or labels such "
            "as 45as15. A list of frames needs a `file` column."
        )
    labels.used.update(ranked)
    return ranked[0]


def _has_trade_labels(texts: list[str]) -> bool:
    return any(map(_TRADE_LABEL.fullmatch, texts[:2]))


def _degrees(text: str) -> float | None:
    return parse_number(re.sub(r"(?i)°|deg(rees)?", "", text))


def _numbers(labels: Labels, texts: list[str]) -> Floats:
    """NaN for an empty cell."""
    parsed = {text: _degrees(text) for text in set(texts)}
    for row, text in enumerate(texts):
        if text and parsed[text] is None:
            raise labels.error(row, f"{quoted(text)} is not an angle like the others. Correct it.")
    return np.array([parsed[text] for text in texts], float)


def _trade_numbers(labels: Labels, texts: list[str]) -> Floats:
    """The incidence, aspecular angle and azimuth (or NaN) of each label."""
    parsed = {}
    for text in dict.fromkeys(texts):
        if not (label := _TRADE_LABEL.fullmatch(text)):
            raise labels.error(
                texts.index(text), f"{quoted(text)} is not an angle like the others. Correct it."
            )
        parsed[text] = [_degrees(part or "") for part in label.groups()]
    return np.array([parsed[text] for text in texts], float).T


def _agreed(labels: Labels, in_labels: Floats, in_column: Floats, what: str) -> Floats:
    differ = np.abs(in_labels - in_column) > 0
    labels.refuse_rows(differ, f"the label and the column give another {what}. Correct one of them.")
    return np.where(np.isnan(in_labels), in_column, in_labels)


def _incidences(labels: Labels, lamps: Floats, asked_deg: float | None, notes: list[str]) -> Floats:
    named = set(lamps[~np.isnan(lamps)].tolist())
    if asked_deg is not None and named - {asked_deg}:
        both = " and ".join(f"{angle:g}°" for angle in sorted(named | {asked_deg}))
        raise InputError(
            f"{labels.source} gives its own incidence, so {both} are named. Leave out `incidence_deg=`."
        )
    if len(named) > 1:
        labels.refuse_rows(
            np.isnan(lamps), "the angle of incidence is missing, and other rows differ in it. Add it."
        )
        return lamps
    if asked_deg is None and not named:
        notes.append(
            f"{labels.source} gives no angle of incidence, so 45° was taken. `incidence_deg=` sets it."
        )
        asked_deg = _USUAL_INCIDENCE_DEG
    return np.full(len(lamps), named.pop() if named else asked_deg)


def _only_possible(labels: Labels, as_view_deg: dict[str, Floats], notes: list[str]) -> str:
    possible = [name for name, view_deg in as_view_deg.items() if np.all((view_deg > 0) & (view_deg < 180))]
    if len(possible) != 1:
        raise InputError(
            f'{labels.source} does not say where its angles are counted from. Give `angles="stage"` (from the '
            "surface on the lamp's side), aspecular (from the specular direction) or normal (positive away from "
            "the lamp); or head the column view_deg or aspecular_deg."
        )
    notes.append(
        f"{labels.source}: the angles were read as {possible[0]} angles, as no others fit their range."
    )
    return possible[0]


def _checked(labels: Labels, angles: Floats) -> list[Geometry]:
    # A half turn leads back into the plane of incidence.
    angles[:, 2] = np.where(angles[:, 2] % 180 == 0, 0, 180 - (180 - angles[:, 2]) % 360)
    rows = list(map(tuple, angles.round(3).tolist()))
    geometries = {fields: Geometry(*fields) for fields in dict.fromkeys(rows)}
    for fields, geometry in geometries.items():
        try:
            parse_geometry(geometry.label)
        except InputError as error:
            raise labels.error(rows.index(fields), str(error)) from None
    return [geometries[fields] for fields in rows]
