"""Writing a picture's result a window at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath
from ...base.threads import Progress, map_blocks, no_progress
from ...spectra import Floats
from ...spectra.colorimetry import encode_srgb
from ...storage import Role
from ...storage.arrays import Arrays
from ...storage.painting_records import ImageRecord, MadeFrom
from ...storage.records import Parent
from ...storage.result.schema import LayerSpec
from ...storage.result.writer import LayerWriter, create_layers
from ..correction import ImageSource
from ..scan_images import ScanImages
from ..windows import Window, grid_windows
from .painting import Painting, count_mask, describe_picture

# Windows this tall spend little on the margins that resampling reads twice.
_WINDOW_ROWS = 128
_WINDOW_VALUES = 2_500_000
_ROUGH_MASK_PX = 256
_MOST_THUMBNAILS = 18
_KEPT_MASK = LayerSpec("kept_mask", title="Mask of the kept bands", dtype="u1")


def write_spectra(
    painting: Painting,
    output: FilePath,
    made_from: MadeFrom,
    parents: Sequence[Parent],
    threads: int | None = None,
    progress: Progress = no_progress,
) -> ImageRecord:
    """A spectrum for every pixel, and the bands that were kept beside them."""
    images, image, model = painting.images, painting.image, painting.guided
    layers = [LayerSpec.reflectance(model.estimator.wavelengths_nm), LayerSpec.uncertainty()]
    kept = _kept_bands(images, painting.shown)
    if kept:
        layers += [_bands_layer([kept]), _KEPT_MASK]
    with create_layers(output, image.shape, layers, parents=parents, simulated=painting.simulated) as writer:

        def write_tile(top: int, left: int, planes: Floats, mask: NDArray[np.uint8]) -> None:
            spectra, uncertainty = painting.estimate(planes, mask)
            writer.write(top, left, reflectance=spectra, uncertainty=uncertainty)

        def write(rows: slice, columns: slice) -> NDArray[np.uint8]:
            planes, mask = painting.read(rows, columns)
            # A tile at a time, whose spectra are written while they are still in the processor's cache.
            for y, x in grid_windows(mask.shape, writer.tile):
                write_tile(rows.start + y.start, columns.start + x.start, planes[:, y, x], mask[y, x])
            if kept:
                bands, kept_mask = kept.read(rows, columns)
                writer.write(rows.start, columns.start, bands=bands, kept_mask=kept_mask)
            return mask

        counts, rough_mask = _each_window(writer, len(image.bands), write, threads, progress)
        record, arrays = painting.describe(made_from, counts, rough_mask)
        record = _noting_kept(record, images, kept)
        arrays |= {
            "preview": model.preview(painting.overview),
            "half_width_90": model.estimator.half_width_90,
        }
        writer.details, writer.extras = record, arrays | _thumbnails([image, kept] if kept else [image])
    return record


def write_bands(
    images: ScanImages,
    object_name: str | None,
    output: FilePath,
    made_from: MadeFrom,
    parents: Sequence[Parent],
    threads: int | None = None,
    progress: Progress = no_progress,
) -> ImageRecord:
    """Every band, corrected and aligned, in the scan's order. The kept bands have a mask of their own."""
    shown, header = images.choose_object(object_name), images.scan.header
    image, kept = images.measured(*shown, images.bands), _kept_bands(images, shown)
    sources = [image, kept] if kept else [image]
    names = [band.name for source in sources for band in source.bands]
    order = [names.index(band.name) for band in header.bands if band.name in names]
    layers = [_bands_layer(sources, order), *([_KEPT_MASK] if kept else [])]
    with create_layers(output, image.shape, layers, parents=parents, simulated=header.simulated) as writer:

        def write(rows: slice, columns: slice) -> NDArray[np.uint8]:
            planes, mask = image.read(rows, columns)
            if kept:
                bands, kept_mask = kept.read(rows, columns)
                planes = np.concatenate([planes, bands])[order]
                writer.write(rows.start, columns.start, kept_mask=kept_mask)
            writer.write(rows.start, columns.start, bands=planes)
            return mask

        counts, _ = _each_window(writer, len(names), write, threads, progress)
        record = _noting_kept(describe_picture(images, image, made_from, counts), images, kept)
        writer.details, writer.extras = record, _thumbnails(sources)
    return record


def _kept_bands(images: ScanImages, shown: tuple[Role, str]) -> ImageSource | None:
    taken = {reading.position.setup for reading in images.scan.current(*shown)}
    bands = [band for band in images.kept if band.setup_name in taken]
    return images.measured(*shown, bands) if bands else None


def _noting_kept(record: ImageRecord, images: ScanImages, kept: ImageSource | None) -> ImageRecord:
    names = tuple(band.name for band in kept.bands) if kept else ()
    notes = [
        f"Band '{band.name}' has no frame of the object." for band in images.kept if band.name not in names
    ]
    if kept:
        notes += [f"Kept bands: {note}" for note in kept.figures.notes if note not in record.notes]
    return record.model_copy(update={"kept_bands": names, "notes": (*record.notes, *notes)})


def _each_window(
    writer: LayerWriter,
    bands: int,
    write: Callable[[slice, slice], NDArray[np.uint8]],
    threads: int | None,
    progress: Progress,
) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """Call `write` on windows of whole tiles and store the masks that it returns.

    Returns how many pixels have each mask value, and a small copy of the mask.
    """
    tile_rows, tile_columns = writer.tile
    rows = tile_rows * max(min(_WINDOW_ROWS, _WINDOW_VALUES // (bands * tile_columns)) // tile_rows, 1)
    columns = tile_columns * max(_WINDOW_VALUES // (bands * rows * tile_columns), 1)
    step = math.ceil(max(writer.shape) / _ROUGH_MASK_PX)
    rough_mask = np.zeros([math.ceil(size / step) for size in writer.shape], np.uint8)

    def write_window(window: Window) -> NDArray[np.intp]:
        mask, top, left = write(*window), window[0].start, window[1].start
        writer.write(top, left, mask=mask)
        rough = tuple(slice(math.ceil(part.start / step), math.ceil(part.stop / step)) for part in window)
        rough_mask[rough] = mask[-top % step :: step, -left % step :: step]
        return count_mask(mask)

    counts = map_blocks(write_window, grid_windows(writer.shape, (rows, columns)), threads, progress)
    return np.sum(counts, axis=0), rough_mask


def _bands_layer(sources: Sequence[ImageSource], order: Sequence[int] | None = None) -> LayerSpec:
    bands = [band for source in sources for band in source.bands]
    bands = [bands[place] for place in order] if order else bands
    return LayerSpec.bands([band.name for band in bands], [band.wavelength_nm for band in bands])


def _thumbnails(sources: Sequence[ImageSource]) -> Arrays:
    """Small grey pictures of the bands, or of an even choice of a cube's."""
    names, pictures = [], []
    for source in sources:
        step = math.ceil(len(source.bands) / _MOST_THUMBNAILS)
        for band, plane in zip(source.bands[::step], source.overview()[::step], strict=True):
            is_scaled = source.scale != "exposure" and band.use == "estimate"
            names.append(band.name)
            pictures.append(encode_srgb(plane if is_scaled else plane / _highlight(plane)))
    return {"band_names": np.array(names), "bands": np.array(pictures)}


def _highlight(plane: Floats) -> float:
    return max(float(np.percentile(plane[::2, ::2], 99.5)), 1e-12)
