"""The whole path, on a simulated painting whose true spectra are known."""

import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import cv2
import h5py
import numpy as np
import pytest

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.processing import Region, calibrate, lamp_difference, process, region_spectrum, render, verify
from spectrarig.simulators import FINE_NM, paint_chart
from spectrarig.spectra import InputError, rmse
from spectrarig.spectra.datasets import colour_science
from spectrarig.spectra.formats import write_csv
from spectrarig.spectra.optics import band_pass
from spectrarig.storage import Band, Mask, Role, StorageError, open_result, open_scan
from spectrarig.storage.painting_records import ImageRecord
from spectrarig.storage.scan.writer import write_scan

NAME = "<b>Canvas</b> $x^$"


def write_table(path, names, values):
    write_csv(
        path, ["name", *FINE_NM], [[name, *map(float, row)] for name, row in zip(names, values, strict=True)]
    )


def run_session(folder, write_plan, **changes):
    plan = write_plan(folder, objects=[NAME], **changes)
    bench = make_bench(load_session(plan))
    capture(plan, folder / "scan.h5", bench=bench)
    return bench


@pytest.fixture(scope="module")
def session(tmp_path_factory, write_plan):
    folder = tmp_path_factory.mktemp("session")
    write_table(folder / "second.csv", [f"patch-{n}" for n in range(24)], paint_chart().values)
    rig = {
        "camera": {"driver": "simulated", "width_px": 540, "height_px": 360},
        "simulation": {"misalignment_px": 4},
    }
    bench = run_session(folder, write_plan, verification={"reference": "second.csv"}, rig=rig)
    paths = SimpleNamespace(
        bench=bench, **{name: folder / f"{name}.h5" for name in ("scan", "model", "result")}
    )
    calibrate(paths.scan, paths.model, method="we")
    process(paths.scan, paths.result, model=paths.model)
    return paths


def errors_against_truth(result_path, bench):
    with open_result(result_path) as result:
        capture = result.record(ImageRecord).capture
        to_pixels = bench.maps[capture.bands[capture.alignment.reference]]
        truth = bench.scene("object", NAME).reflectance(result.wavelengths_nm).transpose(2, 0, 1)
        seen = np.dstack([cv2.warpAffine(each, to_pixels, result.shape[::-1]) for each in truth])
        good = result.mask[:, :] == 0
        assert good.mean() > 0.93
        return rmse(seen, result.reflectance[:, :])[good]


def altered(session, path, change, **header):
    """A copy of the scan; `change` returns each frame as it should be, or None to drop it."""
    with open_scan(session.scan) as scan:
        entries = [(each, change(each, scan.read(each))) for each in scan.readings]
        entries = [entry for entry in entries if entry[1] is not None]
        write_scan(path, scan.header.model_copy(update=header), entries, len(entries))
    return path


def test_the_scan_alone_gives_the_true_spectra(session, tmp_path):
    record = process(session.scan, tmp_path / "result.h5")
    assert errors_against_truth(tmp_path / "result.h5", session.bench).mean() < 0.025
    assert record.simulated and [chart.accuracy.basis for chart in record.charts] == [
        "cross-validated",
        "second chart",
    ]


def test_known_curves_need_no_chart_but_vouch_for_nothing(tmp_path, write_plan):
    write_table(
        tmp_path / "f.csv",
        [f"{nm}nm" for nm in range(430, 700, 60)],
        [band_pass(FINE_NM, nm, 70) for nm in range(430, 700, 60)],
    )
    rig = {
        "optics": {"system": "f.csv"},
        "camera": {"driver": "simulated", "width_px": 540, "height_px": 360},
    }
    bench = run_session(tmp_path, write_plan, chart=None, rig=rig)
    process(tmp_path / "scan.h5", tmp_path / "result.h5", method="we")
    assert errors_against_truth(tmp_path / "result.h5", bench).mean() < 0.025
    assert verify(tmp_path / "result.h5").status == "invalid"


def test_alignment_recovers_the_benchs_shifts_and_masks_the_border(session):
    with open_result(session.result) as result:
        capture, mask = result.record(ImageRecord).capture, result.mask[:, :]
    corners = np.array([(x, y, 1) for x in (0, 539) for y in (0, 359)]).T
    true_maps = [session.bench.maps[band] for band in capture.bands]
    to_scene = np.vstack([cv2.invertAffineTransform(true_maps[capture.alignment.reference]), (0, 0, 1)])
    for fitted, true_map in zip(capture.alignment.maps, true_maps, strict=True):
        assert np.hypot(*(fitted - true_map @ to_scene) @ corners).max() < 0.33
    assert (mask & Mask.BORDER).any() and not (mask[8:-8, 8:-8] & Mask.BORDER).any()


