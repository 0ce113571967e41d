import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from spectrarig.simulators import FINE_NM, EaselBench, GoniometerBench, painting
from spectrarig.simulators.optics import fluorescence_response, led


def lit(role, **options):
    bench = EaselBench((96, 128), misalignment_px=0, **options)
    bench.place(role)
    bench.shutter_open, bench.slot = True, 3
    return bench


def net(bench, exposure_s):
    frame = bench.frame(exposure_s).astype(float)
    bench.shutter_open = False
    dark = bench.frame(exposure_s)
    bench.shutter_open = True
    return frame - dark


def test_signal_is_proportional_to_exposure():
    bench = lit("flat")
    assert np.median(net(bench, 0.02)) / np.median(net(bench, 0.01)) == pytest.approx(2, rel=0.005)


def test_variance_grows_with_signal_as_shot_noise_does():
    bench = lit("flat")
    variances = [np.var(bench.frame(time_s) - bench.frame(time_s).astype(float)) for time_s in (0.01, 0.03)]
    assert variances[1] / variances[0] == pytest.approx(3, rel=0.08)


@pytest.mark.parametrize("bit_depth", [12, 14])
def test_the_sensor_clips_at_its_bit_depth(bit_depth):
    assert set(lit("flat", bit_depth=bit_depth).frame(1).ravel()) == {2**bit_depth - 1}


def test_a_patch_over_the_flat_follows_equation_1():
    bench = lit("chart")
    scene, chart = bench.scene("chart"), net(bench, 0.03)
    bench.place("flat")
    ratio = chart / net(bench, 0.03) * bench.scene("flat").palette.mean()
    for patch in (3, 16, 19):
        expected = np.average(scene.palette[patch], weights=bench.system[3])
        assert np.median(ratio[scene.index == patch]) == pytest.approx(expected, rel=0.015)


def test_the_painting_is_repeatable_varied_and_physical():
    first, again, other = (painting((60, 90), seed).reflectance(FINE_NM[::10]) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).mean() > 0.02
    assert 0 < first.min() < 0.05 < 0.7 < first.max() < 1


def test_the_arm_has_play_a_shadow_and_glare():
    bench = GoniometerBench()
    bench.place("object", "solid red")
    bench.shutter_open = True

    def visit(angle_deg):
        bench.arm.start_move(angle_deg)
        bench.clock.sleep(60)
        return bench.arm.view_deg(), bench.spectrum(0.05)

    assert visit(100)[0] == pytest.approx(100)
    visit(110)
    assert visit(100)[0] == pytest.approx(100 + bench.arm.backlash_deg)
    assert visit(45)[1].max() < 1000 < visit(90)[1].max() < visit(135)[1].max() == 65535


def test_the_drawing_shows_only_in_the_infrared_and_retouchings_only_under_ultraviolet():
    lamps = {"red": led(660), "infrared": led(940), "ultraviolet": led(365)}
    passes = {"red": FINE_NM > 0, "infrared": FINE_NM > 0, "ultraviolet": FINE_NM > 440}
    bench = EaselBench(
        (200, 300),
        {name: lamp * passes[name] for name, lamp in lamps.items()},
        setups={name: {"lights": name} for name in lamps},
        has_shutter=False,
        misalignment_px=0,
    )
    bench.fluorescence = {name: fluorescence_response(lamp, passes[name]) for name, lamp in lamps.items()}
    dark = bench.frame(0.02)
    assert np.median(dark) < 200, "the lights start off"
    pictures = {}
    for name, exposure_s in {"red": 0.02, "infrared": 0.02, "ultraviolet": 0.5}.items():
        bench.settings["lights"] = name
        pictures[name] = bench.frame(exposure_s) - float(np.median(dark))

    def contrast(name):  # The house's floor against the field just above and below it.
        return pictures[name][156, 138:162].mean() / pictures[name][[152, 160], 138:162].mean()

    assert contrast("infrared") < 0.75 and contrast("red") == pytest.approx(1, abs=0.1)
    glow = pictures["ultraviolet"]
    assert np.median(glow) > 1000 and 0.001 < np.mean(glow < 0.3 * np.median(glow)) < 0.03


@pytest.mark.parametrize("pattern", ["RGGB", "GBRG"])
def test_each_site_of_a_colour_camera_sees_its_own_colour(pattern):
    bench = EaselBench((96, 128), bayer_pattern=pattern, misalignment_px=0)
    bench.place("flat")
    bench.shutter_open = True
    sites = net(bench, 0.02).reshape(48, 2, 64, 2)
    expected = bench.system[1].sum(axis=1)[["RGB".index(letter) for letter in pattern]]
    levels = np.median(sites, axis=(0, 2)).ravel()
    assert levels / levels.sum() == pytest.approx(expected / expected.sum(), rel=0.02)


def test_gain_multiplies_the_counts_and_vignetting_darkens_the_corners():
    bench = lit("flat")
    plain = net(bench, 0.01)
    bench.gain, bench.vignetting = 2, 0.4
    ratio = net(bench, 0.01) / plain
    assert np.median(ratio[44:52, 60:68]) == pytest.approx(2, rel=0.02)
    assert np.median(ratio[:3, :3]) == pytest.approx(1.2, rel=0.05)


def test_a_tile_shows_the_part_of_the_painting_that_its_projection_says():
    bench = EaselBench((96, 128), radial_px=4, misalignment_px=2)
    bench.painting_mm, bench.corner_mm, bench.easel_signs = (40, 30), (-100, -50), (1, -1)
    bench.stage_error_mm, bench.rotation_deg, bench.distortion = 0.3, 1, 0.01
    bench.axes["easel"].put(-85, -62)
    bench.shutter_open, bench.slot = True, 5
    scene, frame = bench.scene("object"), net(bench, 0.02)
    x, y = bench.projection(5).scene_xy(*np.meshgrid(np.arange(128), np.arange(96)))
    assert (x.mean() - scene.margin_px, y.mean() - scene.margin_px) == pytest.approx((213.5, 167.5), abs=5)
    truth = (scene.palette @ bench.system[5])[scene.index]

    def likeness(dx):
        return np.corrcoef(map_coordinates(truth, [y, x + dx], order=1).ravel(), frame.ravel())[0, 1]

    assert likeness(0) > max(likeness(-0.5), likeness(0.5), 0.97)


def test_each_band_is_sharpest_in_its_own_plane():
    bench = EaselBench((96, 128), focus_spread_mm=2, misalignment_px=0)
    bench.shutter_open = True

    def sharpness(focus_mm):
        bench.axes["focus"].put(focus_mm)
        return np.abs(np.diff(net(bench, 0.03))).mean()

    for bench.slot, best_mm in ((1, -1), (5, 1)):
        assert max((-1.5, -1, -0.5, 0.5, 1, 1.5), key=sharpness) == best_mm


def test_a_black_glass_shows_the_stages_zero_and_a_tile_the_wavelength_shift():
    bench = GoniometerBench(30)
    bench.shutter_open, bench.zero_error_deg = True, 0.5
    bench.place("object", "black glass")

    def level(stage_deg):
        bench.arm.put(stage_deg)
        return bench.radiance(np.array([550.0]))[0]

    assert max(np.arange(116, 124, 0.25), key=level) == 119.5
    assert level(90) < 1e-4 * level(119.5) < 1e-4 * 65535 / 0.002
    bench.place("object", "stable tile")
    true = bench.radiance(np.array([562.0]))
    bench.wavelength_shift_nm = 2
    assert bench.radiance(np.array([560.0])) == pytest.approx(true, rel=1e-3)
