"""The frames list: a table that says what each image file shows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from ....base import InputError, some, suggest
from ....base.text import printable, quoted
from ....spectra.formats import Row, find_rows, keyword
from ....storage import Role, Tile
from ....storage.images import CHANNELS, Channel, wavelength_in
from .cells import positive_number, read_exposure_s, read_gain, read_tile, whole_number

_COLUMNS = {
    "file": r"(image_|frame_)?(file(_?name)?|path)|image|datei(name)?|fichier",
    "role": r"role|(frame_)?type|kind",
    "band": r"(band|filter)(_?name)?",
    "light": r"led|light|illumination",
    "wavelength": r"(cent(re|er)_)?wavelength(_nm)?|nm",
    "channel": r"(colou?r_)?channel",
    "use": r"use",
    "exposure": r"(exposure|exp|integration|shutter)(_?time|_speed)?(_\w+)?|(t|time|duration)_[muμ]?s(ec\w*)?",
    "gain": r"gain(_db)?|iso(_speed)?",
    "aperture": r"aperture|f_?(number|stop)",
    "object": r"object(_name)?|target|subject",
    "painting": r"(painting|artwork|panel|specimen|sample)(_name)?",
    "name": r"name|title",
    "page": r"page(_number)?",
    "repeat": r"repeat|replicate",
    "tile": r"tile(_name)?",
    "row": r"(tile_)?row",
    "column": r"(tile_)?col(umn)?",
    "x_mm": r"x_mm",
    "y_mm": r"y_mm",
}
_ROLES = {
    Role.OBJECT: "object sample scene painting subject image light",
    Role.DARK: "dark dark_frame dark_current dark_reference black",
    Role.FLAT: "flat flat_field flatfield",
    Role.WHITE: "white white_reference white_tile",
    Role.CHART: "chart calibration calibration_chart colorchecker",
    Role.VERIFICATION: "verification verification_chart",
    Role.GRID: "grid grid_target",
    Role.CLOSING_WHITE: "closing_white final_white",
}
_ROLE_OF = {word: role for role, synonyms in _ROLES.items() for word in synonyms.split()}
_CHANNELS_OF: dict[str, tuple[Channel, ...]] = {
    **{word: (name,) for name in CHANNELS for word in (name, name[0])},
    **dict.fromkeys(("all", "rgb"), CHANNELS),
    "": (),
}
_USES: dict[str, Literal["estimate", "keep"] | None] = {"estimate": "estimate", "keep": "keep", "": None}


class ListedFile(NamedTuple):
    """A row of a frames list, or a file given alone. What the row does not give is None or empty.

    `where` names the row in messages. `page` counts from 0. `unknown` has the cells that were not understood.
    """

    path: Path
    where: str
    role: Role = Role.OBJECT
    target: str = ""
    band: str = ""
    wavelength_nm: float | None = None
    channels: tuple[Channel, ...] = ()
    use: Literal["estimate", "keep"] | None = None
    page: int | None = None
    exposure_s: float | None = None
    gain: float | None = None
    f_number: float | None = None
    tile: Tile | None = None
    unknown: Mapping[str, str] = MappingProxyType({})

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")


def read_frames_list(path: Path, name: str | None, notes: list[str]) -> list[ListedFile] | None:
    """None if the file has no column of file names, and so is some other table. `name` is the object's."""
    rows = find_rows(path, _COLUMNS, required=["file"])
    if rows is None:
        return None
    if not rows:
        raise InputError(f"{path} lists no frames. Add a row for each image file.")
    if not rows[0].headings["role"]:
        notes.append(f"{path} has no role column, so every frame was taken to show the object.")
    files_in = cache(_files_by_folded_name)
    files = [_listed(row, _locate(row, path.parent, files_in)) for row in rows]
    if unknown := list(dict.fromkeys(heading for file in files for heading in file.unknown)):
        notes.append(f"{path}: these columns were not used: {some([quoted(each) for each in unknown], 20)}.")
    if name and all(file.target for file in files if file.role is Role.OBJECT):
        raise InputError(f"{path} names every object itself. Leave out `name=`.")
    name = name or printable(path.resolve().parent.name) or "object"
    files = [
        file._replace(target=file.target or name) if file.role is Role.OBJECT else file for file in files
    ]
    return _counted_from_zero(files)


def _listed(row: Row, path: Path) -> ListedFile:
    cells = row.cells
    role = _ROLE_OF.get(keyword(cells["role"])) if row.headings["role"] else Role.OBJECT
    if role is None:
        raise row.error(f"{quoted(cells['role'])} is not a role. {suggest(cells['role'], Role)}")
    if keyword(cells["channel"]) not in _CHANNELS_OF:
        raise row.error(f"{quoted(cells['channel'])} is not a colour channel. Write red, green, blue or all.")
    if keyword(cells["use"]) not in _USES:
        raise row.error(f"{quoted(cells['use'])} is not a use. Write estimate or keep.")
    naming, *unused = [key for key in ("object", "painting", "name") if row.headings[key]] or ["object"]
    band = " ".join(filter(None, [cells["light"], cells["band"]]))
    wavelength_nm = wavelength_in(cells["wavelength"] or band)
    if cells["wavelength"] and wavelength_nm is None:
        raise row.error(f"{quoted(cells['wavelength'])} is not a wavelength in nm. Write one such as 450.")
    page = whole_number(row, "page")
    return ListedFile(
        path,
        f"{row.source}, line {row.line}",
        role,
        target=cells[naming] if role is Role.OBJECT else "",
        band=band or (f"{wavelength_nm:g}nm" if wavelength_nm else ""),
        wavelength_nm=wavelength_nm,
        channels=_CHANNELS_OF[keyword(cells["channel"])],
        use=_USES[keyword(cells["use"])],
        page=None if page is None else page - 1,
        exposure_s=read_exposure_s(row),
        gain=read_gain(row),
        f_number=positive_number(row, "aperture", r"^f/?", "an f-number, such as 8 or f/5.6"),
        tile=read_tile(row) if role is Role.OBJECT else None,
        unknown=row.others | {row.headings[key]: cells[key] for key in unused if cells[key]},
    )


def _locate(row: Row, folder: Path, files_in: Callable[[Path], dict[str, list[Path]]]) -> Path:
    """A list written on Windows or macOS has their slashes, letter case and accents."""
    name = row.cells["file"]
    if not name:
        raise row.error("the row names no file. Complete it or delete it.")
    path = folder / name.replace("\\", "/")
    with suppress(OSError):
        if path.is_file():
            return path
        if len(alike := files_in(path.parent).get(_folded(path.name), [])) == 1:
            return alike[0]
    raise row.error(
        f"the frame {quoted(name)} is not in {folder.resolve()}. Copy it there, or correct the row."
    )


def _files_by_folded_name(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in filter(Path.is_file, folder.iterdir()):
        files[_folded(path.name)].append(path)
    return files


def _folded(name: str) -> str:
    """Archives from Windows unpack with Latin-1 names, whose odd bytes Python keeps as lone surrogates."""
    name = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)
    return unicodedata.normalize("NFC", name).casefold()


def _counted_from_zero(files: list[ListedFile]) -> list[ListedFile]:
    """Lists count rows and columns from 0 or from 1."""
    places = [(file.tile.row, file.tile.column) for file in files if file.tile and file.tile.row is not None]
    top, left = (min(place[axis] or 0 for place in places) if places else 0 for axis in (0, 1))
    return [
        file._replace(tile=tile._replace(row=tile.row - top, column=(tile.column or 0) - left))
        if (tile := file.tile) and tile.row is not None
        else file
        for file in files
    ]
