import numpy as np
import pytest

from spectrarig.simulators import FINE_NM, EaselBench, GoniometerBench, painting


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
