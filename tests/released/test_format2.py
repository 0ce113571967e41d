"""Files written by release 0.2.0 still open whole, give the same numbers, and resume.

Never write the files or their expected numbers again: they stand for those that users hold.
"""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spectrarig.storage import open_image_result, open_scan

FOLDER = Path(__file__).parent / "format2"
with np.load(FOLDER / "expected.npz") as stored:
    EXPECTED = dict(stored)
FILES = sorted(path.stem for path in FOLDER.glob("*.h5"))


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FOLDER, tmp_path / "lab"))


def sample(values):
    return np.asarray(values).ravel()[::37]


@pytest.mark.parametrize("name", FILES)
def test_info_verifies_and_keeps_its_keys(name, cli):
    cli("info", f"{name}.h5", "--verify")
    now, then = json.loads(cli("info", f"{name}.h5", "--json")), json.loads(EXPECTED[f"{name}/info"].item())
    assert (now["format_version"], then.keys() - now.keys()) == (2, set())


@pytest.mark.parametrize("name", ["led-result", "tiles-result", "led-maps"])
def test_a_pictures_layers_read_the_same(name):
    with open_image_result(f"{name}.h5") as result:
        layers = [each for each in ("reflectance", "bands", "components") if f"{name}/{each}" in EXPECTED]
        assert layers
        for layer in layers:
            assert_array_equal(sample(result.layers[layer][:, :]), EXPECTED[f"{name}/{layer}"])


@pytest.mark.parametrize("name", ["led-result", "tiles-result", "angles-result", "angles-predicted"])
def test_scans_and_models_give_the_same_result_again(name, cli):
    cli(*EXPECTED[f"{name}/command"].item().split(), "-o", "new.h5")
    with h5py.File("new.h5") as file:
        for layer in (each for each in ("reflectance", "bands") if f"{name}/{each}" in EXPECTED):
            assert_allclose(sample(file[layer]), EXPECTED[f"{name}/{layer}"], rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["led-result", "led-model", "led-maps", "angles-predicted", "angles-model"])
def test_a_report_is_written(name, cli):
    cli("report", f"{name}.h5", "-o", "report.html")
    assert "simulated" in Path("report.html").read_text("utf-8").lower()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tiles-unfinished-scan", ["--resume"]),
        ("tiles-scan", ["--retake", "r1c2"]),
        ("led-scan", ["--retake", "infrared"]),
        ("angles-scan", ["--retake", "pearl-1"]),
    ],
)
def test_a_capture_continues_and_keeps_the_old_readings(name, options, cli):
    cli("capture", f"{name.split('-')[0]}-plan.toml", "-o", f"{name}.h5", "--no-verdict", *options)
    with open_scan(f"{name}.h5") as scan, open_scan(FOLDER / f"{name}.h5") as before:
        assert scan.complete and scan.frames_done > before.frames_done
        assert scan.readings[: before.frames_done] == before.readings
        assert_array_equal(scan.read_all(before.readings), before.read_all(before.readings))
