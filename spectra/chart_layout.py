"""A chart's grid, and its reference spectra put in the grid's order."""

import re
from collections import Counter
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from ..base import InputError, some
from .grid import Floats
from .table import Spectra

_MAX_SIDE = 60
_POSITION = re.compile(r"([A-Z])\s*[:_-]?\s*0*([1-9]\d?)", re.ASCII)
_LETTERS = [*ascii_uppercase, *(a + b for a in "AB" for b in ascii_uppercase)]

_CLASSIC_NAMES = [
    *("darkskin", "lightskin", "bluesky", "foliage", "blueflower", "bluishgreen"),
    *("orange", "purplishblue", "moderatered", "purple", "yellowgreen", "orangeyellow"),
    *("blue", "green", "red", "yellow", "magenta", "cyan"),
    *("white", "neutral8", "neutral65", "neutral5", "neutral35", "black"),
]


class Grid(NamedTuple):
    columns: int
    rows: int

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}"

    @property
    def patches(self) -> int:
        return self.columns * self.rows

    @property
    def cells(self) -> Floats:
        """Each patch's column and row, row by row."""
        return np.indices((self.rows, self.columns), float)[::-1].reshape(2, -1).T

    @property
    def corner_cells(self) -> Floats:
        """Clockwise from the first patch."""
        right, bottom = self.columns - 1, self.rows - 1
        return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float)


_USUAL_GRIDS = {24: Grid(6, 4), 140: Grid(14, 10)}


def parse_grid(text: str) -> Grid:
    if match := re.fullmatch(r"\s*(\d{1,6})\s*[xX×*,]\s*(\d{1,6})\s*", text):
        return _checked(Grid(int(match[1]), int(match[2])))
    raise InputError(f"'{text}' is not a grid. Give columns by rows, such as 6x4.")


def arrange_reference(reference: Spectra, grid: tuple[int, int] | None = None) -> tuple[Spectra, Grid]:
    """The patches row by row, placed by names such as `B:3`, `B03` or `dark skin`, or else as given."""
    grid = None if grid is None else _checked(Grid(*grid))
    positions = [_position(name) for name in reference.names]
    named = [position for position in positions if position]
    letters = {letter for letter, _ in named}
    # Serial numbers (P1, P2, ...) and Munsell names (N5, R4) look like positions, but fill no grid.
    if len(named) > len(positions) / 2 and len(letters) > 1 and len(letters) > max(letters) / 2:
        return _by_name(reference, positions, grid)
    grid = grid or _USUAL_GRIDS.get(len(reference))
    if grid is None:
        raise InputError(
            f"{reference.source} has {len(reference)} patches, and their names do not give their positions. "
            "Give the chart's columns and rows with `grid=`, such as 6x4."
        )
    if grid.patches != len(reference):
        raise InputError(
            f"{reference.source} has {len(reference)} patches, but the grid {grid} has {grid.patches}. "
            "Correct `grid=`, or give this chart's own reference."
        )
    # What follows a grey's name varies: "white 9.5 (.05 D)", "White", "Neutral_6.5".
    names = [re.sub(r"\(.*|(?<=white).*|(?<=black).*|[\W_]", "", name.lower()) for name in reference.names]
    if sorted(names) == sorted(_CLASSIC_NAMES):
        return reference.take([names.index(name) for name in _CLASSIC_NAMES]), grid
    return reference, grid


def _checked(grid: Grid) -> Grid:
    if min(grid) < 2 or max(grid) > _MAX_SIDE:
        raise InputError(f"The grid {grid} is out of range. Give 2 to {_MAX_SIDE} columns and rows.")
    return grid


def _position(name: str) -> tuple[int, int] | None:
    match = _POSITION.fullmatch(name.strip().upper())
    return (ascii_uppercase.index(match[1]), int(match[2]) - 1) if match else None


def _by_name(
    reference: Spectra, positions: list[tuple[int, int] | None], grid: Grid | None
) -> tuple[Spectra, Grid]:
    counts = Counter(position for position in positions if position)
    if repeated := [position for position, count in counts.items() if count > 1]:
        raise InputError(f"{reference.source} repeats {_listed(repeated)}. Keep one spectrum for each patch.")
    letters, numbers = (max(axis) + 1 for axis in zip(*counts, strict=True))
    grid = grid or _USUAL_GRIDS.get(letters * numbers) or Grid(letters, numbers)
    cells = [(column, row) for row in range(grid.rows) for column in range(grid.columns)]
    if letters > grid.columns or numbers > grid.rows:
        if letters > grid.rows or numbers > grid.columns:
            raise InputError(
                f"The names in {reference.source} make a grid of {letters}x{numbers}, not {grid}. "
                "Leave out `grid=`, or give this chart's own reference."
            )
        cells = [(row, column) for column, row in cells]
    if missing := [cell for cell in cells if cell not in counts]:
        raise InputError(
            f"{reference.source} lacks {_listed(missing)} of the grid {grid}. Add them, or correct `grid=`."
        )
    row_of = {position: row for row, position in enumerate(positions)}
    return reference.take([row_of[cell] for cell in cells]), grid


def _listed(positions: list[tuple[int, int]]) -> str:
    names = [f"{_LETTERS[letter]}{number + 1}" for letter, number in sorted(positions)]
    return f"{'patches' if len(names) > 1 else 'patch'} {some(names, 12)}"