def test_threads_and_tiles_do_not_change_the_answer(session, tmp_path, monkeypatch):
    monkeypatch.setattr("spectrarig.storage.result.tiles._STRIP_PIXELS", 1)
    monkeypatch.setattr("spectrarig.processing.imaging.writing._WINDOW_VALUES", 1)
    process(session.scan, tmp_path / "result.h5", model=session.model, threads=1)
    with open_result(tmp_path / "result.h5") as narrow, open_result(session.result) as usual:
        assert narrow.mask.tile != usual.mask.tile
        np.testing.assert_allclose(narrow.reflectance.planes(), usual.reflectance.planes(), atol=1e-4)
        np.testing.assert_array_equal(narrow.mask, usual.mask)


def test_glare_is_masked_and_fails_the_verdict(session, tmp_path, cli):
    def glare(reading, frame):
        if reading.role is Role.OBJECT and reading.position.setup == "490nm":
            frame[100:200, 100:200] = 16383
        return frame

    process(altered(session, tmp_path / "scan.h5", glare), tmp_path / "result.h5", model=session.model)
    with open_result(tmp_path / "result.h5") as result:
        assert (result.mask[106:194, 106:194] & Mask.SATURATED).all()
        assert region_spectrum(result, Region(90, 90, 40, 40)).masked > 600
        with pytest.raises(InputError, match=r"is masked \(saturated"):
            region_spectrum(result, Region(150, 150))
    assert "% saturated" in cli("verify", tmp_path / "result.h5", status=1)


def test_a_saturated_patch_is_left_out_of_the_fit(session, tmp_path):
    patch = session.bench.scene("chart").index == 19
    scan = altered(
        session,
        tmp_path / "scan.h5",
        lambda r, f: np.where(patch, np.uint16(16383), f) if r.role is Role.CHART else f,
    )
    model = calibrate(scan, tmp_path / "model.h5", method="we")
    assert model.record.left_out["we"].patches == 23
    assert "'white 9.5 (.05 D)' was left out" in " ".join(model.record.charts[0].notes)


def without(role, band=None):
    return lambda reading, frame: (
        None if reading.role is role and band in (None, reading.position.setup) else frame
    )


def blank_band(reading, frame):
    return (
        np.full_like(frame, 197)
        if (reading.role, reading.position.setup) == (Role.OBJECT, "490nm")
        else frame
    )


@pytest.mark.parametrize(
    ("change", "header", "message"),
    [
        (without(Role.OBJECT, "550nm"), {}, "has no frame of"),
        (without(Role.WHITE), {}, "differ in scale"),
        (blank_band, {}, "Cannot align band 490nm"),
        (
            without(None),
            {"bands": tuple(Band(f"{nm}nm", nm + 20) for nm in range(430, 700, 60))},
            "other filters",
        ),
    ],
)
def test_a_scan_that_does_not_suit_gets_one_error_and_no_result(
    session, tmp_path, unchanged, cli, change, header, message
):
    scan = altered(session, tmp_path / "scan.h5", change, **header)
    with unchanged(tmp_path):
        assert message in cli("process", scan, "--model", session.model, "-o", tmp_path / "r.h5", status=2)


def test_wrong_files_and_options_change_nothing(session, unchanged, cli):
    new = session.scan.with_name("new.h5")
    with unchanged(session.scan.parent):
        assert "already exists" in cli("process", session.scan, "-o", session.result, status=2)
        assert "is a result, not a scan" in cli("process", session.result, "-o", new, status=2)
        assert "is a scan, not a model" in cli(
            "process", session.scan, "--model", session.scan, "-o", new, status=2
        )
        assert "from 0 to 539" in cli(
            "calibrate", session.scan, "--corners", "1,1,900,1,9,9,1,9", "-o", new, status=2
        )


def test_a_gamma_encoded_scan_is_refused(session, tmp_path):
    def encode(reading, frame):
        return np.rint(16383 * (np.maximum(frame - 197.0, 0) / 16383) ** (1 / 2.2)).astype(np.uint16)

    with pytest.raises(InputError, match="gamma-encoded"):
        process(altered(session, tmp_path / "scan.h5", encode), tmp_path / "result.h5", method="we")


@pytest.mark.parametrize("row", [0, 2, -8])
def test_a_damaged_reading_is_never_processed(session, tmp_path, row):
    scan = shutil.copy(session.scan, tmp_path)
    with h5py.File(scan, "r+") as file:
        file["counts"][row % file["progress"][0], 300, 7] += 1
    with pytest.raises(StorageError, match="checksum"):
        process(scan, tmp_path / "result.h5", model=session.model)


