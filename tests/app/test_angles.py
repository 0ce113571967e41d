"""The lab's loop from the command line, on the simulated goniometer."""

import csv
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from spectrarig.storage import open_result, read_model


def test_select_capture_predict_verify_and_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".")
    panels = [f"metallic-{number:02d}" for number in range(1, 13)]
    angles = [10, 25, 60, 75, 90, 100, 110, 120, 150, 160, 170]
    Path("dense.toml").write_text(f'rig = "goniometer-rig.toml"\nangles = {angles}\npanels = {panels}')
    cli("capture", "dense.toml", "-o", "dense.h5", "--dry-run")

    select = (
        "angles",
        "select",
        "dense.h5",
        "-o",
        "model.h5",
        "-n",
        5,
        "--force",
        "45as15,45as45",
        "--folds",
        3,
    )
    printed = cli(*select, "--tables")
    assert all(word in printed for word in ("SIMULATED", "paper, pooled", "cubic", "ASTM", "DIN", "Table 2"))
    assert "already exists" in cli(*select, status=2)
    chosen = read_model("model.h5").details["selected_deg"]
    assert {90, 120} < set(chosen)

    plan = Path("model-plan.toml")
    plan.write_text(plan.read_text().replace("panel-1", "metallic-01").replace("panel-2", "<i>$x$"))
    cli("capture", plan, "-o", "short.h5", "--dry-run")
    cli("angles", "predict", "short.h5", "--model", "model.h5", "-o", "full.h5")
    full = open_result("full.h5")
    assert full.simulated and full.view_deg.tolist() == angles
    assert full.view_deg[full.measured[0]].tolist() == chosen

    against = ("--master", "dense.h5", "--master-name", "metallic-01", "--tolerances", "tolerances.toml")
    outputs = ("-o", "v.csv", "-o", "v.html", "-o", "v.h5", "--each-angle")
    printed = cli("angles", "verify", "short.h5", *against, "--model", "model.h5", *outputs, status=1)
    assert re.search(r"metallic-01 +(PASS .*rests on predicted|UNDECIDED)", printed)
    assert re.search(r"<i>\$x\$ +FAIL", printed)
    assert re.search(
        r"metallic-01 +INVALID .*missing at", cli("angles", "verify", "short.h5", *against, status=1)
    )
    assert len(Path("v.csv").read_text("utf-8").splitlines()) == 1 + 2 * 6
    assert open_result("v.h5").record.verification.master == "metallic-01"

    page = Path("v.html").read_text("utf-8")
    assert "1 fail" in page and "Simulated" in page and "<i>$x$" not in page
    cli("report", "model.h5", "-o", "model.html")
    assert Path("model.html").read_text("utf-8").count("<img") == 7


@pytest.fixture
def judge(cli, reference_data, tmp_path, monkeypatch):
    """Import two of the reference tables, and judge the one against the other."""
    monkeypatch.chdir(tmp_path)

    def run(table, tolerances, *options, master="master.h5", status):
        for name in (table, "master"):
            if not Path(f"{name}.h5").exists():
                cli("import", reference_data / "failing" / "angles" / f"{name}.csv", "-o", f"{name}.h5")
        Path("t.toml").write_text(tolerances)
        return cli(
            "angles",
            "verify",
            f"{table}.h5",
            "--master",
            master,
            "--tolerances",
            "t.toml",
            *options,
            status=status,
        )

    return run


def test_the_trades_angle_numbers(judge, reference_data):
    bare = (reference_data / "failing" / "angles" / "bare_angles.toml").read_text()
    assert "ambiguous" in judge("flop_off", bare, status=2)
    assert "45as110 (ΔE*ab 2.39, limit 1)" in judge("flop_off", bare.replace("at.", "at.45as"), status=1)


def test_a_cloudy_panel_fails_though_its_mean_matches(judge):
    assert "(spot " in judge("spots", "[limits]\ndelta_e = 1", status=1)


def test_a_metameric_pair(judge):
    lights = 'other_illuminants = ["A", "TL84"]\n[limits]\ndelta_e = 1'
    assert "under TL84" in judge("metamer", lights, "-o", "v.csv", master="master", status=1)
    rows = list(csv.DictReader(Path("v.csv").read_text("utf-8-sig").splitlines()))
    worst = [max(float(row[key]) for row in rows) for key in ("delta_e", "delta_e_A", "metamerism_TL84")]
    assert worst == pytest.approx([0, 3.7, 8.4], abs=0.06)
    assert all(rows[0][key] for key in ("scan", "master", "limits", "date"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a name be in another encoding.")
def test_a_scan_named_in_another_encoding(cli, demo_folder, tmp_path):
    scan = shutil.copy(demo_folder / "coatings-short-scan.h5", tmp_path / os.fsdecode(b"caf\xe9.h5"))
    (tmp_path / "t.toml").write_text('angles = ["45as15"]\n[limits]\ndelta_e = 50')
    against = ("--master", "master", "--tolerances", tmp_path / "t.toml")
    cli("angles", "verify", scan, *against, "-o", tmp_path / "v.json")
    assert json.loads((tmp_path / "v.json").read_text("utf-8"))["scan"] == "caf\N{REPLACEMENT CHARACTER}.h5"


def test_colours_alone_are_judged_under_their_own_light(judge):
    assert "FAIL" in judge("lab_only", "[limits]\ndelta_e = 1", "-o", "v.html", "-o", "v.h5", status=1)
    assert "only L*a*b* for D65" in judge("lab_only", 'illuminant = "A"\n[limits]\ndelta_e = 1', status=2)
