"""The report on a painting's result, or on a camera model."""

from typing import Any

import cv2

from ...processing.quality.verdict import Verdict
from ...spectra import Floats, describe_grid
from ...storage import Arrays, ImageResult, StoredModel, group_of
from .page import image_uri, render_page
from .painting_figures import MAX_PATCHES, patch_spectra, trust_maps

_CHARTS = {"chart": "calibration chart", "verification": "verification chart"}
_THUMBNAIL_PX = 320


def image_result_page(result: ImageResult, verdict: Verdict) -> str:
    details, extras = result.details, result.extras
    about = {**details["object"], "operator": details["operator"]}
    facts = [f"{name.capitalize()}: {value}" for name, value in about.items() if value and name != "name"]
    facts += [f"{result.shape[1]} × {result.shape[0]} pixels", describe_grid(result.wavelengths_nm)]
    shrink = min(_THUMBNAIL_PX / max(extras["bands"].shape[1:]), 1)
    size = [max(round(side * shrink), 1) for side in extras["bands"].shape[:0:-1]]
    return render_page(
        "painting.html",
        title=details["object"]["name"],
        simulated=result.simulated,
        facts=facts,
        scan=details["scan"],
        picture=image_uri(result.preview),
        bands=[image_uri(cv2.resize(band, size, interpolation=cv2.INTER_AREA)) for band in extras["bands"]],
        trust=trust_maps(result),
        **_calibration(details["model"], extras, result.wavelengths_nm, verdict),
    )


def camera_model_page(model: StoredModel, verdict: Verdict) -> str:
    wavelengths_nm = model.arrays["estimator/wavelengths_nm"]
    return render_page(
        "painting.html",
        title=f"Calibration from {model.details['scan']['name']}",
        simulated=model.details["simulated"],
        facts=[describe_grid(wavelengths_nm)],
        scan=model.details["scan"],
        picture=None,
        **_calibration(model.details, model.arrays, wavelengths_nm, verdict),
    )


def _calibration(
    model: dict[str, Any], evidence: Arrays, wavelengths_nm: Floats, verdict: Verdict
) -> dict[str, Any]:
    patches = group_of(evidence, "verification") or group_of(evidence, "chart")
    return {
        "model": model,
        "verdict": verdict,
        "spectra": patch_spectra(patches, wavelengths_nm) if patches else None,
        "spectra_cut": len(patches.get("name", ())) > MAX_PATCHES,
        "overlays": {
            name: image_uri(evidence[f"{group}/overlay"])
            for group, name in _CHARTS.items()
            if f"{group}/overlay" in evidence
        },
    }
