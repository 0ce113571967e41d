"""Which of the folder's files belong in which list.

A file is known by its content. One that might belong is listed, so that choosing it says what is wrong with it.
"""

import re
from contextlib import suppress
from functools import lru_cache

import h5py

from ...base.toml import read_toml
from ...processing.analysis.spots import read_spots
from ...spectra import read_spectra
from ...storage import identify
from ...storage.hdf5 import HDF5_SUFFIXES
from .folder import File, Folder
from .state import EXPECTED_ERRORS

_REMEMBERED_FILES = 4096
_SPECTRA_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".cgats", ".cxf", ".sp", ".ti3"),
    *(".jdx", ".dx", ".sed", ".sig", ".asd", ".jaz", ".spdx"),
)
_TELLTALE_KEYS = {
    "plan": {"rig", "objects", "panels", "chart", "references", "exposure"},
    "tolerances": {"limits", "at", "delta_flop", "formula", "illuminant", "observer_deg"},
    "rig": {"camera", "spectrometer", "shutter"},
    "quality limits": {"require", "standards"},
}
_LAMP_WORDS = re.compile(
    r"lamp|light(?! )|illumin|radiance|power|emission|(?<![a-z])(led|spd)(?![a-z])", re.I
)
_SQLITE_SIGNATURE = b"SQLite format 3\0"
_MAX_EXAMINED_BYTES = 500_000
"""No lamp or list of spots is larger, and reading a large table would keep every page waiting."""
_MIN_LAMP_SAMPLES = 24
"""Fewer are the bands of a frames list, not a measured lamp."""


class Catalogue:
    def __init__(self, folder: Folder) -> None:
        self.files = folder.files()

    def stored(self, *kinds: str) -> list[str]:
        """Files of such kinds as "camera scan", "goniometer model" or "map", newest first, and then the unreadable."""
        newest_first = sorted(self.files, key=lambda file: file.stamp, reverse=True)
        return [file.name for file in newest_first if stored_kind(file) in kinds] + [
            file.name for file in self.files if stored_kind(file) == "unreadable"
        ]

    def settings(self, kind: str) -> list[str]:
        """Plans or tolerances, and then the TOML files that are of no known kind."""
        kinds = {
            file.name: _settings_kind(file) for file in self.files if file.path.suffix.lower() == ".toml"
        }
        return [name for wanted in (kind, None) for name in kinds if kinds[name] == wanted]

    def spectra(self) -> list[str]:
        return [file.name for file in self._spectra_files() if not _is_spot_list(file)]

    def spot_lists(self) -> list[str]:
        return [file.name for file in self._spectra_files() if _is_spot_list(file)]

    def databases(self) -> list[str]:
        return [file.name for file in self.files if _is_database(file)]

    def lamps(self) -> list[str]:
        return [file.name for file in self._spectra_files() if _is_lamp(file)]

    @property
    def small_files(self) -> tuple[File, ...]:
        """All that a plan or tolerances could go on to name, for a cache that must notice a change in those."""
        return tuple(file for file in self.files if stored_kind(file) is None and not _is_database(file))

    def _spectra_files(self) -> list[File]:
        return [file for file in self.files if file.name.lower().endswith(_SPECTRA_SUFFIXES)]


@lru_cache(_REMEMBERED_FILES)
def stored_kind(file: File) -> str | None:
    try:
        if file.path.suffix.lower() not in HDF5_SUFFIXES and not h5py.is_hdf5(file.path):
            return None
        identity = identify(file.path)
    except EXPECTED_ERRORS:
        return "unreadable"
    if identity.layers and not {"reflectance", "bands"} & set(identity.layers):
        return "map"
    return f"{identity.instrument} {identity.kind}"


@lru_cache(_REMEMBERED_FILES)
def _settings_kind(file: File) -> str | None:
    try:
        keys = {key.lower() for key in read_toml(file.path)}
    except EXPECTED_ERRORS:
        return None
    return next((kind for kind, telltale in _TELLTALE_KEYS.items() if keys & telltale), None)


@lru_cache(_REMEMBERED_FILES)
def _is_database(file: File) -> bool:
    with suppress(OSError), file.path.open("rb") as opened:
        return opened.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE
    return False


@lru_cache(_REMEMBERED_FILES)
def _is_spot_list(file: File) -> bool:
    with suppress(*EXPECTED_ERRORS):
        return file.path.stat().st_size < _MAX_EXAMINED_BYTES and bool(read_spots(file.path))
    return False


@lru_cache(_REMEMBERED_FILES)
def _is_lamp(file: File) -> bool:
    """One spectrum, which is called a lamp or cannot be a reflectance."""
    lamp = None
    with suppress(*EXPECTED_ERRORS):
        if file.path.stat().st_size < _MAX_EXAMINED_BYTES:
            lamp = read_spectra(file.path, "emission").single("a lamp")
    if lamp is None or len(lamp.wavelengths_nm) < _MIN_LAMP_SAMPLES:
        return False
    if _LAMP_WORDS.search(f"{file.name}/{lamp.names[0]}"):
        return True
    try:
        read_spectra(file.path)
    except EXPECTED_ERRORS:
        return True
    return False
