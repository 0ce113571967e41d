"""Whole captures through the drivers, which must give what the simulated devices give."""

import tomllib
from importlib.resources import files
from itertools import pairwise

import h5py
import numpy as np
import pytest

from spectrarig.instruments import InstrumentError
from spectrarig.processing import process
from spectrarig.simulators.emulators import plugged_in
from spectrarig.spectra import InputError
from spectrarig.spectra.geometry import PAPER_VIEW_DEG
from spectrarig.storage import Role, describe, open_scan

from .wires import SkippingClock, needs_terminals, on_terminal
from .workshop import Workshop, is_lit

PAINTING = {"chart": {"reference": "colorchecker", "grid": "6x4"}, "references": {}}
ALL_ANGLES = {"angles": [float(angle) for angle in PAPER_VIEW_DEG]}
SMALL_CAMERA = {"driver": "simulated", "width_px": 192, "height_px": 128, "bit_depth": 14}


def example(name):
    return tomllib.loads(files("spectrarig.configs").joinpath(name).read_text("utf-8"))


def reflectance(folder, *drivers, **options):
    with Workshop(folder, *drivers, **options) as shop:
        if arm := getattr(shop.bench, "arm", None):
            arm.speed_per_s = 200
        shop.capture()
        assert not shop.wrong_readings() and not shop.bench.shutter_open
    process(shop.scan, folder / "result.h5", method="we" if arm is None else None)
    with h5py.File(folder / "result.h5") as result:
        return result["reflectance"][()]


def painted(folder, rig_name, **options):
    """The example rig as shipped, but for its ports, its folder and a smaller sensor."""
    rig = example(rig_name)
    drivers = [f"{kind}.{rig[kind]['driver']}" for kind in ("camera", "wheel", "shutter")]
    return reflectance(
        folder, *drivers, plan=PAINTING, rig={"camera": SMALL_CAMERA, "filters": rig["filters"]}, **options
    )


def largest_difference(found, expected):
    """Between the means of 16 × 16 blocks: two captures never share their noise."""
    return np.abs((found - expected).reshape(8, 16, 12, 16, -1).mean(axis=(1, 3))).max()


@pytest.fixture(scope="module")
def simulated_painting(tmp_path_factory):
    return painted(tmp_path_factory.mktemp("painting"), "camera-rig.toml")


@pytest.fixture(scope="module")
def simulated_panel(tmp_path_factory):
    return reflectance(tmp_path_factory.mktemp("panel"), "stage.simulated", plan=ALL_ANGLES)


@pytest.mark.parametrize("name", ["camera-rig-hardware", "camera-rig-by-hand", "goniometer-rig-hardware"])
def test_an_example_rig_is_valid_as_shipped(tmp_path, cli, name):
    cli("init", tmp_path)
    plan = tmp_path / ("painting.toml" if name.startswith("camera") else "coatings.toml")
    plan.write_text(plan.read_text().replace(f'"{name.split("-")[0]}-rig.toml"', f'"{name}.toml"'))
    assert name in plan.read_text()
    assert "simulated shutter" in cli("check", plan, "--dry-run")


def test_a_painting_through_the_hardware_rig(tmp_path, simulated_painting):
    assert largest_difference(painted(tmp_path, "camera-rig-hardware.toml"), simulated_painting) < 0.005


def test_a_painting_by_hand_through_a_watched_folder(tmp_path, simulated_painting):
    assert largest_difference(painted(tmp_path, "camera-rig-by-hand.toml"), simulated_painting) < 0.005


@needs_terminals
def test_a_painting_over_real_serial_ports(tmp_path, simulated_painting):
    rig = {"camera": SMALL_CAMERA, "filters": example("camera-rig.toml")["filters"]}
    drivers = ("wheel.thorlabs-fw102c", "shutter.thorlabs-sc10")
    found = reflectance(tmp_path, *drivers, plan=PAINTING, rig=rig, clock=SkippingClock(), cable=on_terminal)
    assert largest_difference(found, simulated_painting) < 0.005


