"""Which of the folder's files belong in which list.

A file is known by its content. One that might belong is listed, so that choosing it says what is wrong with it.
"""

import re
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import h5py

from ...base.toml import read_toml
from ...processing.analysis.spots import read_spots
from ...spectra import read_spectra
from ...storage import identify
from ...storage.hdf5 import HDF5_SUFFIXES
from .folder import File, Folder
from .state import EXPECTED_ERRORS

_TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".cgats", ".cxf", ".sp", ".ti3"),
    *(".jdx", ".dx", ".sed", ".sig", ".asd", ".jaz", ".spdx"),
)
_IMPORTED_SUFFIXES = (".hdr", ".json", ".astm")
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
_READ_AT_ONCE = 30
_READING_S = 0.3
"""Stored files and tables are slow to tell apart. Past this many, and this long, the rest wait for the next update."""
_MAX_EXAMINED_BYTES = 500_000
"""No lamp or list of spots is larger."""
_MIN_LAMP_SAMPLES = 24
"""Fewer are the bands of a frames list, not a measured lamp."""


class Catalogue:
    """The folder's files at one moment, by kind. `updated` gives the next catalogue.

    `known` holds the kinds that an earlier one found. `unread` counts the files whose kind is still to be found.
    """

    def __init__(self, folder: Folder, known: Mapping[File, str] | None = None) -> None:
        self.folder = folder
        self._files = folder.files()
        self._kinds = _read_kinds(self._files, known or {})
        self.unread = len(self._files) - len(self._kinds)
        self._by_kind: dict[str, list[File]] = defaultdict(list)
        for file in self._files:
            self._by_kind[self._kinds.get(file, "unread")].append(file)
        self.tables = [
            file.name for file in self._files if _is_table(file) and self._kinds.get(file) != "spot list"
        ]
        """Those that may hold spectra."""
        self.small_files = frozenset(
            file for file in self._files if not file.name.lower().endswith(HDF5_SUFFIXES)
        )
        """All that a plan or tolerances could go on to name, for a cache that must notice a change in those."""

    def updated(self) -> "Catalogue":
        """This very catalogue, if there is nothing new."""
        if self.unread or self.folder.files() != self._files:
            return Catalogue(self.folder, self._kinds)
        return self

    def names(self, kind: str) -> list[str]:
        """The files of such a kind as "database", "lamp" or "spot list"."""
        return [file.name for file in self._by_kind[kind]]

    def stored_files(self, *kinds: str) -> list[File]:
        """Those of such kinds as "camera scan", "goniometer model" or "map", newest first."""
        files = (file for kind in kinds for file in self._by_kind[kind])
        return sorted(files, key=lambda file: file.stamp, reverse=True)

    def stored(self, *kinds: str) -> list[str]:
        """The names of `stored_files`, and then of those that cannot be read."""
        return [file.name for file in self.stored_files(*kinds)] + self.names("unreadable")

    def settings(self, kind: str) -> list[str]:
        """Plans or tolerances, and then the TOML files that are of no known kind."""
        return self.names(kind) + self.names("unknown settings")

    def importable(self) -> list[str]:
        """Cubes' headers, and whatever may be a frames list or an angle table."""
        return self.names("importable") + self.tables


def _read_kinds(files: list[File], known: Mapping[File, str]) -> dict[File, str]:
    """Of the files that are slow to read, the newest come first, and the rest may be left out."""
    kinds = {file: known.get(file) or _kind(file) for file in files if file in known or not _is_slow(file)}
    waiting = sorted((file for file in files if file not in kinds), key=lambda file: file.stamp, reverse=True)
    deadline_s = time.monotonic() + _READING_S
    for count, file in enumerate(waiting):
        if count >= _READ_AT_ONCE and time.monotonic() >= deadline_s:
            break
        kinds[file] = _kind(file)
    return kinds


def _is_table(file: File) -> bool:
    return file.name.lower().endswith(_TABLE_SUFFIXES)


def _is_slow(file: File) -> bool:
    return _is_table(file) or file.name.lower().endswith(HDF5_SUFFIXES)


def _kind(file: File) -> str:
    suffix = file.path.suffix.lower()
    if suffix == ".toml":
        return _settings_kind(file)
    if _is_table(file):
        return _table_kind(file)
    if suffix in _IMPORTED_SUFFIXES:
        return "importable"
    try:
        if suffix in HDF5_SUFFIXES or h5py.is_hdf5(file.path):
            return _stored_kind(file)
    except EXPECTED_ERRORS:
        return "unreadable"
    with suppress(OSError), file.path.open("rb") as opened:
        if opened.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE:
            return "database"
    return "other"


def _stored_kind(file: File) -> str:
    identity = identify(file.path)
    if identity.layers and not {"reflectance", "bands"} & set(identity.layers):
        return "map"
    return f"{identity.instrument} {identity.kind}"


def _settings_kind(file: File) -> str:
    try:
        keys = {key.lower() for key in read_toml(file.path)}
    except EXPECTED_ERRORS:
        keys = set()
    return next((kind for kind, telltale in _TELLTALE_KEYS.items() if keys & telltale), "unknown settings")


def _table_kind(file: File) -> str:
    if file.size_bytes < _MAX_EXAMINED_BYTES:
        with suppress(*EXPECTED_ERRORS):
            read_spots(file.path)
            return "spot list"
        with suppress(*EXPECTED_ERRORS):
            if _is_lamp(file):
                return "lamp"
    return "table"


def _is_lamp(file: File) -> bool:
    """One spectrum, which is called a lamp or cannot be a reflectance. In a subfolder, only its name counts."""
    if "/" in file.name and not _LAMP_WORDS.search(file.name):
        return False  # An archive may hold thousands of spectra, and reading each takes 10 ms or more.
    lamp = read_spectra(file.path, "emission").single("a lamp")
    if len(lamp.wavelengths_nm) < _MIN_LAMP_SAMPLES:
        return False
    if _LAMP_WORDS.search(f"{file.name}/{lamp.names[0]}"):
        return True
    try:
        read_spectra(file.path)
    except EXPECTED_ERRORS:
        return True
    return False
