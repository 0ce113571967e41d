import json
import math
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import pytest

from spectrarig.acquisition import capture, load_session
from spectrarig.app.commands.capturing.verdicts import CaptureVerdicts
from spectrarig.instruments import InstrumentError
from spectrarig.simulators import Fault
from spectrarig.spectra import InputError
from spectrarig.storage import Role, StorageError, describe, open_scan
from spectrarig.storage.scan.writer import ScanWriter

BANDS = ["430nm", "490nm", "550nm", "610nm", "670nm"]


def test_a_painting_session_stores_exactly_what_the_camera_gave(lab):
    bench = lab.plan(
        verification={"reference": "colorchecker"},
        operator="Ann",
        lens_grid=True,
        objects=[{"name": "Öl", "id": 7}],
    )
    witness = lab.run()
    assert witness.prompts == ["white", "flat", "chart", "verification", "grid", "Öl", "closing_white"]
    assert not bench.shutter_open
    with open_scan(lab.scan) as scan:
        assert scan.complete and scan.header.simulated
        assert (scan.header.details["operator"], scan.header.details["objects"]) == (
            "Ann",
            [{"name": "Öl", "id": "7"}],
        )
        np.testing.assert_array_equal(scan.read_all(scan.readings), [counts for _, counts in witness.entries])
        whites = scan.current(Role.WHITE)
        assert [(each.position.setup, each.read_back["wheel"]) for each in whites] == list(
            zip(BANDS, range(1, 6), strict=True)
        )
        assert all(0.69 < np.percentile(scan.read(each), 99) / 16383 < 0.89 for each in whites)
        darks = Counter(each.exposure_s for each in scan.current(Role.DARK))
        assert darks == dict.fromkeys((each.exposure_s for each in scan.current(Role.OBJECT)), 2)


def test_an_angle_scan_adapts_its_exposure_and_always_arrives_from_below(lab):
    bench = lab.plan(
        "goniometer", spots=2, rig={"geometry": {"stage_offset_deg": 90, "stage_reversed": True}}
    )
    true_views, spectrum = set(), bench.spectrum
    bench.spectrum = lambda exposure_s: (
        exposure_s and true_views.add(round(bench.arm.view_deg(), 2)),
        spectrum(exposure_s),
    )[1]
    assert lab.run().prompts == ["white", *["metallic-01"] * 2, *["pearl-01"] * 2, "closing_white"]
    assert true_views == {25, 90, 120}
    panels = lab.readings(Role.OBJECT)
    assert panels[0].exposure_s > 2 * panels[2].exposure_s
    assert panels[0].commanded["stage"] == 90 - 25
    assert {each.exposure_s for each in panels} <= {each.exposure_s for each in lab.readings(Role.DARK)}


def test_a_dry_run_reports_the_real_duration_without_waiting_for_it(lab):
    lab.plan(exposure={"fixed_s": {"430nm": 0.01}}, rig={"simulation": {"wheel_move_s": 600}})
    assert capture(lab.path, lab.scan).duration_s == pytest.approx(24 * 600, rel=0.02)


def test_a_panel_is_on_the_disk_before_the_next_is_asked_for(lab):
    bench, stored = lab.plan("goniometer", panels=["a", "b"]), []
    place = bench.place

    def count_and_place(*what):
        stored.append(len(lab.readings(Role.OBJECT)))
        place(*what)

    bench.place = count_and_place
    lab.run()
    assert stored == [0, 0, 3, 6]


def test_resume_finishes_and_repeats_nothing(lab):
    bench = lab.plan()
    with pytest.raises(KeyboardInterrupt):
        lab.run(stop_at="canvas")
    before = describe(lab.scan)
    assert before["frames_planned"] - before["frames_done"] == 10
    assert not bench.shutter_open
    assert lab.run(resume=True).prompts == ["canvas", "closing_white"]
    assert describe(lab.scan)["frames_done"] == before["frames_planned"]
    assert lab.run(resume=True).prompts == []


def test_resume_repeats_expired_references_and_the_object_that_was_cut_short(lab):
    bench = lab.plan()
    bench.faults.inject("wheel", Fault.NO_MOVE, after=16, times=3)
    with pytest.raises(InstrumentError, match="wheel is at slot"):
        lab.run()
    assert [each.position.setup for each in lab.readings(Role.OBJECT)] == BANDS[:2]
    bench.clock.sleep(4 * 3600)
    assert lab.run(resume=True).prompts == ["white", "flat", "canvas", "closing_white"]
    assert [each.round for each in lab.readings(Role.OBJECT)] == [1] * 5
    assert {each.round for each in lab.readings(Role.CHART)} == {0}


def test_whites_are_repeated_between_panels_once_they_expire(lab):
    lab.plan("goniometer", panels=["a", "b", "c"], references={"lifetime_min": 0.1})
    assert lab.run().prompts == ["white", "a", "white", "b", "white", "c", "closing_white"]


