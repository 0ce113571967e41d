"""The report on a painting's result, or on a camera model."""

from typing import Any

import cv2
import numpy as np

from ...processing.imaging.accuracy import STANDARD_VIEWING, Viewing, accuracy
from ...processing.quality.chart_checks import BASES
from ...processing.quality.judging import Verdict, VerdictInput, chart_patches
from ...processing.windows import reduction_step
from ...spectra import Spectra
from ...spectra.colorimetry import encode_srgb, has_colour, rgb_weights
from ...spectra.grid import describe_grid
from ...storage import ImageResult
from ...storage.arrays import group_of
from ...storage.painting_records import Accuracy
from ..summaries.painting import band_table, check_rows, masked_text, method_table, quality_table
from .page import render_page
from .painting_figures import MAX_PATCHES, edge_plot, patch_spectra, pixel_maps
from .spots import spot_spectra_uri
from .uris import image_uri

_CHARTS = {"chart": "chart", "verification": "second chart"}
_PICTURE_PX, _THUMBNAIL_PX = 1000, 320


def image_result_page(result: ImageResult, judged: VerdictInput, verdict: Verdict, viewing: Viewing) -> str:
    record = judged.picture
    assert record is not None
    about = record.object.model_dump(exclude={"name"}) | {"operator": record.operator}
    facts = [f"{name.capitalize()}: {value}" for name, value in about.items() if value]
    facts.append(f"{result.shape[1]} × {result.shape[0]} pixels")
    facts.append(describe_grid(judged.wavelengths_nm) if record.model else "measured bands only")
    thumbnails = judged.arrays["bands"]
    names = judged.arrays["band_names"].tolist() if "band_names" in judged.arrays else record.capture.bands
    shrink = min(_THUMBNAIL_PX / max(thumbnails.shape[1:]), 1)
    size = [max(round(side * shrink), 1) for side in thumbnails.shape[:0:-1]]
    return render_page(
        "painting.html",
        title=record.object.name,
        facts=facts,
        picture=_picture(result, viewing) if record.model and has_colour(judged.wavelengths_nm) else None,
        bands={
            f"{name}, kept" if record.model and name in record.kept_bands else name: image_uri(
                cv2.resize(band, size, interpolation=cv2.INTER_AREA)
            )
            for name, band in zip(names, thumbnails, strict=True)
        },
        maps=pixel_maps(result, record.masked),
        spots=spot_spectra_uri(result),
        masked=masked_text(record.masked),
        **_shared(judged, verdict, viewing),
    )


def camera_model_page(judged: VerdictInput, verdict: Verdict, viewing: Viewing) -> str:
    return render_page(
        "painting.html",
        title=f"Calibration from {judged.subject.scan.name}",
        facts=[describe_grid(judged.wavelengths_nm)],
        picture=None,
        bands={},
        maps={},
        spots=None,
        **_shared(judged, verdict, viewing),
    )


def _picture(result: ImageResult, viewing: Viewing) -> str:
    weights = rgb_weights(result.wavelengths_nm, viewing.illuminant, observer_deg=viewing.observer_deg)
    step = reduction_step(result.shape, _PICTURE_PX)
    linear = result.reflectance.reduced(slice(None), slice(None), step, weights=weights)
    return image_uri(encode_srgb(np.ascontiguousarray(np.moveaxis(linear, 0, -1))))


def _shared(judged: VerdictInput, verdict: Verdict, viewing: Viewing) -> dict[str, Any]:
    """Only the charts of the scan that is judged are shown, never those of the model's own day."""
    tested = {
        chart.role: patches for chart in judged.subject.charts if (patches := chart_patches(judged, chart))
    }
    patches = tested.get("verification") or tested.get("chart")
    return {
        "simulated": verdict.simulated,
        "scan": judged.subject.scan,
        "model": judged.model,
        "verdict": verdict,
        "checks": check_rows(verdict.checks),
        "basis": BASES[verdict.accuracy.basis] if verdict.accuracy else "",
        "spectra": patch_spectra(*patches) if patches else [],
        "spectra_cut": bool(patches and len(patches[0]) > MAX_PATCHES),
        "methods": method_table(_left_out(judged, viewing), judged.model.method) if judged.model else None,
        "quality": quality_table(verdict),
        "edges": edge_plot(judged.edges) if judged.edges else None,
        "capture": band_table(verdict.capture),
        "overlays": {_CHARTS[role]: image_uri(judged.arrays[f"{role}/overlay"]) for role in tested},
    }


def _left_out(judged: VerdictInput, viewing: Viewing) -> dict[str, Accuracy]:
    """The methods' errors under `viewing`, if they were measured on this very scan."""
    if judged.model is None or judged.model.scan.id != judged.subject.scan.id:
        return {}
    if viewing == STANDARD_VIEWING:
        return judged.model.left_out
    if not (estimates := group_of(judged.arrays, "left_out")):
        return {}
    truth = estimates.pop("reference")
    reference = Spectra(tuple(map(str, range(len(truth)))), judged.wavelengths_nm, truth)
    return {
        method: accuracy(reference, estimates[method], viewing=viewing) for method in judged.model.left_out
    }
