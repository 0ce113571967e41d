"""Components and likeness against Spectral Python, and change against a known retouching."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import spectral
from numpy.testing import assert_allclose

from spectrarig.base import InputError
from spectrarig.processing import process
from spectrarig.processing.analysis.maps import map_change, map_components, map_similarity
from spectrarig.processing.analysis.maps.streaming import sampled_windows
from spectrarig.spectra import delta_e2000, to_lab
from spectrarig.storage import open_result


def layer(path, name):
    with open_result(path) as result:
        return result.layer(name)[:].astype(float)


@pytest.fixture(scope="module")
def bands(canvas, studio):
    process(canvas.scan, studio.folder / "bands.h5", bands_only=True, align="off")
    return studio.folder / "bands.h5"


@pytest.mark.parametrize("method", ["pca", "mnf"])
def test_components_are_spectral_pythons(bands, tmp_path, method):
    record, cube = map_components(bands, tmp_path / "c.h5", method=method), layer(bands, "bands")
    if method == "pca":
        theirs = spectral.principal_components(cube)
        eigenvalues, expected = theirs.eigenvalues, theirs.transform(cube)
    else:
        theirs = spectral.mnf(spectral.calc_stats(cube), spectral.noise_from_diffs(cube))
        eigenvalues, expected = theirs.napc.eigenvalues, theirs.reduce(cube, num=5)
    assert_allclose(record.eigenvalues, eigenvalues.real, rtol=1e-3)
    assert_allclose(
        np.abs(layer(tmp_path / "c.h5", "components")),
        np.abs(expected),
        atol=2e-3 * np.sqrt(eigenvalues[0].real),
    )


def test_a_result_gives_the_components_of_its_bands_and_masked_pixels_have_no_say(
    canvas, studio, bands, tmp_path
):
    glinting = canvas.spectra.copy()
    glinting[40:43, 40:43] = 3
    of_spectra, of_bands = (
        map_components(path, tmp_path / path.name) for path in (studio.result(glinting), bands)
    )
    assert of_spectra.bands == of_bands.bands
    assert_allclose(
        of_spectra.eigenvalues, of_bands.eigenvalues, rtol=0.02, atol=1e-5
    )  # The estimator removes some noise.


def test_the_angle_is_spectral_pythons(canvas, tmp_path):
    record, cube = (
        map_similarity(canvas.result, tmp_path / "s.h5", (20, 30, 3, 2)),
        layer(canvas.result, "reflectance"),
    )
    target = cube[30:32, 20:23].mean(axis=(0, 1))
    expected = np.degrees(spectral.spectral_angles(cube, target[None])[..., 0])
    assert_allclose(layer(tmp_path / "s.h5", "angle"), expected, atol=0.01)
    assert_allclose(
        layer(tmp_path / "s.h5", "distance"), np.sqrt(np.mean((cube - target) ** 2, axis=-1)), atol=1e-5
    )
    assert record.similar_share == pytest.approx(np.mean(expected <= 3), abs=1e-3)


def test_a_retouching_is_found_in_a_moved_and_rescaled_picture(canvas, studio, rig, cli, tmp_path):
    later = canvas.spectra.copy()
    later[40:56, 50:66] *= 1.14
    true_delta_e = delta_e2000(
        *(to_lab(each[44:52, 54:62], rig.grid, "D50") for each in (canvas.spectra, later))
    )
    view = cv2.getRotationMatrix2D((60, 45), -4, 1.2)
    moved = np.dstack(
        [
            cv2.warpAffine(plane, view, (140, 110), flags=cv2.INTER_CUBIC, borderValue=0.2)
            for plane in later.T.mT
        ]
    )
    printed = cli("analyse", "change", canvas.result, studio.result(moved), "-o", tmp_path / "c.h5")
    scale, rotation_deg = map(float, re.findall(r"(?:later picture|clockwise) +([\d.]+)", printed))
    assert (scale, rotation_deg) == pytest.approx((1.2, 4), rel=0.01)
    changed = layer(tmp_path / "c.h5", "changed")
    assert changed[43:53, 53:63].mean() > 0.6
    changed[37:59, 47:69] = 0
    assert changed.mean() < 0.01
    assert layer(tmp_path / "c.h5", "delta_e")[44:52, 54:62].mean() == pytest.approx(
        true_delta_e.mean(), abs=0.3
    )


def test_a_varnish_removed_from_the_whole_painting_is_a_change(canvas, studio, rig, tmp_path):
    varnished = studio.result(canvas.spectra * np.interp(rig.grid, [400, 600], [0.5, 0.9]))
    assert map_change(varnished, canvas.result, tmp_path / "c.h5").changed_share > 0.6


def test_another_painting_is_refused(canvas, painter, studio, tmp_path):
    with pytest.raises(InputError, match="could not be laid over"):
        map_change(
            canvas.result, studio.result(painter("oils", 6, shape=(96, 128)).spectra), tmp_path / "c.h5"
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        ["components", "-n", "2"],
        ["similar", "--region", "30,24"],
        ["change", Path(__file__).parents[2] / "released/format1/camera-result.h5"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_released_result_is_analysed_reported_and_exported(arguments, cli, tmp_path):
    result = Path(__file__).parents[2] / "released/format1/camera-result.h5"
    assert "SIMULATED" in cli("analyse", arguments[0], result, *arguments[1:], "-o", tmp_path / "m.h5")
    cli("report", tmp_path / "m.h5", "-o", tmp_path / "m.html")
    assert "Simulated." in (tmp_path / "m.html").read_text("utf-8")
    cli("export", tmp_path / "m.h5", "-o", tmp_path / "m.hdr")


@pytest.mark.parametrize("shape", [(8000, 12_000), (20_000, 30_000), (1000, 90_000)])
def test_a_large_picture_is_sampled_all_over(shape):
    chosen = sampled_windows(shape, 1_500_000)
    assert sum((rows.stop - rows.start) * (columns.stop - columns.start) for rows, columns in chosen) > 1e6
    quarters = {(2 * rows.start >= shape[0], 2 * columns.start >= shape[1]) for rows, columns in chosen}
    assert len(quarters) == 4


def test_options_that_cannot_apply_are_refused(canvas, bands, cli, tmp_path):
    output = "-o", tmp_path / "m.h5"
    assert "from 1 to 5" in cli("analyse", "components", bands, "-n", 9, *output, status=2)
    assert "not inside" in cli("analyse", "similar", bands, "--region", "500,1", *output, status=2)
    assert "no reflectance" in cli(
        "analyse", "pigments", bands, "--palette", canvas.palette_file, *output, status=2
    )
