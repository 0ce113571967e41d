from importlib.resources import files

import numpy as np
import pytest

from spectrarig.acquisition import capture, init, load_session, write_short_plan
from spectrarig.spectra import InputError
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import open_scan

SIMULATED = {"driver": "simulated"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"operater": "Ann"}, "unknown key 'operater'. Did you mean 'operator'?"),
        (
            {"references": {"dark_frame": 2}},
            "in references, unknown key 'dark_frame'. Did you mean 'dark_frames'?",
        ),
        ({"rig": {"camera": SIMULATED | {"bitdepth": 12}}}, "Did you mean 'bit_depth'?"),
        ({"rig": {"wheel": {"driver": "thorlabs-fw102"}}}, "Did you mean 'thorlabs-fw102c'?"),
        ({"rig": {"wheel": {"driver": "thorlabs-fw102c", "prot": "COM3"}}}, "Did you mean 'port'?"),
        (
            {"rig": {"filters": [{"name": "a", "slot": 1}, {"name": "b", "slot": 1}]}},
            "two filters have the slot 1",
        ),
        ({"objects": ["a", "a"]}, "'a' is listed 2 times"),
        ({"objects": ["a" * 121]}, "Shorten it"),
        ({"frames": 0}, "frames = 0 cannot be used"),
        ({"exposure": {"fixed_s": {"550": 0.1}}}, "Did you mean '550nm'?"),
        ({"chart": {"reference": "absent.csv"}}, "absent.csv"),
        ({"chart": {"reference": "colorchecker", "grid": "5x4"}}, "24"),
    ],
)
def test_a_bad_plan_gets_one_clear_error_and_writes_nothing(
    tmp_path, write_plan, unchanged, cli, changes, message
):
    plan = write_plan(tmp_path, **changes)
    with unchanged(tmp_path):
        assert message in cli("capture", plan, "-o", tmp_path / "scan.h5", "--dry-run", status=2)


@pytest.mark.parametrize(
    ("angle", "message"),
    [
        (45, "blocked range 35-55°"),
        ("45as0", "blocked range 125-145°"),
        (178, "limits"),
        ("15as15", "falls at 45°"),
    ],
)
def test_unreachable_angles_are_refused_before_anything_moves(tmp_path, write_plan, angle, message):
    with pytest.raises(InputError, match=message):
        load_session(write_plan(tmp_path, "goniometer", angles=[90, angle]))


def test_angles_may_be_written_either_way_and_default_to_the_papers(tmp_path, write_plan):
    listed = load_session(write_plan(tmp_path, "goniometer", angles=["45as-15", 25, "45as15", 120.0]))
    assert [each.geometry.view_deg for each in listed.positions] == [25, 120, 150]
    assert len(load_session(write_plan(tmp_path, "goniometer", angles=None)).positions) == 123


def test_a_certificate_is_interpolated_between_its_angles_but_not_beyond(tmp_path, write_plan):
    write_csv(
        tmp_path / "tile.csv", ["name", 380, 580, 780], [["45as15", 1.0, 1.0, 1.0], ["45as75", 0.9, 0.9, 0.9]]
    )
    options = {"references": {"white": "tile.csv"}}
    session = load_session(write_plan(tmp_path, "goniometer", angles=[90, 120], **options))
    np.testing.assert_allclose(session.spectra["white"].values[:, 0], [0.95, 1])
    with pytest.raises(InputError, match="covers 60-120°"):
        load_session(write_plan(tmp_path, "goniometer", angles=[25, 120], **options))


def test_init_writes_plans_that_load_and_never_overwrites(tmp_path, unchanged):
    shipped = {each.name for each in files("spectrarig.configs").iterdir() if each.name.endswith(".toml")}
    assert {path.name for path in init(tmp_path)} == shipped
    assert all(
        load_session(tmp_path / name).samples
        for name in shipped
        if "\nrig = " in (tmp_path / name).read_text("utf-8")
    )
    with unchanged(tmp_path), pytest.raises(InputError, match="already exists"):
        init(tmp_path)


@pytest.mark.parametrize("rig_is_gone", [False, True])
def test_a_short_plan_runs(tmp_path, write_plan, rig_is_gone):
    capture(
        write_plan(tmp_path, "goniometer", spots=2, panels=[{"name": "a", "batch": "L7"}]),
        tmp_path / "dense.h5",
    )
    if rig_is_gone:
        (tmp_path / "rig.toml").unlink()
    with open_scan(tmp_path / "dense.h5") as scan:
        write_short_plan(tmp_path / "short.toml", [25, 120], scan.header.details, ["a", "b"])
    capture(tmp_path / "short.toml", tmp_path / "short.h5")
    with open_scan(tmp_path / "short.h5") as scan:
        assert (scan.header.view_deg, scan.header.details["spots"]) == ((25, 120), 2)
        assert [each.batch for each in scan.header.objects] == ["L7", ""]


def test_check_lists_every_fault_at_once(tmp_path, write_plan, cli):
    assert "simulated wheel" in cli("check", write_plan(tmp_path))
    absent = {"port": str(tmp_path / "no-such-port")}
    rig = {"wheel": {"driver": "thorlabs-fw102c"} | absent, "shutter": {"driver": "thorlabs-sc10"} | absent}
    printed = cli("check", write_plan(tmp_path, rig=rig), status=3)
    assert all(
        part in printed for part in ("2 of the rig's 3", "The wheel", "The shutter", "camera is connected")
    )
