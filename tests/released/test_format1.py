"""Files written by release 0.1.0 still open whole, give the same numbers, and resume.

Only documented names and commands are used, and h5py, so that no change inside should need one here.
Never write the files or their expected numbers again: they stand for those that users hold.
"""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spectrarig.estimation import estimator_from_arrays
from spectrarig.processing import open_angles
from spectrarig.spectra import read_spectra
from spectrarig.storage import open_result

FOLDER = Path(__file__).parent / "format1"
with np.load(FOLDER / "expected.npz") as stored:
    EXPECTED = dict(stored)
FILES = [key.removesuffix("/info") for key in EXPECTED if key.endswith("/info")]
SCANS = [name for name in FILES if name.endswith("scan")]
RESULTS = [name for name in FILES if name.endswith("result")]
SAMPLED = np.s_[1::6, 1::6]
# Room for float32 arithmetic on another processor, and far below any method's error.
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    """Work on copies, and check that only a capture ever changes one."""
    shutil.copytree(FOLDER, tmp_path / "lab")
    monkeypatch.chdir(tmp_path / "lab")
    yield
    for name in FILES:
        assert Path(f"{name}.h5").read_bytes() == (FOLDER / f"{name}.h5").read_bytes(), name


def assert_holds(found, wanted, where="info"):
    """Keys may be added, but none may go or change its value."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert key in found, f"{where}.{key}"
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), where
        for index, pair in enumerate(zip(found, wanted, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert found == (pytest.approx(wanted, nan_ok=True) if isinstance(wanted, float) else wanted), where


def assert_begins_with_the_readings_of(name, path):
    readings = EXPECTED[f"{name}/readings"]
    done = len(readings)
    with h5py.File(path) as file, h5py.File(FOLDER / f"{name}.h5") as original:
        counts, rows = file["counts"][:done], file["readings"][:done]
        assert_array_equal(counts, original["counts"][:done])
        assert file.attrs["id"] == original.attrs["id"]
    assert_allclose(counts.reshape(done, -1).sum(axis=1, dtype=float), EXPECTED[f"{name}/sums"], rtol=1e-12)
    for label in readings.dtype.names:
        assert_array_equal(rows[label], readings[label], label)


def assert_result(path, name, close=CLOSE):
    wanted = {key.split("/")[1]: values for key, values in EXPECTED.items() if key.startswith(f"{name}/")}
    with open_result(path) as result:
        assert_array_equal(result.wavelengths_nm, wanted["wavelength_nm"])
        assert_array_equal(result.mask[:, :], wanted["mask"])
        reflectance = result.reflectance[:, :]
    if "sums" in wanted:
        assert_allclose(reflectance.sum(axis=-1, dtype=float), wanted["sums"], rtol=1e-6)
    is_image = "view_deg" not in wanted
    assert_allclose(reflectance[SAMPLED] if is_image else reflectance, wanted["reflectance"], **close)
    with h5py.File(path) as file:
        for key in wanted.keys() & {"uncertainty", "spread", "measured"}:
            values = file[key][()]
            assert_allclose(
                values[SAMPLED] if is_image and "sums" not in wanted else values, wanted[key], **CLOSE
            )
        if not is_image:
            assert list(file["sample"].asstr()) == list(wanted["sample"])
    if not is_image:
        assert_array_equal(open_angles(path).view_deg, wanted["view_deg"])


def test_every_file_has_its_expected_numbers():
    assert sorted(path.stem for path in FOLDER.glob("*.h5")) == sorted(FILES) != []


@pytest.mark.parametrize("name", FILES)
def test_info_verifies_and_keeps_its_keys(name, cli):
    cli("info", f"{name}.h5", "--verify")
    released = json.loads(EXPECTED[f"{name}/info"].item())
    released.pop("gain", None)  # Never documented, and now "count_scale".
    assert_holds(json.loads(cli("info", f"{name}.h5", "--json")), released)


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_holds_the_same_readings(name):
    assert_begins_with_the_readings_of(name, f"{name}.h5")


@pytest.mark.parametrize("name", [name for name in SCANS if "unfinished" not in name])
def test_a_scan_gives_the_same_result(name, cli):
    model = ["--model", "camera-model-we.h5"] if name.startswith("camera") else []
    cli("process", f"{name}.h5", *model, "-o", "new.h5")
    # Readings from before a retake are corrected by their own closing white, where 0.1.0 took the retake's.
    assert_result("new.h5", f"{name}-processed", {"atol": 1e-3} if "retaken" in name else CLOSE)


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("camera-model")])
def test_a_reflectance_model_predicts_the_same(name, cli):
    cli("process", "camera-scan.h5", "--model", f"{name}.h5", "-o", "new.h5")
    assert_result("new.h5", f"{name}-processed")

    arrays = {}

    def collect(key, node):
        if isinstance(node, h5py.Dataset):
            is_text = h5py.check_string_dtype(node.dtype)
            arrays[key] = np.asarray(node.asstr()[()], str) if is_text else np.asarray(node[()])

    with h5py.File(f"{name}.h5") as file:
        file["estimator"].visititems(collect)
    predicted = estimator_from_arrays(arrays).predict(EXPECTED[f"{name}/responses"])
    assert_allclose(predicted, EXPECTED[f"{name}/predicted"], **CLOSE)


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("angles-model")])
def test_an_angle_model_predicts_the_same(name, cli):
    Path("mixes.csv").write_bytes(EXPECTED[f"{name}/table"].item())
    cli("import", "mixes.csv", "--scale", "fraction", "-o", "mixes.h5")
    cli("angles", "predict", "mixes.h5", "--model", f"{name}.h5", "-o", "new.h5")
    assert_result("new.h5", f"{name}-processed")


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_reads_the_same(name):
    assert_result(f"{name}.h5", name)


@pytest.mark.parametrize("suffix", ["hdr", "tif", "png", "cgats"])
def test_an_image_result_exports(suffix, cli):
    cli("export", "camera-result.h5", "-o", f"out.{suffix}")
    assert Path(f"out.{suffix}").stat().st_size


def test_an_exported_region_holds_the_same_spectrum(cli):
    cli("export", "camera-result.h5", "-o", "out.csv", "--region", "31,25,1,1")
    assert_allclose(read_spectra("out.csv").values[0], EXPECTED["camera-result/reflectance"][4, 5], **CLOSE)


@pytest.mark.parametrize("name", [name for name in RESULTS if name.startswith("angles")])
def test_an_angle_result_exports_the_same_table(name, cli):
    cli("export", f"{name}.h5", "-o", "out.csv", "--keep-unfamiliar")
    cli("import", "out.csv", "-o", "back.h5")
    assert_allclose(open_angles("back.h5").reflectance, EXPECTED[f"{name}/reflectance"], **CLOSE)


@pytest.mark.parametrize("name", [*RESULTS, "camera-model-auto", "angles-model-auto"])
def test_a_report_is_written(name, cli):
    cli("report", f"{name}.h5", "-o", "report.html")
    assert "simulated" in Path("report.html").read_text("utf-8").lower()


@pytest.mark.parametrize(
    ("name", "plan", "options"),
    [
        ("camera-unfinished-scan", "camera-plan.toml", ["--resume"]),
        ("angles-unfinished-scan", "spots-plan.toml", ["--resume"]),
        ("camera-scan", "camera-plan.toml", ["--retake", "blue"]),
        ("camera-retaken-scan", "camera-plan.toml", ["--retake", "Étude"]),
        ("angles-scan", "angles-plan.toml", ["--retake", "pearl-01"]),
    ],
)
def test_a_capture_continues_and_keeps_the_old_readings(name, plan, options, cli):
    shutil.copy(f"{name}.h5", "scan.h5")
    cli("capture", plan, "-o", "scan.h5", "--dry-run", "--no-verdict", *options)
    facts = json.loads(cli("info", "scan.h5", "--json", "--verify"))
    assert facts["complete"]
    assert facts["frames_done"] > len(EXPECTED[f"{name}/readings"])
    assert_begins_with_the_readings_of(name, "scan.h5")
    model = ["--model", "camera-model-we.h5"] if name.startswith("camera") else []
    cli("process", "scan.h5", *model, "-o", "new.h5")
    with open_result("new.h5") as result:
        assert np.mean(result.mask[:, :] == 0) > 0.5
