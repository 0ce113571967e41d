"""The list that says what each image file shows."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...base import InputError, suggest
from ...base.folder_guard import permitted
from ...base.text import quoted
from ...spectra.formats import Record, find_records, keyword, parse_number
from ...storage import CHANNELS, Band, ImageStack, Role, open_stack

_COLUMNS = {
    "file": r"(image_|frame_)?(file(_?name)?|path)|image|datei(name)?|fichier",
    "role": r"role|(frame_)?type|kind",
    "band": r"(band|filter)(_?name)?",
    "exposure": r"(exposure|exp|integration|shutter)(_?time|_speed)?(_\w+)?",
    "object": r"object(_name)?|target|subject",
    "page": r"page(_number)?",
    "wavelength": r"(cent(re|er)_)?wavelength(_nm)?|nm",
    "channel": r"(colou?r_)?channel",
}
_ROLES = {
    Role.OBJECT: "object sample scene painting subject image light",
    Role.DARK: "dark dark_frame dark_current dark_reference black",
    Role.FLAT: "flat flat_field flatfield",
    Role.WHITE: "white white_reference white_tile",
    Role.CHART: "chart calibration calibration_chart colorchecker",
    Role.VERIFICATION: "verification verification_chart",
    Role.CLOSING_WHITE: "closing_white final_white",
}
_ROLE_OF = {word: role for role, synonyms in _ROLES.items() for word in synonyms.split()}
_SECONDS = {
    word: factor
    for words, factor in (
        ("s sec secs seconds", 1.0),
        ("ms msec milliseconds", 1e-3),
        ("us μs usec microseconds", 1e-6),
    )
    for word in words.split()
}


class Frame(NamedTuple):
    """`where` is the line that lists it, for messages. `exposure_s` is None where the list gives none."""

    path: Path
    where: str
    role: Role
    target: str
    band: Band
    page: int = 0
    channel: str = ""
    exposure_s: float | None = None


def read_frames_list(path: Path, object_name: str, notes: list[str]) -> list[Frame] | None:
    """None if the file has no column of file names, and so is some other table."""
    records = find_records(path, _COLUMNS, required=["file"])
    if records is None:
        return None
    if not records:
        raise InputError(f"{path} lists no frames. Add a row for each image file.")
    if not records[0].headings["role"]:
        notes.append(f"{path} has no role column, so every frame was taken to show the object.")
    pages: dict[Path, list[Band]] = {}
    return [frame for record in records for frame in _frames(record, path.parent, object_name, pages, notes)]


def stack_bands(stack: ImageStack) -> list[Band]:
    """A band for each page, named as well as the file allows."""
    if stack.wavelengths_nm is not None:
        return [Band(f"{nm:.7g}nm", nm) for nm in stack.wavelengths_nm.tolist()]
    names = (
        stack.names if len(set(stack.names)) == stack.pages else [f"page {n + 1}" for n in range(stack.pages)]
    )
    return [Band(name, _wavelength_in(name)) for name in names]


def _frames(
    record: Record, folder: Path, object_name: str, pages: dict[Path, list[Band]], notes: list[str]
) -> Iterator[Frame]:
    cells = record.cells
    role = _ROLE_OF.get(keyword(cells["role"])) if record.headings["role"] else Role.OBJECT
    path = _locate(record, folder)
    if role is None:
        raise record.error(f"{quoted(cells['role'])} is not a role. {suggest(cells['role'], Role)}")
    channel = next((name for name in CHANNELS if keyword(cells["channel"]) in (name, name[0])), "")
    if cells["channel"] and not channel:
        raise record.error(f"{quoted(cells['channel'])} is not a colour channel. Write red, green or blue.")
    if path not in pages:
        with open_stack(permitted(path)) as stack:
            pages[path] = stack_bands(stack)
            notes += stack.notes
    count = len(pages[path])
    target = (cells["object"] or object_name) if role is Role.OBJECT else ""
    band = Band("") if role is Role.DARK else _band(record)
    frame = Frame(
        path, f"{record.source}, line {record.line}", role, target, band, 0, channel, _exposure_s(record)
    )
    chosen = range(count)
    if cells["page"]:
        page = parse_number(cells["page"])
        if page is None or page - 1 not in chosen:
            raise record.error(f"{path.name} has no page {quoted(cells['page'])}. Give 1 to {count}.")
        chosen = range(int(page) - 1, int(page))
    elif band.name and count > 1:
        raise record.error(
            f"{path.name} has {count} pages. Give a page, or no band to take every page as a band."
        )
    if role is not Role.DARK and not band.name and count == 1:
        raise record.error(f"{path.name} has no band. Name its filter or wavelength in a `band` column.")
    for index in chosen:
        yield frame._replace(page=index, band=band if band.name or role is Role.DARK else pages[path][index])


def _locate(record: Record, folder: Path) -> Path:
    """A list written on Windows or macOS has their slashes, letter case and accents."""
    name = record.cells["file"]
    if not name:
        raise record.error("the row names no file. Complete it or delete it.")
    path = folder / name.replace("\\", "/")
    try:
        if path.is_file():
            return path
        neighbours = {each.name: each for each in path.parent.iterdir() if each.is_file()}
    except OSError:
        neighbours = {}
    alike = [
        each for each in neighbours if unicodedata.normalize("NFC", each).casefold() == path.name.casefold()
    ]
    if len(alike) == 1:
        return neighbours[alike[0]]
    raise record.error(
        f"the frame {quoted(name)} is not in {folder.resolve()}. Copy it there, or correct the row."
    )


def _band(record: Record) -> Band:
    name, text = record.cells["band"], record.cells["wavelength"]
    wavelength_nm = _wavelength_in(text or name)
    if text and wavelength_nm is None:
        raise record.error(f"{quoted(text)} is not a wavelength in nm. Write one such as 450.")
    return Band(name or (f"{wavelength_nm:g}nm" if text else record.cells["channel"]), wavelength_nm)


def _wavelength_in(name: str) -> float | None:
    found = re.fullmatch(r"(\d+(?:[.,]\d+)?)|\D*(\d+(?:[.,]\d+)?)[ _]?nm\D*", name[:200], re.IGNORECASE)
    number = parse_number(found[1] or found[2]) if found else None
    return number if number and 100 <= number <= 30_000 else None


def _exposure_s(record: Record) -> float | None:
    """0.025, 25 ms or 1/40. The unit is the cell's own, or else its heading's."""
    text, heading = record.cells["exposure"], record.headings["exposure"]
    if not text:
        return None
    amount, unit = re.split(r"\s*(?=[^\W\d_]*$)", text[:200], maxsplit=1)
    top, _, bottom = amount.partition("/")
    number, divisor = parse_number(top), parse_number(bottom or "1")
    named = keyword(heading).split("_")[-1]
    factor = _SECONDS.get(
        keyword(unit) or ("s" if re.fullmatch(r"exp\w*|\w*time|integration|s\w+", named) else named)
    )
    if not (number and divisor and factor) or not 0 < number / divisor * factor < 1e6:
        raise record.error(
            f"{quoted(text)} under {quoted(heading)} is not an exposure. Write 0.025, 25 ms or 1/40."
        )
    # Rounded, so that 25 ms and 0.025 s find the same darks.
    return float(f"{number / divisor * factor:.9g}")