@pytest.mark.parametrize(
    ("instrument", "wish", "count"),
    [("camera", "550nm", 1), ("camera", "chart:430nm", 1), ("goniometer", "pearl-01", 3)],
)
def test_one_band_or_panel_can_be_retaken(lab, instrument, wish, count):
    lab.plan(instrument)
    lab.run()
    before = lab.readings()
    added = [reading for reading, _ in lab.run(retake=[wish]).entries]
    assert sum(each.role in (Role.OBJECT, Role.CHART) for each in added) == count
    assert added[-1].role is Role.CLOSING_WHITE
    assert {each.round for each in added} == {int(instrument == "goniometer")}
    assert [each.time_s for each in lab.readings()[: len(before)]] == [each.time_s for each in before]


@pytest.mark.parametrize(
    ("instrument", "name", "device", "after"),
    [("camera", "canvas", "wheel", 2), ("goniometer", "pearl-01", "stage", 6)],
)
def test_a_retake_that_was_cut_short_is_never_resumed_into_a_mixture(lab, instrument, name, device, after):
    bench = lab.plan(instrument)
    lab.run()
    first_run = len(lab.readings())
    bench.faults.inject(device, Fault.NO_MOVE, after=after, times=math.inf)
    with pytest.raises(InstrumentError):
        lab.run(retake=[name])
    bench.faults.clear()

    def are_new():
        return {each.row >= first_run for each in lab.readings(Role.OBJECT) if each.target == name}

    assert are_new() == {True, False}
    for options in ({"resume": True}, {"retake": ["chart" if instrument == "camera" else "metallic-01"]}):
        with pytest.raises(InputError, match=f"'{name}'.*same `retake=` again"):
            lab.run(**options)
    with pytest.raises(KeyboardInterrupt):
        lab.run(retake=[name], stop_at="tile again")
    assert lab.run(resume=True).prompts == ["closing_white"]
    assert are_new() == {True}


def test_an_existing_scan_is_not_touched_by_a_new_or_different_run(lab, tmp_path, unchanged):
    lab.plan()
    with pytest.raises(KeyboardInterrupt):
        lab.run(stop_at="canvas")
    with unchanged(tmp_path), pytest.raises(InputError, match="already exists"):
        lab.run()
    lab.plan(frames=2)
    with unchanged(tmp_path), pytest.raises(InputError, match=r"plan.frames \(it was 1\)"):
        lab.run(resume=True)


@pytest.mark.parametrize("instrument", ["camera", "goniometer"])
def test_a_light_leak_stops_the_run_before_any_dark_is_stored(lab, instrument):
    lab.plan(instrument).light_leak = 0.03
    with pytest.raises(InstrumentError, match="shutter closed"):
        lab.run()
    assert lab.readings() == []


def test_a_saturated_white_or_a_dead_lamp_stops_the_run(lab):
    lab.plan(exposure={"fixed_s": {"430nm": 5}})
    with pytest.raises(InstrumentError, match="white tile saturates"):
        lab.run()
    lab.scan.unlink()
    lab.plan().lamp_drift_per_hour = -1e6
    with pytest.raises(InstrumentError, match="No light"):
        lab.run()


def test_a_passing_fault_is_retried(lab):
    lab.plan().faults.inject("wheel", Fault.GARBAGE, after=9)
    assert "Trying again" in lab.run().warnings[0]
    assert describe(lab.scan)["complete"]


@pytest.mark.parametrize(
    ("instrument", "device", "fault"),
    [
        ("camera", "camera", Fault.HANG),
        ("camera", "wheel", Fault.NO_REPLY),
        ("goniometer", "stage", Fault.NO_MOVE),
    ],
)
def test_a_lasting_fault_names_the_device_and_leaves_things_safe_and_resumable(
    lab, instrument, device, fault
):
    bench = lab.plan(instrument)
    bench.faults.inject(device, fault, after=7, times=math.inf)
    with pytest.raises(InstrumentError, match=f"The {device}"):
        lab.run()
    assert not bench.shutter_open
    bench.faults.clear()
    lab.run(resume=True)
    assert describe(lab.scan)["complete"]


def test_a_write_error_closes_the_shutter_and_keeps_what_was_stored(lab, monkeypatch):
    bench, append = lab.plan(), ScanWriter.append

    def fill_up(writer, entries, remaining):
        if writer.frames_done:
            raise StorageError("No space left on device")
        append(writer, entries, remaining)

    monkeypatch.setattr(ScanWriter, "append", fill_up)
    with pytest.raises(StorageError):
        lab.run()
    assert not bench.shutter_open
    assert describe(lab.scan, verify=True)["damaged"] == [] != lab.readings()


