"""ENVI headers, and the cubes and spectral libraries that they describe."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....base import FilePath, InputError
from ....base.folder_guard import permitted
from ....base.text import error_at, quoted, read_text
from ...grid import Floats
from ..parsed import DELETED_FROM, ParsedSpectra, refuse_repeats, to_nanometres
from ..quantities import quantity_of
from ..sheet import check_size, parse_number

_MAX_HEADER_BYTES = 20_000_000
_DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".sli", ".bsq", ".bil", ".bip", ".bin", ".cube", ".lib")
_DTYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_AXES = {"bsq": "byx", "bil": "ybx", "bip": "yxb"}


def envi_header_path(path: FilePath) -> Path | None:
    """The header, if `path` is either half of an ENVI pair."""
    path = Path(path)
    if path.suffix.lower() == ".hdr":
        return path
    if path.suffix.lower() in _DATA_SUFFIXES and path.is_file():
        return _beside(path, [f"{path.name}.hdr", f"{path.stem}.hdr"])
    return None


def _beside(path: Path, names: Sequence[str]) -> Path | None:
    spellings = (path.with_name(n[:-4] + case(n[-4:])) for n in names for case in (str, str.upper))
    return next((candidate for candidate in spellings if candidate.is_file()), None)


class EnviFile:
    """A header that has been checked against its data. `shape` is (bands, lines, samples)."""

    def __init__(self, path: FilePath) -> None:
        self.path = envi_header_path(path) or Path(path)
        self.notes: list[str] = []
        self._fields = _read_fields(self.path)
        self.shape = tuple(self._integer(key, 1) for key in ("bands", "lines", "samples"))
        self._offset = self._integer("header offset", 0, default=0)
        self._axes = _AXES.get(self.text("interleave").lower(), "byx" if self.shape[0] == 1 else "")
        if not self._axes:
            raise self._error("interleave", "must be bsq, bil or bip")
        if (code := self._integer("data type", 1)) not in _DTYPES:
            raise self._error("data type", "is not a type of real number")
        if "byte order" not in self._fields and code != 1:
            self.notes.append(f"{self.path} gives no byte order, so it was read as little-endian.")
        self.dtype = np.dtype((">" if self._integer("byte order", 0, default=0) else "<") + _DTYPES[code])

        names = [self.path.stem + suffix for suffix in _DATA_SUFFIXES]
        data = Path(path) if Path(path) != self.path else _beside(self.path, names)
        if data is None:
            raise InputError(f"{self.path} has no data file beside it, such as {names[1]}. Copy both files.")
        self._data = permitted(data)
        expected, actual = self._offset + math.prod(self.shape) * self.dtype.itemsize, data.stat().st_size
        if expected != actual:
            raise InputError(
                f"{self.path} describes {' × '.join(map(str, self.shape))} values in {expected:,} bytes, but "
                f"{data.name} has {actual:,}. Copy the data again, or correct the header."
            )

    def text(self, key: str) -> str:
        return self._fields.get(key, (0, ""))[1]

    def items(self, key: str, count: int) -> list[str]:
        """A list in braces, which has `count` items if it has any."""
        items = [item.strip() for item in self.text(key).rstrip(", \n").split(",")] if self.text(key) else []
        if items and len(items) != count:
            raise self._error(key, f"lists {len(items)} items for {count}")
        return items

    def numbers(self, key: str, count: int) -> list[float]:
        numbers = [parse_number(item) for item in self.items(key, count)]
        if None in numbers:
            raise self._error(key, f"has no number as its item {numbers.index(None) + 1}")
        return [number or 0.0 for number in numbers]

    def wavelengths_nm(self, count: int) -> Floats | None:
        key = "wavelengths" if "wavelengths" in self._fields else "wavelength"
        numbers, units = np.array(self.numbers(key, count)), self.text("wavelength units").lower()
        if not len(numbers) or re.match(r"index|wavenumber|.hz", units):
            return None
        wavelengths_nm = numbers / 10 if units.startswith("angstrom") else to_nanometres(numbers)
        refuse_repeats(wavelengths_nm, str(self.path), [self._fields[key][0]] * count)
        return wavelengths_nm

    def read(self, bands: slice = slice(None), lines: slice = slice(None)) -> NDArray[Any]:
        """(bands, lines, samples), in this machine's byte order. Only what is asked for is read."""
        sizes = dict(zip("byx", self.shape, strict=True))
        stored = np.memmap(
            self._data, self.dtype, "r", self._offset, tuple(sizes[axis] for axis in self._axes)
        )
        window = stored.transpose([self._axes.index(axis) for axis in "byx"])[bands, lines]
        return np.array(window, self.dtype.newbyteorder("="), order="C")

    def _integer(self, key: str, least: int, default: int | None = None) -> int:
        if not self.text(key) and default is not None:
            return default
        number = parse_number(self.text(key))
        if number is None or number < least or not number.is_integer():
            raise self._error(key, f"must be a whole number, at least {least}")
        return int(number)

    def _error(self, key: str, problem: str) -> InputError:
        if key not in self._fields:
            return InputError(f"{self.path} does not give '{key}'. Add it to the header.")
        line, value = self._fields[key]
        return error_at(self.path, line, f"{key} = {quoted(value)} {problem}. Correct the header.")


