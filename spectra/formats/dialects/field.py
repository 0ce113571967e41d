"""Field spectroradiometers' text files: Spectral Evolution (.sed), and Spectra Vista or GER (.sig)."""

import re

import numpy as np

from ..parsed import ParsedSpectra, require_points
from ..quantities import Kind, quantity_of, usable
from ..sheet import Sheet
from .blocks import block_after, header_value, one_spectrum


def parse_sed(text: str, source: str, kind: Kind) -> ParsedSpectra:
    table = block_after(text, r"Data:(?=\W*$)", source)
    header, body = table.cells(0), table.take(range(1, len(table)))
    require_points(source, body.lines[-1], len(body), header_value(text, "Channels"))
    axis = next((place for place, heading in enumerate(header) if heading.casefold() == "wvl"), 0)
    places = [
        place for place in range(axis + 1, len(header)) if header[place] and "(Ref" not in header[place]
    ]
    chosen = usable([quantity_of(header[place]) or "counts" for place in places], kind)
    if not chosen:
        raise table.error(0, "no column holds the target's spectrum. Export the file again.")
    place = places[chosen[0]]
    parsed = _without_overlaps(body, axis, place, header[place])
    if parsed.quantity == "light" and kind != "emission":
        parsed.quantity = "counts"  # The radiance of a lit target is no more its reflectance than counts are.
    return parsed


def parse_svc(text: str, source: str, kind: Kind) -> ParsedSpectra:
    """The columns are wavelength, reference, target and percent. Old files lack the last, and differ in order."""
    body = block_after(text, r"data\s*=", source)
    if len(body.rows[0].split()) < 4:
        raise body.error(0, "there is no column of reflectance. Export it again with one.")
    if kind == "emission" and re.search(r"(?i)radiance", header_value(text, "units").split(",")[-1]):
        return _without_overlaps(body, 0, 2, "radiance")
    return _without_overlaps(body, 0, 3, "reflectance %")


def _without_overlaps(body: Sheet, axis: int, column: int, unit: str) -> ParsedSpectra:
    """Each detector starts a little before the last one ends. The earlier one's values are kept."""
    x, y = body.numbers([axis, column]).T
    is_new = x > np.maximum.accumulate(np.concatenate([[0], x[:-1]]))
    if is_new.mean() < 0.5:
        raise body.error(
            int(is_new.argmin()), "the wavelengths do not rise from here. Export the file again."
        )
    parsed = one_spectrum(
        body.source, np.array(body.lines)[is_new].tolist(), x[is_new], y[is_new], y_unit=unit
    )
    if not is_new.all():
        parsed.notes.append(
            f"{body.source}: {np.sum(~is_new)} values where the detectors overlap were left out."
        )
    return parsed
