import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from spectrarig.processing import verify
from spectrarig.storage import describe


def test_the_demo_runs_both_instruments_and_marks_everything_as_simulated(demo_folder):
    files = sorted(demo_folder.glob("*.h5"))
    assert {(facts["instrument"], facts["kind"]) for facts in map(describe, files)} == {
        (instrument, kind) for instrument in ("camera", "goniometer") for kind in ("scan", "model", "result")
    }
    assert all(describe(path)["simulated"] for path in files)
    assert [("Simulated" in page.read_text("utf-8")) for page in demo_folder.glob("*.html")] == [True] * 4
    assert [verify(demo_folder / f"painting-{name}.h5").status for name in ("result", "guided")] == [
        "pass"
    ] * 2


def test_info_describes_every_kind_of_file(demo_folder, cli):
    for path in demo_folder.glob("*.h5"):
        assert f"{path}: SIMULATED" in cli("info", path)
    assert "768 × 515 pixels" in cli("info", demo_folder / "painting-result.h5")


def test_a_scan_is_reported_by_the_model_that_is_given(demo_folder, cli, tmp_path):
    scan, model = demo_folder / "painting-scan.h5", tmp_path / "we.h5"
    cli("calibrate", scan, "--method", "we", "-o", model)
    cli("report", scan, "--model", model, "-o", tmp_path / "verdict.json")
    reported = json.loads((tmp_path / "verdict.json").read_text("utf-8"))["accuracy"]["mean_rmse"]
    assert reported == pytest.approx(verify(model).accuracy.mean_rmse, rel=0.01)
    assert reported > 1.1 * verify(demo_folder / "painting-model.h5").accuracy.mean_rmse


def test_the_demo_never_writes_into_a_used_folder(demo_folder, cli, unchanged):
    with unchanged(demo_folder):
        assert "not an empty folder" in cli("demo", demo_folder, status=2)


def test_version(cli):
    assert cli("--version") == f"spectrarig {version('spectrarig')}\n"


def test_the_command_starts_without_slow_libraries():
    slow = "{'colour', 'cv2', 'h5py', 'matplotlib', 'pydantic', 'scipy', 'sklearn'}"
    script = f"import sys, spectrarig.app.cli; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