def _read_fields(path: Path) -> dict[str, tuple[int, str]]:
    """The line and value of each key."""
    text = read_text(permitted(path), _MAX_HEADER_BYTES)
    if not text.lstrip().upper().startswith("ENVI"):
        raise error_at(path, 1, "an ENVI header starts with the word ENVI. Check that it is the right file.")
    fields = {}
    lines = ((n, line) for n, line in enumerate(text.split("\n"), 1) if not line.lstrip().startswith(";"))
    for number, line in lines:
        key, equals, value = line.partition("=")
        parts = [value.strip()]
        if parts[0].startswith("{"):
            while "}" not in parts[-1]:
                if (following := next(lines, None)) is None:
                    raise error_at(
                        path, number, "this { is never closed, so the header is cut short. Copy it again."
                    )
                parts.append(following[1])
            value = "\n".join(parts)[1:].rpartition("}")[0]
        else:
            value = value.partition(";")[0]
        if equals:
            fields[" ".join(key.lower().replace("_", " ").split())] = (number, value.strip())
    return fields


def parse_envi_library(path: FilePath, *, allow_gaps: bool) -> ParsedSpectra:
    file = EnviFile(path)
    bands, count, samples = file.shape
    source = str(file.path)
    if bands != 1:
        raise InputError(
            f"{source} is an image cube, not a spectral library. Read it with `spectrarig import`."
        )
    check_size(source, count, count * samples)
    wavelengths_nm = file.wavelengths_nm(samples)
    if wavelengths_nm is None:
        raise InputError(f"{source} gives no wavelengths in nm or µm. Add them to the header.")
    names = file.items("spectra names", count) or [""] * count
    is_good = np.array(file.numbers("bbl", samples) or [1] * samples, bool)
    if not is_good.all():
        file.notes.append(f"{source}: {np.sum(~is_good)} bands that are marked as bad were left out.")
    wavelengths_nm, values = wavelengths_nm[is_good], file.read()[0].astype(float)[:, is_good]
    missing = ~(np.abs(values) < DELETED_FROM) | (values == parse_number(file.text("data ignore value")))
    if missing.any() and not allow_gaps:
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"{source}: spectrum {row + 1} ({quoted(names[row])}) has no value at "
            f"{wavelengths_nm[column]:g} nm. Save the library without that spectrum or that band."
        )
    values[missing] = np.nan
    full_scale = parse_number(file.text("reflectance scale factor"))
    quantity = quantity_of(file.text("z plot titles").rpartition(",")[2].strip())
    return ParsedSpectra(
        source,
        wavelengths_nm,
        values,
        {"name": names},
        full_scale=full_scale,
        quantity=quantity,
        notes=file.notes,
    )


def envi_header(fields: Mapping[str, object]) -> str:
    """A list goes in braces. ENVI has no escapes, so its own punctuation is swapped out of each item."""
    harmless = str.maketrans("{},;=\0", "()    ")
    lines = ["ENVI"]
    for key, value in fields.items():
        if isinstance(value, list):
            value = "{" + ",\n ".join(" ".join(str(item).translate(harmless).split()) for item in value) + "}"
        lines.append(f"{key} = {value}")
    return "\n".join(lines) + "\n"
