"""Spots paired by name with the spectra that were measured on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np
import xxhash

from ....base import FilePath, InputError, some
from ....spectra import Spectra, load_spectra
from ....storage.summary import identify
from .listing import Spot, matching_key, read_spots

SpotSpectra: TypeAlias = FilePath | Spectra | Sequence[FilePath | Spectra]
"""Files of spectra, scans that a probe captured, or tables."""


@dataclass(frozen=True, eq=False)
class MeasuredSpots:
    """`spectra` holds, for each spot, one table of one spectrum for each time that it was measured."""

    spots: tuple[Spot, ...]
    spectra: tuple[tuple[Spectra, ...], ...]
    notes: tuple[str, ...]
    simulated: bool

    @property
    def fingerprint(self) -> str:
        digest = xxhash.xxh3_64(repr(self.spots).encode())
        for repeats in self.spectra:
            for each in repeats:
                digest.update(each.wavelengths_nm.tobytes() + each.values.tobytes())
        return digest.hexdigest()


def load_spots(
    spots: FilePath | Sequence[Spot] | None, spot_spectra: SpotSpectra | None, scale: str | None = None
) -> MeasuredSpots:
    """A file that holds one spectrum also goes by the file's name. `scale` is as for `read_spectra`."""
    if not spots or not spot_spectra:
        raise InputError(
            "`spots=` says where the spots are, and `spot_spectra=` what was measured. Give both."
        )
    listed = read_spots(spots) if isinstance(spots, str | PathLike) else [Spot(*spot) for spot in spots]
    sources = [spot_spectra] if isinstance(spot_spectra, str | PathLike | Spectra) else spot_spectra
    measured: dict[str, list[Spectra]] = {matching_key(spot.name): [] for spot in listed}
    file_notes: list[str] = []
    unmatched: list[str] = []
    simulated = False
    for source in sources:
        if not isinstance(source, Spectra) and Path(source).is_file() and h5py.is_hdf5(source):
            table, is_simulated = _from_probe(source)
            simulated |= is_simulated
        else:
            table = load_spectra(source, scale=scale)
        file_notes += table.notes
        for row, name in enumerate(table.names):
            names = [name] if len(table) > 1 else [Path(table.source).stem, name]
            if key := next((key for key in map(matching_key, names) if key in measured), None):
                measured[key].append(table.take([row]))
            else:
                unmatched.append(name)

    if not any(measured.values()):
        raise InputError(
            f"No spectrum is named as a spot. The spots are {some([spot.name for spot in listed])}, and the "
            f"spectra {some(unmatched)}. Give each spectrum, or its file, the name of its spot."
        )
    notes = _merged(file_notes)
    if unmatched:
        notes.append(f"These spectra name no spot, and were not used: {some(unmatched)}.")
    if lacking := [spot.name for spot in listed if not measured[matching_key(spot.name)]]:
        notes.append(f"These spots have no spectrum: {some(lacking)}.")
    kept = tuple(spot for spot in listed if spot.name not in lacking)
    spectra = tuple(tuple(measured[matching_key(spot.name)]) for spot in kept)
    return MeasuredSpots(kept, spectra, tuple(notes), simulated)


def _merged(notes: list[str]) -> list[str]:
    """One line for the notes that differ only in their file and their numbers, since each spot may have a file."""
    kinds: dict[str, list[str]] = {}
    for note in dict.fromkeys(notes):
        kinds.setdefault(re.sub(r"[\d.]+", "", note.split(": ", 1)[-1]), []).append(note)
    return [f"{first} Likewise in {len(rest)} more." if rest else first for first, *rest in kinds.values()]


def _from_probe(path: FilePath) -> tuple[Spectra, bool]:
    """The spectra of a spectrometer's scan or result, NaN where masked, and whether they are simulated."""
    from ...coatings import open_angles

    if identify(path).instrument == "camera":
        raise InputError(
            f"{path} is from a camera. Give `spot_spectra=` files of spectra, or a probe's scan."
        )
    result = open_angles(path)
    if result.reflectance.shape[1] != 1:
        raise InputError(f"{path} holds several geometries. Give spots that a probe measured at just one.")
    values = np.where(result.mask[:, 0] == 0, result.reflectance[:, 0], np.nan)
    return Spectra(result.names, result.wavelengths_nm, values, str(path)), result.simulated
