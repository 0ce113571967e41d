"""From frames to spectra that reach 940 nm, on ten real oils whose absorption and scattering were measured."""

from types import SimpleNamespace

import numpy as np
import pytest
import spectral

from spectrarig.estimation.pigments import classifier
from spectrarig.processing import calibrate, map_pigments, process, suggest_spots, verify
from spectrarig.spectra import Spectra, rmse, wavelength_grid
from spectrarig.spectra.optics import band_pass
from spectrarig.storage import open_result

GRID = wavelength_grid(400, 1000, 10)
VISIBLE, INFRARED = np.s_[..., :31], np.s_[..., 31:55]


@pytest.fixture(scope="module")
def scene(paintings, reference_data, tmp_path_factory):
    """The chart is mixed from four of the coloured oils, and the painting from the other four."""
    folder, rng = tmp_path_factory.mktemp("infrared"), np.random.default_rng(0)
    oils = paintings.random_palette(reference_data, "oils", 8, rng, GRID)
    patches, amounts = np.zeros((24, 9)), np.zeros((96, 144, 9))
    patches[:, [0, 1, 2, 3, 8]] = rng.dirichlet(np.full(5, 0.3), 24)
    amounts[..., 4:] = paintings.random_amounts(4, (96, 144), rng)
    chart = Spectra(tuple(f"{c}{r}" for c in "ABCDEF" for r in "1234"), GRID, oils.mixed(patches))
    system = np.array([band_pass(GRID, nm, 70) for nm in (430, 490, 550, 610, 670, 760, 850, 940)])
    system /= system.sum(axis=1, keepdims=True)
    truth = oils.mixed(amounts)
    scan = paintings.photograph(folder, "oils", truth, system, chart.values, rng, grid=GRID)
    calibrate(scan, folder / "model.h5", chart=chart, align="off")
    options = {"model": folder / "model.h5", "align": "off"}
    process(scan, folder / "result.h5", **options)
    return SimpleNamespace(
        chart=chart,
        system=system,
        oils=oils,
        truth=truth,
        scan=scan,
        options=options,
        result=folder / "result.h5",
    )


def estimates_and_coverage(path, truth):
    with open_result(path) as result:
        assert result.wavelengths_nm[[0, -1]].tolist() == [400, 940]
        estimates, half_width = result.reflectance[:], result.uncertainty[:][..., None] * result.half_width_90
    return estimates, np.abs(estimates - truth[..., :55]) <= half_width


def test_the_infrared_is_estimated_judged_and_exported(scene, cli, tmp_path):
    estimates, covered = estimates_and_coverage(scene.result, scene.truth)
    held_flat = rmse(scene.truth[INFRARED], scene.truth[..., 30:31]).mean()
    assert rmse(scene.truth[INFRARED], estimates[INFRARED]).mean() < min(0.01, held_flat / 2)
    assert covered[INFRARED].mean() > 0.85
    assert verify(scene.result).status == "pass"
    cli("export", scene.result, "-o", tmp_path / "cube.hdr")
    assert spectral.open_image(str(tmp_path / "cube.hdr")).bands.centers[-1] == 940


def test_a_chart_that_is_dimmer_in_the_infrared_alone_fails(scene, paintings, tmp_path):
    dimmed = scene.chart.values * np.interp(GRID, [780, 820], [1, 0.85])
    rng = np.random.default_rng(0)
    scan = paintings.photograph(tmp_path, "oils", scene.truth, scene.system, dimmed, rng, grid=GRID)
    calibrate(scan, tmp_path / "model.h5", chart=scene.chart, method="we", align="off")
    verdict = verify(scan, model=tmp_path / "model.h5")
    assert "infrared spectra" in [check.name for check in verdict.checks if check.status == "fail"]


def test_a_probe_that_stops_at_700_nm_leaves_the_infrared_as_uncertain_as_it_was(scene, paintings, tmp_path):
    spots = suggest_spots(scene.result, 16, radius_px=1.5)
    measured = paintings.probe(scene.truth[VISIBLE], spots, np.random.default_rng(0), miss_px=0.2)
    process(scene.scan, tmp_path / "guided.h5", spots=spots, spot_spectra=measured, **scene.options)
    before, _ = estimates_and_coverage(scene.result, scene.truth)
    after, covered = estimates_and_coverage(tmp_path / "guided.h5", scene.truth)
    errors = [rmse(scene.truth[VISIBLE], each[VISIBLE]).mean() for each in (before, after)]
    assert errors[1] < 0.75 * errors[0] and covered[INFRARED].mean() > 0.85


def test_a_cube_with_no_colour_has_spots_and_a_paint_map(scene, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(classifier, "_MIXTURES", 5000)
    monkeypatch.setattr(classifier, "_STEPS", 50)
    monkeypatch.chdir(tmp_path)
    header = {"wavelength": GRID[30::5].tolist(), "wavelength units": "nm", "reflectance scale factor": 1}
    spectral.envi.save_image("cube.hdr", scene.truth[..., 30::5].astype(np.float32), metadata=header)
    cli("import", "cube.hdr", "-o", "scan.h5")
    process("scan.h5", "result.h5", align="off")
    cli("spots", "result.h5", "-n", 1, "-o", "spots.csv")
    record = map_pigments("result.h5", "map.h5", Spectra(tuple(scene.oils.names), GRID, scene.oils.masstones))
    # Beyond 700 nm the yellow lake is as light and as flat as the white.
    assert [paint.name for paint in record.paints if paint.is_white] == ["Titanium white"]
    assert "420-680 nm" in cli("analyse", "change", "result.h5", "result.h5", "-o", "change.h5", status=2)
