"""Rigs beyond a wheel or an arm: lights, colour cameras, tiles, focus and a moving lamp."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.acquisition import CameraRig, CoatingsPlan, PaintingPlan, capture, load_session
from spectrarig.acquisition.run.focus import find_peak
from spectrarig.instruments import InstrumentError
from spectrarig.simulators import Fault, Scene
from spectrarig.spectra import Geometry, InputError
from spectrarig.storage import Role, describe, open_scan

SIMULATED = {"driver": "simulated"}
CAMERA = SIMULATED | {"width_px": 192, "height_px": 128}
TWO_FILTERS = [
    {"name": "green", "slot": 1, "wavelength_nm": 550},
    {"name": "red", "slot": 2, "wavelength_nm": 650},
]
LEDS = {
    "shutter": None,
    "wheel": None,
    "filters": None,
    "lights": SIMULATED,
    "bands": [{"name": f"{nm}nm", "light": nm} for nm in (365, 450, 940)],
}
EASEL = {"easel": SIMULATED, "filters": TWO_FILTERS, "optics": {"field_mm": [96, 64]}}
LARGE = [{"name": "canvas", "size_mm": [165, 110]}]


def test_lights_are_off_whenever_a_person_is_asked_and_for_darks(lab):
    bench = lab.plan(rig=LEDS)
    lab.run()
    assert bench.settings["lights"] == "off"
    with open_scan(lab.scan) as scan:
        assert [(each.name, each.wavelength_nm) for each in scan.header.bands][::2] == [
            ("365nm", 365),
            ("940nm", 940),
        ]
        assert all(np.median(scan.read(each)) < 0.02 * 16383 for each in scan.current(Role.DARK))
        assert all(np.median(scan.read(each)) > 0.3 * 16383 for each in scan.current(Role.FLAT))


def test_the_ultraviolet_limit_is_kept_before_the_painting_is_asked_for_and_over_retakes(lab):
    lab.plan(rig=LEDS, exposure={"max_ultraviolet_s": 0.1})
    with pytest.raises(InputError, match="under ultraviolet"):
        lab.run()
    assert lab.readings(Role.CHART) and not lab.readings(Role.OBJECT)
    (white,) = (each for each in lab.readings(Role.WHITE) if each.position.setup == "365nm")
    bench = lab.plan(rig=LEDS, exposure={"max_ultraviolet_s": 1.5 * (white.exposure_s + 0.4)})
    done = capture(lab.path, lab.scan, bench=bench, resume=True)
    assert done.ultraviolet_s["canvas"] == pytest.approx(white.exposure_s + 0.4, rel=0.05)
    with pytest.raises(InputError, match="under ultraviolet"):
        lab.run(retake=["365nm"])


def test_fluorescence_is_kept_and_metered_on_the_painting(lab):
    bands = [
        {"name": "green", "light": 550, "filter": "green"},
        {"name": "glow", "light": 365, "filter": "green"},
    ]
    lab.plan(rig={"lights": SIMULATED, "filters": TWO_FILTERS[:1], "bands": bands})
    lab.run()
    with open_scan(lab.scan) as scan:
        assert [each.use for each in scan.header.bands] == ["estimate", "keep"]
        assert 0.6 < np.percentile(scan.read(scan.current(Role.OBJECT)[1]), 99.7) / 16383 < 0.9


def test_a_colour_camera_gives_three_bands_a_shot_and_no_colour_clips(lab):
    lab.plan(
        rig={
            "camera": SIMULATED | {"width_px": 600, "height_px": 400, "bayer_pattern": "GRBG"},
            "filters": TWO_FILTERS,
        },
        chart=None,
    )
    lab.run()
    with open_scan(lab.scan) as scan:
        assert scan.header.colour_pattern == ("GR", "BG")
        assert [(each.setup, each.channel) for each in scan.header.bands][2:4] == [
            ("green", "blue"),
            ("red", "red"),
        ]
        for white in map(scan.read, scan.current(Role.WHITE)):
            assert (
                0.69
                < max(np.percentile(white[y::2, x::2], 99) for y in (0, 1) for x in (0, 1)) / 16383
                < 0.89
            )


def test_a_camera_that_claims_more_bits_than_it_has_is_still_exposed_well(lab):
    bench = lab.plan(rig={"camera": CAMERA | {"bit_depth": 16}})
    frame = bench.frame
    bench.frame = lambda exposure_s: frame(exposure_s) // 4
    lab.run()
    with open_scan(lab.scan) as scan:
        assert all(
            0.69 < np.percentile(scan.read(each), 99) / 16383 < 0.89 for each in scan.current(Role.WHITE)
        )


@given(st.floats(1, 900), st.floats(1, 900), st.floats(0.05, 0.8))
def test_tiles_cover_the_painting_with_the_overlap_and_none_to_spare(width_mm, height_mm, overlap):
    rig = CameraRig(camera=CAMERA, wheel=SIMULATED, shutter=SIMULATED, **EASEL)
    plan = PaintingPlan(rig=rig, overlap=overlap, objects=[{"name": "a", "size_mm": (width_mm, height_mm)}])
    tiles = load_session(plan).tiles.get("a", ())
    for axis, size_mm, field_mm in (("x_mm", width_mm, 96), ("y_mm", height_mm, 64)):
        starts_mm = sorted({getattr(tile, axis) for tile in tiles} | {0})
        assert starts_mm[-1] + field_mm >= size_mm - 1e-3
        assert np.all(np.diff(starts_mm) <= field_mm * (1 - overlap) + 2e-3)
        assert (
            len(starts_mm) == 1 or field_mm + (len(starts_mm) - 2) * field_mm * (1 - overlap) < size_mm + 1e-3
        )


def test_tiles_share_one_set_of_references_and_one_can_be_retaken(lab):
    travel = {"origin_mm": [-20, 5], "x_reversed": True}
    lab.plan(
        rig=EASEL | {"travel": travel, "simulation": {"stage_error_mm": 2, "rotation_deg": 1}}, objects=LARGE
    )
    assert lab.run().prompts == ["white", "flat", "chart", "canvas", "closing_white"]
    places = [
        (each.position.tile.label, each.commanded["easel_x"], each.read_back["easel_y"])
        for each in lab.readings(Role.OBJECT)[::2]
    ]
    assert places == [("r1c1", -20, 5), ("r1c2", -89, 5), ("r2c2", -89, 51), ("r2c1", -20, 51)]
    added = [each for each, _ in lab.run(retake=["r2c1"]).entries if each.role is Role.OBJECT]
    assert [each.position.label for each in added] == ["green, tile r2c1", "red, tile r2c1"]


def test_a_painting_beyond_the_easels_limits_is_refused_before_any_move(lab):
    bench = lab.plan(rig=EASEL | {"easel": SIMULATED | {"x_limits_mm": [0, 60]}}, objects=LARGE)
    with pytest.raises(InputError, match="cannot reach tile r1c2"):
        lab.run()
    assert not bench.axes["easel"].homed and not lab.scan.exists()


FAR_ORIGIN = EASEL | {"travel": {"origin_mm": [60, 40]}}


@pytest.mark.parametrize(
    ("moves_made", "stalls", "tiles_stored"), [(0, 1, 0), (1, 1, 0), (0, math.inf, 0), (3, 1, 2)]
)
def test_an_easel_that_stalls_on_any_move_is_caught_by_the_picture(lab, moves_made, stalls, tiles_stored):
    bench = lab.plan(rig=FAR_ORIGIN, objects=LARGE, chart=None)
    bench.faults.inject("easel", Fault.STALL, after=moves_made, times=stalls)
    with pytest.raises(InstrumentError, match="not where it reports"):
        lab.run()
    assert len({each.position.tile for each in lab.readings(Role.OBJECT)}) == tiles_stored


def test_an_easel_that_runs_the_other_way_is_caught_by_the_picture(lab):
    lab.plan(rig=EASEL, objects=LARGE, chart=None).easel_signs = (-1, 1)
    with pytest.raises(InstrumentError, match="not where it reports"):
        lab.run()


def test_a_resumed_or_retaken_tile_is_checked_against_a_stored_neighbour(lab):
    bench = lab.plan(rig=FAR_ORIGIN, objects=LARGE, chart=None)
    bench.faults.inject("wheel", Fault.NO_MOVE, after=6, times=3)
    with pytest.raises(InstrumentError, match="wheel"):
        lab.run()
    half_done = [each.position.label for each in lab.readings(Role.OBJECT)]
    assert half_done == ["green, tile r1c1", "red, tile r1c1", "green, tile r1c2"]

    for options, first in (
        ({"resume": True}, "green, tile r1c2"),
        ({"retake": ["r2c1:red"]}, "red, tile r2c1"),
    ):
        before = lab.readings()
        bench.axes["easel"].lost = (20, 0)
        with pytest.raises(InstrumentError, match="not where it reports"):
            lab.run(**options)
        assert lab.readings() == before
        bench.axes["easel"].lost = (0, 0)
        assert lab.run(**options).entries[0][0].position.label == first


def test_plain_paint_is_not_taken_for_a_stall(lab):
    bench = lab.plan(rig=EASEL | {"simulation": {"vignetting": 0.3}}, objects=LARGE, chart=None)
    scene = bench.scene("object", "canvas")
    bench.set_scene("object", "canvas", Scene(np.zeros_like(scene.index), scene.palette * 0 + 0.03))
    lab.run()
    assert describe(lab.scan)["complete"]


@given(st.floats(-1.8, 1.8), st.floats(0.03, 1))
def test_the_peak_of_a_focus_curve_is_found(best, width):
    found = find_peak(lambda place: 1 / math.hypot(1, (place - best) / width), -2, 2)
    assert found == pytest.approx(best, abs=0.1 * width)
    assert find_peak(lambda place: place + 3, -2, 2) is None


def test_autofocus_finds_each_bands_plane_and_a_resume_keeps_it(lab):
    bench = lab.plan(rig={"focus": SIMULATED, "filters": TWO_FILTERS, "simulation": {"focus_spread_mm": 0.7}})
    with pytest.raises(KeyboardInterrupt):
        lab.run(stop_at="canvas")
    assert lab.run(resume=True).prompts == ["canvas", "closing_white"]
    found = {(each.position.setup, each.position.focus_mm) for each in lab.readings() if each.position.setup}
    assert len(found) == 2
    assert dict(found) == pytest.approx(bench.best_focus_mm, abs=0.04)


def test_each_incidence_has_its_own_whites_and_blocked_ranges(lab):
    bench = lab.plan(
        "goniometer",
        rig={"lamp_stage": SIMULATED, "geometry": {"lamp_offset_deg": 100}},
        angles=["15as-15", "15as45", "45as15"],
    )
    lab.run()
    whites = lab.readings(Role.WHITE)
    assert [(each.position.label, each.read_back["lamp_stage"]) for each in whites] == [
        ("15as45", 115),
        ("15as-15", 115),
        ("45as15", 145),
    ]
    assert bench.incidence_deg == pytest.approx(45, abs=0.5)
    lab.plan("goniometer", rig={"lamp_stage": SIMULATED}, angles=None, incidences_deg=[15])
    views = {each.geometry.view_deg for each in load_session(lab.path).positions}
    assert views == set(range(10, 171)) - set(range(66, 85)) - set(range(96, 115))


def test_a_black_glass_can_be_scanned_through_the_glare(lab):
    lab.plan("goniometer", angles=[132, 135, 138], panels=["black glass"], specular=True)
    lab.run()
    assert min(lab.readings(Role.OBJECT), key=lambda each: each.exposure_s).position.geometry == Geometry(135)


def test_a_probe_is_put_on_each_spot_of_a_list(lab, tmp_path):
    (tmp_path / "spots.csv").write_text("Name;x;y\nsky;1;2\n# sea;2;2\n#3;3;4\n")
    lab.plan("goniometer", rig={"stage": None}, angles=None, panels="spots.csv")
    assert lab.run().prompts == ["white", "sky", "#3", "closing_white"]


def test_a_list_of_panels_gives_their_lots_and_masters_and_nothing_is_ignored_unsaid(lab, tmp_path):
    (tmp_path / "panels.csv").write_text("Name,Lot,Master,Oven\nred 1,L7,red,2\n")
    lab.plan(
        "goniometer", panels="panels.csv", rig={"simulation": {"vignetting": 0.2, "zero_error_deg": 0.1}}
    )
    unused_key, unused_column = lab.run().warnings
    assert unused_key.endswith("does not use simulation.vignetting.") and "'Oven'" in unused_column
    assert describe(lab.scan)["objects"] == [{"name": "red 1", "batch": "L7", "standard": "red"}]


def test_a_plan_can_be_built_in_python_and_the_stored_one_is_valid(tmp_path, write_plan):
    rig = {"spectrometer": SIMULATED, "stage": SIMULATED, "shutter": SIMULATED}
    plans = {
        CoatingsPlan: CoatingsPlan(rig=rig, angles=["45as15"], panels=["a"]),
        PaintingPlan: write_plan(tmp_path, chart={"reference": "colorchecker", "grid": "6x4"}),
    }
    for kind, plan in plans.items():
        with open_scan(capture(plan, tmp_path / f"{kind.__name__}.h5").path) as scan:
            assert kind.model_validate(scan.header.plan) == load_session(plan).plan
