"""Making a scan from what another system saved."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from ...base import FilePath, InputError, require_new
from ...spectra import Spectra
from ...storage import Entry, Role, ScanHeader, is_image, open_stack, write_scan
from .angles import AngleTable, angle_scan, read_angle_table
from .frames import frame_entries, frames_header
from .frames_list import Frame, read_frames_list, stack_bands


def import_scan(
    source: FilePath | Sequence[FilePath],
    output: FilePath,
    bit_depth: int | None = None,
    *,
    name: str | None = None,
    white: Spectra | None = None,
    incidence_deg: float | None = None,
    angles: str | None = None,
    scale: str | None = None,
) -> ScanHeader:
    """Frames lists and band stacks into a camera scan, or angle tables into a goniometer scan.

    `name` is the object's, where the files give none. `white` is the white tile's certificate. `angles` is
    "stage", "aspecular" or "normal", for a table that does not say. What had to be decided is in the returned
    header's `notes`. If anything is refused, nothing is written.
    """
    require_new(output)
    paths = [Path(source)] if isinstance(source, str | PathLike) else [Path(each) for each in source]
    if incidence_deg is not None and not 0 <= incidence_deg < 90:
        raise InputError(f"--incidence counts from the normal, from 0 up to 90; {incidence_deg:g} was given.")
    notes = list(white.notes) if white else []
    frames: list[Frame] = []
    tables: list[AngleTable] = []
    for path in paths:
        if is_image(path):
            frames += _stack_frames(path, name or path.stem, notes)
        elif listed := read_frames_list(path, name or path.resolve().parent.name or "object", notes):
            frames += listed
        else:
            tables.append(read_angle_table(path, name or path.stem, angles, incidence_deg, scale, notes))
    entries: Iterable[Entry]
    if bool(frames) == bool(tables):
        raise InputError("A scan holds either frames or angle tables. Give files of one kind.")
    if tables:
        if white:
            raise InputError("Angle tables are reflectance already. Leave out --white.")
        header, entries = angle_scan(tables, notes)
        count = len(entries)
    else:
        if white:
            white.single("a certificate")
        header = frames_header(frames, bit_depth, notes)
        entries, count = frame_entries(frames, header), len(frames)
    header = header.model_copy(
        update={
            "spectra": {"white": white} if white else {},
            "imported_from": ", ".join(path.name for path in paths),
            "notes": tuple(dict.fromkeys(notes)),
        }
    )
    write_scan(output, header, entries, count)
    return header


def _stack_frames(path: Path, name: str, notes: list[str]) -> list[Frame]:
    with open_stack(path) as stack:
        if stack.pages == 1:
            raise InputError(
                f"{path} is one frame. List the frames in a CSV file (file,role,band,exposure_s)."
            )
        notes += stack.notes
        return [
            Frame(path, str(path), Role.OBJECT, name, band, page)
            for page, band in enumerate(stack_bands(stack))
        ]
