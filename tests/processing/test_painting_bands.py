"""Measured bands as a product: alone, kept beside spectra, and as the spectra of a cube."""

import h5py
import numpy as np
import pytest
from scipy.special import ndtr
from spectral.io import envi

from spectrarig.acquisition import import_scan
from spectrarig.processing import calibrate, process, verify
from spectrarig.simulators.scenes import colour_chart
from spectrarig.spectra import InputError, colorchecker_classic, delta_e2000, to_lab
from spectrarig.storage import open_result

from .studio import Studio

CUBE_NM = np.linspace(400, 1000, 204)


def test_an_infrared_band_is_kept_beside_the_spectra_and_among_the_bands(tmp_path, cli):
    studio = Studio(tmp_path, "LED", method="we")
    assert studio.judge(studio.scan, studio.model).status == "pass"
    cli("process", studio.scan, "--bands-only", "-o", tmp_path / "bands.h5")
    with h5py.File(tmp_path / "trial-result.h5") as spectra, h5py.File(tmp_path / "bands.h5") as bands:
        assert list(spectra["band"].asstr()) == ["940nm"] and "reflectance" not in bands
        assert list(bands["band"].asstr()) == list(studio.bench.system)
        np.testing.assert_array_equal(spectra["bands"][..., 0], bands["bands"][..., -1])
        measured = bands["bands"][8:-8, 8:-8].mean(axis=(0, 1))
    scene, curves = studio.bench.scene("object", "painting"), np.array(list(studio.bench.system.values()))
    truth = (scene.palette @ (curves.T / curves.sum(axis=1)))[scene.index[8:-8, 8:-8]].mean(axis=(0, 1))
    np.testing.assert_allclose(measured, truth, rtol=0.02)
    assert "no spectra to judge" in cli("verify", tmp_path / "bands.h5", status=1)
    cli("report", tmp_path / "bands.h5", "-o", tmp_path / "bands.html")


def import_cubes(folder, **cubes):
    for role, cube in cubes.items():
        metadata = {"wavelength": CUBE_NM.tolist(), "wavelength units": "nm"}
        envi.save_image(str(folder / f"{role}.hdr"), cube, metadata=metadata)
    (folder / "frames.csv").write_text("\n".join(["file,role", *(f"{role}.hdr,{role}" for role in cubes)]))
    import_scan(folder / "frames.csv", folder / "scan.h5", bit_depth=12)
    return folder / "scan.h5"


def test_a_cube_of_counts_needs_no_estimator_and_its_chart_gives_the_verdict(tmp_path, cli):
    random, shape = np.random.default_rng(0), (80, 120)
    chart = colour_chart(shape, colorchecker_classic(), (6, 4)).reflectance(CUBE_NM)
    y, x = np.indices(shape)
    edge = ndtr((x - 60 - 0.1 * (y - 40)) / np.hypot(1, 0.1) / 1.2)[..., None]
    truth = 0.1 + edge * (0.3 + 0.3 * np.sin(CUBE_NM / 90) ** 2)

    def counts(reflectance):
        light = np.broadcast_to(3000 * np.exp(-(((CUBE_NM - 650) / 400) ** 2)) * reflectance, truth.shape)
        return (100.5 + light + np.sqrt(light / 10 + 2) * random.standard_normal(truth.shape)).astype(
            np.uint16
        )

    scan = import_cubes(tmp_path, dark=counts(0), white=counts(1), chart=counts(chart), object=counts(truth))
    assert process(scan, tmp_path / "r.h5").model.method == "measured"
    with open_result(tmp_path / "r.h5") as result:
        np.testing.assert_allclose(result.wavelengths_nm, CUBE_NM, atol=0.01)
        assert np.abs(result.reflectance[:, :] - truth).mean() < 0.01
    verdict = verify(tmp_path / "r.h5", edges=[(30, 4, 60, 72)])
    assert verdict.status == "pass" and verdict.accuracy.mean_de00 < 1
    (sfr50,) = next(measure.values for measure in verdict.quality if measure.name == "sfr50")
    assert sfr50 == pytest.approx(200 * 0.1874 / 1.2, rel=0.03)
    cli("report", tmp_path / "r.h5", "--edge", "30,4,60,72", "-o", tmp_path / "r.html")
    with pytest.raises(InputError, match="not inside"):
        verify(tmp_path / "r.h5", edges=[(100, 4, 60, 72)])


def test_a_cube_of_reflectance_is_resampled_but_vouched_for_by_nothing(tmp_path):
    cube = np.broadcast_to(CUBE_NM / 1200, (20, 30, len(CUBE_NM))).astype(np.float32)
    envi.save_image(str(tmp_path / "cube.hdr"), cube, metadata={"wavelength": CUBE_NM.tolist()})
    import_scan(tmp_path / "cube.hdr", tmp_path / "scan.h5")
    process(tmp_path / "scan.h5", tmp_path / "r.h5", wavelengths_nm=np.arange(420, 901, 20.0))
    with open_result(tmp_path / "r.h5") as result:
        np.testing.assert_allclose(result.reflectance[5, 5], result.wavelengths_nm / 1200, atol=1e-3)
    assert verify(tmp_path / "r.h5").status == "invalid"


def test_the_infrared_of_a_real_capture_is_kept_and_accused_of_nothing(reference_data, tmp_path):
    source, masked = reference_data / "led-capture", []
    header, *rows = (source / "frames.csv").read_text().splitlines()
    for name, listed in (("visible", rows[:-2]), ("all", rows)):
        frames, scan, result = (tmp_path / f"{name}{end}" for end in (".csv", ".h5", "-result.h5"))
        frames.write_text("\n".join([header, *(f"{source}/{row}" for row in listed)]))
        import_scan(frames, scan)
        if name == "visible":
            model = calibrate(scan, tmp_path / "model.h5", method="we")
        record = process(scan, result, model=model)
        masked.append(sum(record.masked.values()))
    assert record.kept_bands[-2:] == ("840nm", "960nm") and abs(masked[1] - masked[0]) < 0.01
    assert "average ColorChecker" in model.record.file_notes[0]
    verdict = verify(result)
    assert not any(
        word in " ".join(verdict.problems + verdict.notes) for word in ("leak", "infrared", "glare")
    )

    # Its noise is real: within each patch the pixels' colours scatter as far as the check says.
    top_left, top_right, _, bottom_left = np.array(model.record.corners)
    steps = np.array([(top_right - top_left) / 5, (bottom_left - top_left) / 3])
    with open_result(result) as opened:
        scatter = []
        for x, y in (top_left + np.indices((6, 4)).reshape(2, -1).T @ steps).astype(int):
            lab = to_lab(opened.reflectance[y - 8 : y + 8, x - 8 : x + 8], opened.wavelengths_nm, "D50")
            scatter.append(delta_e2000(lab.mean(axis=(0, 1)), lab).mean())
    checks = {check.name: check for check in verdict.checks}
    assert checks["noise"].figure == pytest.approx(np.mean(scatter), rel=0.25)
    assert checks["neighbouring bands"].figure < 0.7 * checks["neighbouring bands"].limit