def test_the_verdict_follows_the_users_limits(session, tmp_path, cli):
    verdict = json.loads(cli("verify", session.result, "--json"))
    assert (verdict["status"], verdict["accuracy"]["basis"]) == ("pass", "second chart")
    assert verdict["unevenness"] > 0.1 and abs(verdict["drift"]) < 0.003
    cli("init", tmp_path)
    limits = tmp_path / "limits.toml"
    limits.write_text(limits.read_text().replace("mean_de00 = 3.5", "mean_de00 = 0.01"))
    assert "does not meet the required" in cli("verify", session.model, "--limits", limits, status=1)


def test_reports_are_self_contained_and_keep_names_as_text(session, tmp_path, cli):
    for source, name in (
        (session.result, "result.html"),
        (session.model, "model.html"),
        (session.result, "v.json"),
    ):
        cli("report", source, "-o", tmp_path / name)
    page = (tmp_path / "result.html").read_text()
    assert "&lt;b&gt;Canvas" in page and NAME not in page and "Simulated" in page
    assert page.count("src=") == page.count('src="data:') > 8
    assert "meets the colour limits" in (tmp_path / "model.html").read_text()
    assert json.loads((tmp_path / "v.json").read_text())["simulated"]
    assert all("SIMULATED" in cli("info", path) for path in (session.scan, session.model, session.result))


@pytest.mark.filterwarnings("ignore:::colour.utilities.verbose")
def test_rendering_agrees_with_colour_science(session):
    colour = colour_science()
    with open_result(session.result) as result:
        picture, spectra = render(result), result.reflectance[100, ::60]
    for pixel, spectrum in zip(picture[100, ::60], spectra, strict=True):
        curve = colour.SpectralDistribution(spectrum, colour.SpectralShape(400, 700, 10))
        xyz = colour.sd_to_XYZ(curve, illuminant=colour.SDS_ILLUMINANTS["D65"]) / 100
        np.testing.assert_allclose(pixel, 255 * colour.XYZ_to_sRGB(xyz).clip(0, 1), atol=2)


def test_two_lamps_differ_and_one_does_not(session, tmp_path, cli):
    with open_result(session.result) as result:
        assert np.nanmax(lamp_difference(result, "D65", "D65")[2]) < 1e-3
        assert np.nanmean(lamp_difference(result, "D65", "A")[2]) > 1
    cli("relight", session.result, "--illuminant", "LED-B3", "-o", tmp_path / "map.png")
    assert cv2.imread(str(tmp_path / "map.png")).shape[1] > 1000


def test_a_region_is_the_mean_of_its_pixels(session, tmp_path, cli):
    with open_result(session.result) as result:
        found = region_spectrum(result, Region(200, 100, 30, 50))
        pixels = result.reflectance[100:150, 200:230][result.mask[100:150, 200:230] == 0]
    np.testing.assert_allclose([found.reflectance, found.spread], [pixels.mean(0), pixels.std(0)], atol=1e-5)
    assert "not inside" in cli("spectrum", session.result, "--region", "540,0", status=2)


def test_processing_with_a_saved_model_loads_no_slow_library(session, tmp_path):
    script = (
        "import sys\nfrom spectrarig.processing import process\nprocess(*sys.argv[1:3], model=sys.argv[3])\n"
        "print({'colour', 'matplotlib', 'scipy', 'serial', 'sklearn'} & set(sys.modules))"
    )
    arguments = [session.scan, tmp_path / "result.h5", session.model]
    assert subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).strip() == "set()"


def test_a_real_capture_goes_through_and_is_called_poor(reference_data, tmp_path, cli):
    source, (scan, model, result) = reference_data / "capture", (tmp_path / f"{n}.h5" for n in "smr")
    cli("import", source / "frames.csv", "--bit-depth", 10, "-o", scan)
    corners = "29.5,28.5,175.5,29,168,111,37,108.5"
    cli(
        "calibrate",
        scan,
        "--chart",
        source / "reference.csv",
        "--grid",
        "6x4",
        "--corners",
        corners,
        "-o",
        model,
    )
    cli("process", scan, "--model", model, "-o", result)
    cli("report", result, "-o", tmp_path / "report.html")
    accuracy = verify(result).accuracy
    assert accuracy.mean_rmse <= 0.065 and accuracy.patches == 24
    page = (tmp_path / "report.html").read_text()
    assert "Accuracy is poor" in page and "no flat field" in page and "leaks" in page
