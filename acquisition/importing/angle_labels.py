"""The viewing angle of each spectrum in a table, by whichever convention the table uses."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from ...base import InputError, suggest
from ...base.text import error_at, quoted
from ...spectra import Floats, parse_angle, specular_deg
from ...spectra.formats import HEADING, FoundSpectra, keyword, parse_number

Convention: TypeAlias = Literal["stage", "aspecular", "normal"]
"""From the surface on the lamp's side; from the specular direction; or from the normal, positive away from the lamp."""

_INCIDENCE = r".*(incid|illum|theta_i).*"
_HEADINGS: dict[str, Convention | None] = {
    r".*aspec.*|as": "aspecular",
    r"view_deg|stage.*": "stage",
    r".*(angle|winkel|geometr|view|theta).*|deg(rees)?": None,
}
_TRADE_LABEL = re.compile(r"r?(\d+(?:[.,]\d+)?)°? ?as ?[-+−]?\d+(?:[.,]\d+)?°?", re.IGNORECASE)


def label_matching(found: FoundSpectra, pattern: str) -> str | None:
    return next((label for label in found.labels if re.fullmatch(pattern, keyword(label))), None)


def read_angles(
    found: FoundSpectra, convention: str | None, incidence_deg: float | None
) -> tuple[Floats, float, list[str]]:
    """Each spectrum's `view_deg`, the angle of incidence, and the labels that describe the geometry."""
    if convention not in (None, *get_args(Convention)):
        raise InputError(
            f"'{convention}' is not an angle convention. {suggest(str(convention), get_args(Convention))}"
        )
    lamp = label_matching(found, _INCIDENCE)
    ranked = [label for label, texts in found.labels.items() if _TRADE_LABEL.fullmatch(texts[0])] + [
        label
        for pattern in _HEADINGS
        for label in found.labels
        if label != lamp and re.fullmatch(pattern, keyword(label))
    ]
    if HEADING in found.labels and _degrees(found.labels[HEADING][0]) is not None:
        ranked.append(HEADING)
    if not ranked:
        raise InputError(
            f"{found.source} has spectra but no angles. Add a column view_deg or aspecular_deg, or labels such "
            "as 45as15. A list of frames needs a `file` column."
        )
    texts = found.labels[ranked[0]]
    trade = [_TRADE_LABEL.fullmatch(text) for text in texts]
    stated = {_degrees(text) for text in found.labels[lamp]} if lamp else set()
    incidence_deg = _incidence(
        found, stated | {_degrees(label[1]) for label in trade if label}, incidence_deg
    )
    if all(trade):
        view_deg = _each(found, [text.lstrip("rR") for text in texts], incidence_deg)
    else:
        numbers = [_degrees(text) for text in texts]
        if None in numbers:
            row = numbers.index(None)
            raise _error(found, row, f"{quoted(texts[row])} is not an angle like the others. Correct it.")
        degrees = np.array(numbers, float)
        readings = {
            "stage": degrees,
            "aspecular": specular_deg(incidence_deg) - degrees,
            "normal": 90 + degrees,
        }
        declared = next((c for p, c in _HEADINGS.items() if re.fullmatch(p, keyword(ranked[0]))), None)
        chosen = declared or convention or _only_possible(found, readings)
        view_deg = _each(found, readings[chosen].tolist(), incidence_deg)
    return view_deg.round(3), incidence_deg, [*ranked, *filter(None, [lamp])]


def _degrees(text: str) -> float | None:
    return parse_number(re.sub(r"(?i)°|deg(rees)?", "", text))


def _incidence(found: FoundSpectra, stated: set[float | None], asked_deg: float | None) -> float:
    candidates = {angle for angle in (*stated, asked_deg) if angle is not None}
    if len(candidates) > 1:
        raise InputError(
            f"{found.source}: light at {' and '.join(f'{angle:g}°' for angle in sorted(candidates))} is named, but a "
            "scan has one angle of incidence. Keep the rows of one, and check --incidence."
        )
    if not candidates:
        found.notes.append(
            f"{found.source} gives no angle of incidence, so 45° was taken. --incidence sets it."
        )
    return candidates.pop() if candidates else 45.0


def _only_possible(found: FoundSpectra, readings: dict[str, Floats]) -> str:
    possible = [name for name, view_deg in readings.items() if np.all((view_deg > 0) & (view_deg < 180))]
    if len(possible) != 1:
        raise InputError(
            f"{found.source} does not say where its angles are counted from. Give --angles stage (from the "
            "surface on the lamp's side), aspecular (from the specular direction) or normal (positive away from "
            "the lamp); or head the column view_deg or aspecular_deg."
        )
    found.notes.append(
        f"{found.source}: the angles were read as {possible[0]} angles, as no others fit their range."
    )
    return possible[0]


def _each(found: FoundSpectra, angles: Sequence[str | float], incidence_deg: float) -> Floats:
    parsed = {}
    for angle in dict.fromkeys(angles):
        try:
            parsed[angle] = parse_angle(angle if isinstance(angle, str) else f"{angle:f}", incidence_deg)
        except InputError as error:
            raise _error(found, angles.index(angle), str(error)) from None
    return np.array([parsed[angle] for angle in angles])


def _error(found: FoundSpectra, row: int, problem: str) -> InputError:
    return (
        error_at(found.source, found.lines[row], problem)
        if found.lines
        else InputError(f"{found.source}: {problem}")
    )
