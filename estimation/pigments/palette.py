"""A table of spectra read as a palette: its coloured paints, their tints, and its whites."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats, Spectra, rmse, wavelength_grid
from ...spectra.mixing import absorption_ratio, opaque_reflectance
from ..reflectance.prior.absorption import titanium_white_absorption
from ..reflectance.training import as_reflectance

MAX_PAINTS = 32
"""With more, nearly every colour could be mixed in several ways."""

# A white reflects at least this much, and this share of its own peak, from blue to red. Titanium cuts the violet.
_WHITE_LEAST, _WHITE_FLATNESS = 0.5, 0.7
_WHITE_NM = wavelength_grid(460, 700, 10)
_TINT_WORDS = re.compile(r"\W.*?(tint|white|\d\s*%|\d\s*:\s*\d)|_(tint|white)", re.IGNORECASE)
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_DARKEST = 0.001
_STRENGTHS = np.geomspace(1 / 64, 4, 17)


class Tint(NamedTuple):
    reflectance: Floats
    share: float
    """Of the paint in its mixture with white; NaN if the name does not say."""


@dataclass(frozen=True, eq=False)
class Paint:
    name: str
    masstone: Floats
    tints: tuple[Tint, ...]
    is_white: bool


@dataclass(frozen=True, eq=False)
class Palette:
    paints: tuple[Paint, ...]
    wavelengths_nm: Floats

    @classmethod
    def of(cls, spectra: Spectra, wavelengths_nm: Floats | None = None) -> "Palette":
        """A row is a tint if its name is another's with more, as in "Indigo tint", "Indigo 10%" or "Indigo 1:9".

        Of rows that share one name, the darkest is the masstone and the others are tints. The paints are
        resampled to `wavelengths_nm`, but whites are told by all that `spectra` hold of the visible.
        """
        grid = spectra.wavelengths_nm if wavelengths_nm is None else wavelengths_nm
        values = as_reflectance(spectra.resampled(grid, hold_ends=True).values, spectra.source, len(grid))
        visible = spectra.resampled(_WHITE_NM, hold_ends=True).values
        is_white = visible.min(axis=1) > np.maximum(_WHITE_LEAST, _WHITE_FLATNESS * visible.max(axis=1))
        known = {name.casefold() for name in spectra.names}
        families: dict[str, list[int]] = {}
        for row, name in enumerate(spectra.names):
            families.setdefault(_masstone_name(name.casefold(), known), []).append(row)
        paints = []
        for key, rows in families.items():
            main = min(rows, key=lambda row: (spectra.names[row].casefold() != key, values[row].mean()))
            tints = [Tint(values[row], _share(spectra.names[row][len(key) :])) for row in rows if row != main]
            paints.append(Paint(spectra.names[main], values[main], tuple(tints), bool(is_white[main])))
        if all(paint.is_white for paint in paints):
            raise InputError(f"{spectra.source} holds no coloured paint. Give each paint's masstone.")
        return cls(tuple(paints), grid)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(paint.name for paint in self.paints)

    @property
    def masstones(self) -> Floats:
        return np.array([paint.masstone for paint in self.paints], np.float32).clip(_DARKEST)

    @property
    def coloured_rows(self) -> list[int]:
        return [row for row, paint in enumerate(self.paints) if not paint.is_white]

    @property
    def white_rows(self) -> list[int]:
        return [row for row, paint in enumerate(self.paints) if paint.is_white]

    @property
    def whites(self) -> Floats:
        """Its own or, if it has none, a lead or zinc white and a titanium white, each clean and dull."""
        if self.white_rows:
            return self.masstones[self.white_rows]
        cut = titanium_white_absorption(self.wavelengths_nm)
        return opaque_reflectance(
            np.array([grey + share * cut for grey in (0.003, 0.015) for share in (0, 1)])
        )

    def nearest(self, reflectance: Floats, count: int) -> "Palette":
        """The whites, and the `count` paints that at some strength come nearest to this spectrum."""
        ratios = absorption_ratio(self.masstones[self.coloured_rows])
        target = np.sqrt(np.maximum(reflectance, 0))
        distances = np.min(
            [rmse(target, np.sqrt(opaque_reflectance(each * ratios))) for each in _STRENGTHS], axis=0
        )
        rows = np.take(self.coloured_rows, np.argsort(distances)[:count]).tolist() + self.white_rows[:3]
        return Palette(tuple(self.paints[row] for row in sorted(rows)), self.wavelengths_nm)


def _masstone_name(name: str, known: set[str]) -> str:
    for end in range(len(name) - 1, 0, -1):
        if name[:end] in known and _TINT_WORDS.match(name, end):
            return _masstone_name(name[:end], known)
    return name


def _share(words: str) -> float:
    """Of the paint, from "10%", "10% in white", "90% white" or "1:9". NaN if the words leave it open."""
    words = words.replace(",", ".").casefold()
    share = np.nan
    if re.search(r"white.*%|white\s*:", words):
        return np.nan
    if white := re.search(_NUMBER + r"\s*%\s*(of )?((titanium|zinc|lead|flake) )?white", words):
        share = 1 - float(white[1]) / 100
    elif percent := re.search(_NUMBER + r"\s*%(?!.*white)|" + _NUMBER + r"\s*%\s*(\+|in |with )", words):
        share = float(percent[1] or percent[2]) / 100
    elif (parts := re.search(_NUMBER + r"\s*:\s*" + _NUMBER, words)) and float(parts[1]):
        share = float(parts[1]) / (float(parts[1]) + float(parts[2]))
    return share if 0 < share < 1 else np.nan
