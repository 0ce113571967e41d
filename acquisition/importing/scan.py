"""Making a scan from what another system saved."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

from ...base import FilePath, InputError, require_new, suggest
from ...base.text import printable
from ...base.threads import Progress, no_progress
from ...spectra import Spectra
from ...storage import ScanHeader
from ...storage.images import is_image
from ...storage.scan.writer import write_scan
from .angles import AngleTable, angle_scan, read_angle_table
from .frames import ListedFile, Signal, read_frames_list, write_camera_scan
from .unused import refuse_unused


def import_scan(
    source: FilePath | Sequence[FilePath],
    output: FilePath,
    bit_depth: int | None = None,
    *,
    name: str | None = None,
    white: Spectra | None = None,
    signal: Signal | None = None,
    incidence_deg: float | None = None,
    angles: str | None = None,
    scale: str | None = None,
    progress: Progress = no_progress,
) -> ScanHeader:
    """Frames lists, band stacks and cubes into a camera scan, or angle tables into a goniometer scan.

    `name` is the object's, where the files give none. `white` is the white tile's certificate. `signal` is
    "counts" or "reflectance", for a cube that does not say. `angles` is "stage", "aspecular" or "normal", for a
    table that does not say. `progress` is called with the frames done and their number. What had to be decided
    is in the returned header's `notes`. If anything is refused, nothing is written.
    """
    require_new(output)
    paths = [Path(source)] if isinstance(source, str | PathLike) else [Path(each) for each in source]
    if incidence_deg is not None and not 0 <= incidence_deg < 90:
        raise InputError(
            f"`incidence_deg=` counts from the normal, from 0 up to 90; {incidence_deg:g} was given."
        )
    if signal is not None and signal not in get_args(Signal):
        raise InputError(f"'{signal}' is not a signal. {suggest(signal, get_args(Signal))}")
    notes = list(white.notes) if white else []
    files: list[ListedFile] = []
    tables: list[AngleTable] = []
    for path in paths:
        named = printable(name or path.stem)
        if is_image(path):
            files.append(ListedFile(path, str(path), target=named))
        elif listed := read_frames_list(path, name, notes):
            files += listed
        else:
            tables.append(read_angle_table(path, named, angles, incidence_deg, scale, notes))
    if bool(files) == bool(tables):
        raise InputError("A scan holds either frames or angle tables. Give files of one kind.")
    imported_from = printable(", ".join(path.name for path in paths))
    if files:
        refuse_unused("frames", incidence_deg=incidence_deg, angles=angles)
        return write_camera_scan(
            files,
            output,
            notes,
            imported_from=imported_from,
            white=white,
            bit_depth=bit_depth,
            signal=signal,
            scale=scale,
            progress=progress,
        )
    refuse_unused(
        "angle tables, which are reflectance already", white=white, bit_depth=bit_depth, signal=signal
    )
    header, entries = angle_scan(tables, notes)
    told = tuple(dict.fromkeys(map(printable, notes)))
    header = header.model_copy(update={"imported_from": imported_from, "notes": told})
    write_scan(output, header, entries, len(entries))
    return header
