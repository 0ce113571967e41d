"""Estimating a spectrum for every pixel, strip by strip, so that memory stays flat."""

from typing import Any

import numpy as np

from ...base import FilePath
from ...base.threads import map_blocks
from ...estimation import Estimator
from ...spectra import Floats, encode_srgb
from ...storage import ImageResultWriter, Mask, Role, create_image_result
from ..correction.frames import coarse_cell_px
from ..correction.target import CameraScan, Subject
from .accuracy import capture_figures
from .model import CameraModel
from .validation import verified

_OVERVIEW_FROM_CELL_PX = 4


def process_image(
    source: CameraScan,
    output: FilePath,
    model: CameraModel,
    object_name: str | None,
    made_from: dict[str, Any],
    threads: int | None = None,
) -> dict[str, Any]:
    """Write the result, and return its details."""
    scan = source.scan
    order = model.band_order(scan)
    subject = source.subject(*source.choose_object(object_name))
    model.require_same_scale(subject, scan)
    if model.details["scan"]["id"] != scan.id:
        # A model from another day is judged on today's chart, if there is one.
        for role in (Role.CHART, Role.VERIFICATION):
            if source.has(role) and role in scan.header.spectra:
                model = verified(model, source, role)

    simulated = scan.header.simulated or model.details["simulated"]
    estimator = model.estimator
    with create_image_result(output, subject.shape, estimator.wavelengths_nm, simulated=simulated) as writer:
        tops = range(0, subject.shape[0], writer.tile[0])
        counts = map_blocks(
            lambda top: _estimate_strip(subject, order, estimator, writer, top), tops, threads
        )
        shares = np.sum(counts, axis=0) / np.prod(subject.shape)
        overview = subject.overview()
        in_model_order = overview if order == sorted(order) else overview[order]
        writer.extras = model.evidence | {
            "preview": model.preview(in_model_order),
            "bands": np.array([encode_srgb(band / _white_level(subject, band)) for band in overview]),
            "half_width_90": estimator.half_width_90,
        }
        if coarse_cell_px(subject.shape) > _OVERVIEW_FROM_CELL_PX:
            with writer.overview((len(estimator.wavelengths_nm), *overview.shape[1:])) as store:
                model.each_strip(in_model_order, store)
        described = {each["name"]: each for each in scan.header.details.get("objects", [])}
        writer.details = {
            "object": described.get(subject.name, {"name": subject.name}),
            "operator": scan.header.details.get("operator", ""),
            "pixels_per_inch": scan.header.details.get("pixels_per_inch"),
            "scan": scan.provenance,
            "model": model.details,
            "made_from": made_from,
            "capture": capture_figures(scan, subject),
            "masked": {
                reason.describe(): float(shares[np.arange(256) & reason > 0].sum()) for reason in Mask
            },
        }
    return writer.details | {"simulated": simulated}


def _estimate_strip(
    subject: Subject, order: list[int], estimator: Estimator, writer: ImageResultWriter, top: int
) -> Floats:
    """Returns how many of the strip's pixels have each mask value."""
    (tile_rows, tile_columns), (height, width) = writer.tile, subject.shape
    planes, strip_mask = subject.read(slice(top, min(top + tile_rows, height)), slice(0, width))
    # Whole tiles, reused: what overhangs the image holds the previous tile's values, and is never read.
    bands = np.zeros((len(order), *writer.tile), np.float32)
    spectra = np.empty((len(estimator.wavelengths_nm), *writer.tile), np.float32)
    uncertainty = np.empty(writer.tile, np.float32)
    unfamiliar, mask = np.empty(writer.tile, bool), np.zeros(writer.tile, np.uint8)
    for left in range(0, width, tile_columns):
        source_mask = strip_mask[:, left : left + tile_columns]
        inside = tuple(slice(size) for size in source_mask.shape)
        for band, place in zip(bands, order, strict=True):
            band[inside] = planes[place, :, left : left + tile_columns]
        estimator.predict_planes(
            bands.reshape(len(bands), -1),
            spectra.reshape(len(spectra), -1),
            uncertainty.ravel(),
            unfamiliar.ravel(),
        )
        source_mask |= unfamiliar[inside] * np.uint8(Mask.UNFAMILIAR)
        mask[inside] = source_mask
        writer.write_tile(top, left, spectra, uncertainty, mask)
    return np.bincount(strip_mask[strip_mask != 0], minlength=256).astype(float)


def _white_level(subject: Subject, band: Floats) -> float:
    return max(float(np.percentile(band, 99.5)), 1e-12) if subject.scale == "exposure" else 1.0