@pytest.mark.parametrize("cable", [pytest.param(on_terminal, marks=needs_terminals), plugged_in])
def test_all_123_angles_through_the_drivers(tmp_path, simulated_panel, cable):
    rig = example("goniometer-rig-hardware.toml")
    shipped = [f"{kind}.{rig[kind]['driver']}" for kind in ("spectrometer", "stage", "shutter")]
    others = ["spectrometer.ocean", "stage.newport-esp301", "shutter.thorlabs-sc10"]
    drivers, clock = (shipped, SkippingClock()) if cable is on_terminal else (others, None)
    found = reflectance(
        tmp_path, *drivers, plan=ALL_ANGLES, rig={"geometry": rig["geometry"]}, clock=clock, cable=cable
    )
    assert found.shape[:2] == (1, 123)
    assert np.abs(found / simulated_panel - 1).mean() < 0.005


@pytest.mark.parametrize(
    "drivers",
    [
        ["lights.manual"],
        ["presets.micromanager", "camera.micromanager"],
        ["easel.grbl", "camera.micromanager", "wheel.thorlabs-fw102c", "shutter.thorlabs-sc10"],
        ["easel.manual", "camera.watched-folder"],
        ["lamp_stage.manual", "stage.newport-esp300"],
    ],
    ids="+".join,
)
def test_a_mixture_of_drivers_stores_what_it_says_and_ends_dark(tmp_path, drivers):
    with Workshop(tmp_path, *drivers) as shop:
        shop.capture()
        assert not shop.wrong_readings() and not is_lit(shop.bench)
    assert describe(shop.scan)["complete"]


@pytest.mark.parametrize("driver", ["focus.micromanager", "focus.manual"])
def test_autofocus_through_a_driver_finds_each_bands_plane(tmp_path, driver):
    with Workshop(tmp_path, driver) as shop:
        shop.capture()
        assert not shop.wrong_readings()
    with open_scan(shop.scan) as scan:
        found_mm = {each.position.setup: each.position.focus_mm for each in scan.current(Role.OBJECT)}
    assert found_mm == pytest.approx(shop.bench.best_focus_mm, abs=0.05)


@pytest.mark.parametrize("driver", ["camera.watched-folder", "camera.micromanager"])
def test_a_colour_camera_gives_three_bands_for_each_filter(tmp_path, driver):
    filters = [
        {"name": "cyan", "slot": 1, "wavelength_nm": 470},
        {"name": "amber", "slot": 2, "wavelength_nm": 600},
    ]
    rig = {"camera": SMALL_CAMERA | {"bayer_pattern": "GRBG"}, "filters": filters}
    with Workshop(tmp_path, driver, rig=rig) as shop:
        shop.capture()
        assert not shop.wrong_readings()
    with open_scan(shop.scan) as scan:
        assert (len(scan.header.bands), scan.header.colour_pattern) == (6, ("GR", "BG"))


def test_an_angle_scan_by_hand_asks_only_for_changes(tmp_path):
    with Workshop(tmp_path, "spectrometer.watched-folder", "stage.manual", "shutter.manual") as shop:
        shop.capture()
        assert not shop.wrong_readings()
    for subject in ("arm", "shutter"):
        asked = [text for text in shop.person.requests if subject in text]
        assert len(asked) > 5 and all(before != after for before, after in pairwise(asked))


def test_a_manual_wheel_names_the_filter_once_for_all_its_frames(tmp_path):
    with Workshop(tmp_path, "wheel.manual", plan={"frames": 3}) as shop:
        shop.capture()
    asked = [text for text in shop.person.requests if "wheel" in text]
    assert asked[0] == "Turn the wheel to slot 1, filter 'blue'."
    assert len(asked) <= 4 * 3, "white, flat, object and closing white, each through three filters"


@pytest.mark.parametrize("ending", [KeyboardInterrupt(), InputError("Nobody is there.")])
def test_a_run_that_is_ending_asks_nothing_more(tmp_path, ending):
    with Workshop(tmp_path, "wheel.manual", "shutter.manual") as shop:
        ask, unanswered = shop.person.ask, []

        def leave_while_it_is_open(request):
            if shop.bench.shutter_open:
                unanswered.append(request)
                raise ending
            ask(request)

        shop.person.ask = leave_while_it_is_open
        with pytest.raises(InstrumentError, match=rf"(?s){ending}.*Close it now"):
            shop.capture()
    assert len(unanswered) == 1