def test_the_command_judges_the_references_first_and_ends_with_the_verdict(tmp_path, write_plan, cli):
    printed = cli("capture", write_plan(tmp_path), "-o", tmp_path / "scan.h5")
    assert printed.index("references pass") < printed.index("Wrote") < printed.index("PASS (SIMULATED")
    assert "already complete" in cli(
        "capture", tmp_path / "plan.toml", "-o", tmp_path / "scan.h5", "--resume"
    )


def test_a_bad_chart_is_reported_before_the_painting_is_asked_for(lab, capsys):
    bench = lab.plan()
    bench.set_scene("chart", "", bench.scene("flat"))
    with pytest.raises(KeyboardInterrupt):
        lab.run(stop_at="canvas")
    CaptureVerdicts(lab.scan).judge_references()
    assert "DO NOT PASS" in capsys.readouterr().out


def start(plan, scan):
    command = [
        "-c",
        "from spectrarig.app.cli import main; main()",
        "capture",
        plan,
        "-o",
        scan,
        "--resume",
        "--no-verdict",
    ]
    return subprocess.Popen(
        [sys.executable, *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def wait_for_readings(scan, count, process):
    while not (scan.exists() and describe(scan)["frames_done"] >= count):
        assert process.poll() is None
        time.sleep(0.005)
    return describe(scan)["frames_done"]


TWO_BANDS = [{"name": name, "slot": slot} for slot, name in enumerate("ab", 1)]
SIMULATED = {"driver": "simulated"}
RIGS = {
    "wheel": ("camera", {}, {"chart": None, "frames": 12}),
    "lights": (
        "camera",
        {
            "wheel": None,
            "shutter": None,
            "filters": None,
            "lights": SIMULATED,
            "bands": [{"name": str(nm), "light": nm} for nm in (450, 550)],
        },
        {"chart": None, "frames": 6},
    ),
    "tiles": (
        "camera",
        {"filters": TWO_BANDS, "easel": SIMULATED, "optics": {"field_mm": [3, 2]}, "travel": {"settle_s": 0}},
        {"chart": None, "frames": 2, "objects": [{"name": "canvas", "size_mm": [5, 3.5]}]},
    ),
    "incidences": (
        "goniometer",
        {"lamp_stage": SIMULATED, "geometry": {"settle_s": 0, "incidence_deg": 40}},
        {"angles": ["40as40", "41as40"], "frames": 4},
    ),
}


@pytest.mark.parametrize("kind", RIGS)
def test_a_killed_capture_loses_nothing_and_resumes(tmp_path, write_plan, cli, kind):
    instrument, rig, keys = RIGS[kind]
    timing = {"real_time": True, "readout_s": 0, "wheel_move_s": 0}
    plan, scan = (
        write_plan(tmp_path, instrument, rig=rig | {"simulation": timing}, **keys),
        tmp_path / "scan.h5",
    )
    with start(plan, scan) as process:
        seen = wait_for_readings(scan, random.Random(kind).randint(6, 14), process)
        assert "Another capture" in cli("capture", plan, "-o", scan, "--resume", status=2)
        process.kill()
    facts = json.loads(cli("info", scan, "--json", "--verify"))
    assert facts["frames_planned"] > facts["frames_done"] >= seen

    write_plan(tmp_path, instrument, rig=rig, **keys)
    capture(plan, scan, resume=True)
    session = load_session(plan)
    with open_scan(scan) as stored:
        taken = Counter((each.target, each.position) for each in stored.current(Role.OBJECT))
    assert taken == {
        (each.name, at): keys["frames"] for each in session.samples for at in session.positions_of(each.name)
    }
    assert describe(scan, verify=True)["damaged"] == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["plan.toml", "rig.toml", "scan.h5"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
def test_ctrl_c_says_how_to_continue(tmp_path, write_plan):
    plan = write_plan(tmp_path, rig={"simulation": {"real_time": True, "readout_s": 0, "wheel_move_s": 0.1}})
    with start(plan, tmp_path / "scan.h5") as process:
        wait_for_readings(tmp_path / "scan.h5", 1, process)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), b"--resume" in process.stderr.read()) == (130, True)


@pytest.mark.parametrize(
    "name", [each for each in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, each)]
)
def test_a_closed_terminal_or_a_kill_closes_the_shutter(lab, name):
    bench, number = lab.plan(), getattr(signal, name)
    previous, frame = signal.signal(number, signal.SIG_DFL), bench.frame

    def hang_up(exposure_s):
        if bench.shutter_open:
            signal.raise_signal(number)
        return frame(exposure_s)

    bench.frame = hang_up
    with pytest.raises(KeyboardInterrupt):
        lab.run()
    assert not bench.shutter_open
    assert signal.signal(number, previous) is signal.SIG_DFL
