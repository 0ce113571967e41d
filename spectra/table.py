"""A table of named spectra on one wavelength grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base import InputError, some, suggest
from .grid import Floats, describe_grid, resample, same_grid


@dataclass(frozen=True, eq=False)
class Spectra:
    """`values` is (samples, wavelengths), with reflectance as a fraction; wavelengths ascend.

    `source` names the file for messages. `notes` holds what its reader had to decide, such as the scale.
    """

    names: tuple[str, ...]
    wavelengths_nm: Floats
    values: Floats
    source: str = "spectra"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.names), len(self.wavelengths_nm)):
            raise InputError(
                f"{self.source}: values of shape {self.values.shape} do not fit {len(self.names)} names and "
                f"{len(self.wavelengths_nm)} wavelengths. Give one row a name, with wavelength last."
            )
        if not np.all(np.diff(self.wavelengths_nm) > 0):
            raise InputError(f"{self.source}: the wavelengths must rise, with none repeated. Sort them.")

    def __len__(self) -> int:
        return len(self.names)

    def resampled(self, wavelengths_nm: Floats, *, hold_ends: bool = False) -> "Spectra":
        try:
            values = resample(self.values, self.wavelengths_nm, wavelengths_nm, hold_ends=hold_ends)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        return replace(self, wavelengths_nm=wavelengths_nm, values=values)

    def take(self, rows: Sequence[int]) -> "Spectra":
        return replace(self, names=tuple(self.names[row] for row in rows), values=self.values[list(rows)])

    def single(self, what: str) -> "Spectra":
        """This table, which must hold just one spectrum. `what` is such as "a lamp"."""
        if len(self) != 1:
            raise InputError(
                f"{self.source} holds {len(self)} spectra, and {what} is one. Keep only that one."
            )
        return self

    def row_of(self, name: str) -> int:
        """The row with this name; letter case matters only where it tells two rows apart."""
        rows = [row for row, each in enumerate(self.names) if each == name]
        rows = rows or [row for row, each in enumerate(self.names) if each.casefold() == name.casefold()]
        if not rows:
            raise InputError(f"{self.source} has no spectrum named '{name}'. {suggest(name, self.names)}")
        if not np.array_equal(self.values[rows[1:]], self.values[rows[:-1]], equal_nan=True):
            raise InputError(
                f"{self.source} has {len(rows)} different spectra named '{name}'. Give each its own name."
            )
        return rows[0]


def join_spectra(tables: Sequence[Spectra]) -> Spectra:
    """Several tables as one, on those of the first one's wavelengths that all of them cover."""
    grid_nm = tables[0].wavelengths_nm
    notes = [note for table in tables for note in table.notes]
    if others := [table for table in tables if not same_grid(table.wavelengths_nm, grid_nm)]:
        for table in others:
            grid_nm = grid_nm[(grid_nm >= table.wavelengths_nm[0]) & (grid_nm <= table.wavelengths_nm[-1])]
            if len(grid_nm) < 2:
                raise InputError(f"{table.source} shares no range of wavelengths with the files before it.")
        notes.append(f"The files' wavelengths differ, so all were resampled to {describe_grid(grid_nm)}.")
    return Spectra(
        tuple(name for table in tables for name in table.names),
        grid_nm,
        np.vstack([table.resampled(grid_nm).values for table in tables]),
        some([table.source for table in tables]),
        tuple(notes),
    )
