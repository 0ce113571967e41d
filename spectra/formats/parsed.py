"""What each format's parser hands back, before the scale is settled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...base import InputError
from ...base.text import error_at
from ..grid import MAX_WAVELENGTHS, Floats
from .quantities import Quantity, declared_full_scale, quantity_of
from .records import keyword
from .sheet import parse_number

HEADING = ""
"""The label that holds each spectrum's column heading, where spectra run down the page."""

SHORTEST_NM, LONGEST_NM = 100, 250_000
DELETED_FROM = 1e30
"""No value is this large. The USGS libraries mark a deleted one with -1.23e34."""

_NAME_WORDS = (
    r".*name|nom|nombre|bezeichnung",
    r"patch|sample|panel|label|colou?r|paint|pigment|filter|probe|sample_loc",
    r".*id",
)


@dataclass
class ParsedSpectra:
    """`values` is (spectra, wavelengths) as written. `labels` holds the text beside them, by its heading.

    `lines` gives each spectrum's line, where it has one. `full_scale` is the value that the file declares
    to mean 1, and `quantity` what it declares them to be. `may_be_absorbance` marks a format that writes
    absorbance and percent alike, with no word of which.
    """

    source: str
    wavelengths_nm: Floats
    values: Floats
    labels: dict[str, list[str]]
    lines: Sequence[int] = ()
    preamble: str = ""
    full_scale: float | None = None
    quantity: Quantity | None = None
    may_be_absorbance: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.wavelengths_nm) > MAX_WAVELENGTHS:
            raise InputError(
                f"{self.source} has {len(self.wavelengths_nm):,} wavelengths; the limit is "
                f"{MAX_WAVELENGTHS:,}. Export it at a coarser step."
            )
        if np.any(np.diff(self.wavelengths_nm) < 0):
            order = np.argsort(self.wavelengths_nm)
            self.wavelengths_nm, self.values = self.wavelengths_nm[order], self.values[:, order]
        for label in [label for label in self.labels if keyword(label) in ("scale", "unit", "units")]:
            if len(units := set(self.labels.pop(label))) > 1:
                raise InputError(
                    f"{self.source} mixes {' and '.join(sorted(units)[:3])} as its {label}. Use one."
                )
            unit = units.pop()
            self.full_scale = declared_full_scale(f"scale {unit}") or self.full_scale
            self.quantity = quantity_of(unit) or self.quantity

    def keep(self, rows: Sequence[int]) -> None:
        self.values = self.values[list(rows)]
        self.labels = {label: [texts[row] for row in rows] for label, texts in self.labels.items()}
        self.lines = [self.lines[row] for row in rows] if self.lines else ()

    def name_label(self, ignoring: Sequence[str] = (), *, unique: bool = True) -> str | None:
        """The label that best names the spectra. If names should be `unique`, a constant one comes last."""

        def rank(label: str) -> tuple[bool, int, bool]:
            texts = self.labels[label]
            useless = not any(texts) or (unique and len(texts) > 1 and len(set(texts)) == 1)
            called = (i for i, word in enumerate(_NAME_WORDS) if re.fullmatch(word, keyword(label)))
            numeric = parse_number(texts[0]) is not None
            return useless, min(next(called, 3), 3 if numeric else 2), numeric

        return min((label for label in self.labels if label not in ignoring), key=rank, default=None)


def check_wavelengths(wavelengths_nm: Floats, source: str, lines: Sequence[int]) -> None:
    is_outside = (wavelengths_nm < SHORTEST_NM) | (wavelengths_nm > LONGEST_NM)
    if is_outside.any():
        place = int(is_outside.argmax())
        raise error_at(
            source, lines[place], f"{wavelengths_nm[place]:g} is not a wavelength in nm. Correct it."
        )
    refuse_repeats(wavelengths_nm, source, lines)


def refuse_repeats(wavelengths_nm: Floats, source: str, lines: Sequence[int]) -> None:
    """`lines` gives the line of each wavelength."""
    first = np.unique(wavelengths_nm, return_index=True)[1]
    if len(first) < len(wavelengths_nm):
        again = np.setdiff1d(np.arange(len(wavelengths_nm)), first)[0]
        raise error_at(
            source, lines[again], f"{wavelengths_nm[again]:g} nm is given twice. Keep one of them."
        )


def require_points(source: str, line: int, count: int, declared: str) -> None:
    """Refuse data that has `count` points and ends at `line`, if its header has `declared` another number."""
    if (points := parse_number(declared)) and points != count:
        raise error_at(
            source,
            line,
            f"the data ends after {count:,} of the {points:,.0f} points that the header declares. The file was "
            "cut short or changed: export it again.",
        )


def to_nanometres(wavelengths: Floats) -> Floats:
    """No light that a lab measures lies below 30 nm, so smaller numbers are micrometres."""
    return np.round(wavelengths * 1000, 6) if np.median(wavelengths) <= 30 else wavelengths
