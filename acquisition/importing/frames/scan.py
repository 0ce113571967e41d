"""Writing the listed frames as a scan."""

import math
from collections.abc import Sequence

from ....base import FilePath, InputError
from ....base.text import printable
from ....base.threads import Progress
from ....spectra import Spectra
from ....storage import Role, Sample, ScanHeader
from ....storage.scan.writer import write_scan
from . import cubes, inventory
from .colour import one_for_each_shot, split_colours
from .frame_format import FrameFormat
from .listing import ListedFile
from .loading import Loader
from .pages import list_frames


def write_camera_scan(
    files: Sequence[ListedFile],
    output: FilePath,
    notes: list[str],
    *,
    imported_from: str,
    white: Spectra | None,
    bit_depth: int | None,
    signal: cubes.Signal | None,
    scale: str | None,
    progress: Progress,
) -> ScanHeader:
    """The arguments are `import_scan`'s. `notes` holds what has been decided so far."""
    frames = list_frames(files, notes)
    if not any(frame.file.role in (Role.OBJECT, Role.CHART) for frame in frames):
        raise files[0].error("no frame shows an object or a chart. Add them.")
    frames, is_mosaic = split_colours(frames, notes)
    frames = inventory.same_tiles(inventory.name_lone_band(frames))
    inventory.refuse_listed_twice(frames)
    bands = inventory.scan_bands(frames)
    inventory.refuse_missing_bands(frames, bands)
    frames = cubes.line_whites_as_flats(inventory.assign_darks(frames, bands, notes), notes)
    if is_mosaic:
        frames = one_for_each_shot(frames)
    frames.sort(key=lambda frame: frame.file.role is Role.DARK)

    is_reflectance = cubes.holds_reflectance(frames, signal, notes)
    if is_reflectance and (white or bit_depth is not None):
        raise InputError(
            f"{files[0].path} holds reflectance, so `{'white' if white else 'bit_depth'}=` does not apply. Leave it "
            'out; or if these are counts, give `signal="counts"`.'
        )
    if scale and not (is_reflectance or white):
        raise InputError("These frames hold counts, which have no scale. Leave out `scale=`.")
    if white and not any(frame.file.role is Role.WHITE for frame in frames):
        notes.append("No frame has the role `white`, so no tile is there for the certificate to describe.")
    loader = Loader(frames, is_mosaic, notes)
    form = FrameFormat(frames, loader.subject, loader.subject_image(), bit_depth, is_reflectance)
    if is_reflectance:
        stacks = dict.fromkeys(frame.stack for frame in frames)
        loader.divisors = {stack.path: cubes.full_reflectance(stack, scale, notes) for stack in stacks}

    objects = [frame.file for frame in frames if frame.file.role is Role.OBJECT]
    header = ScanHeader(
        instrument="camera",
        shape=form.shape,
        dtype=form.dtype,
        saturation=math.inf,
        simulated=any(frame.stack.is_simulated for frame in frames),
        signal="reflectance" if is_reflectance else "counts",
        bands=bands,
        tiles=tuple(dict.fromkeys(file.tile for file in objects if file.tile)),
        colour_pattern=form.colour_pattern,
        black_level=form.black_level,
        bit_depth=form.bit_depth,
        objects=tuple(Sample(name=name) for name in dict.fromkeys(file.target for file in objects)),
        spectra={"white": white.single("a certificate")} if white else {},
        imported_from=imported_from,
    )

    def finished() -> ScanHeader:
        told = dict.fromkeys(map(printable, [*notes, *form.notes]))
        return header.model_copy(update={"saturation": form.saturation, "notes": tuple(told)})

    write_scan(output, header, loader.entries(form, progress), len(frames), finished)
    return finished()
