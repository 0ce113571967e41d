from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.simulators.coatings import Coating, Flakes, Pigment, coating_named, paper_panels
from spectrarig.spectra import delta_e76, to_lab, wavelength_grid
from spectrarig.spectra.geometry import PAPER_VIEW_DEG, Geometry

NM = wavelength_grid(380, 780, 5)


def test_aluminium_flakes_agree_with_scatmech():
    # NIST SCATMECH, Subsurface_Facet_BRDF_Model: index 0.96 + 6.69i, coat 1.5, exponential slopes of 0.15.
    paint = Coating("check", "metallic", (Flakes(coverage=1, slope=0.15),), Pigment(), Pigment())
    found = paint.reflectance(135 - np.array([-15, 15, 25, 45, 75, 110]), np.array([550.0]))
    assert found[:, 0] == pytest.approx([5.744, 4.227, 1.694, 0.257, 0.0153, 0.0009], rel=2e-3, abs=5e-5)


def test_a_film_reflects_most_at_a_quarter_wave_and_nothing_at_a_half():
    def head_on(waves):
        flake = Flakes(1, 0.1, core="mica", films=(("titania", waves * 550 / 2.4),))
        return flake.mirror(np.zeros((1, 1)), np.array([550.0])).ravel()

    assert head_on(0.25) == pytest.approx(((1.5 * 1.58 - 2.4**2) / (1.5 * 1.58 + 2.4**2)) ** 2)
    assert head_on(0.5) == pytest.approx(((1.5 - 1.58) / (1.5 + 1.58)) ** 2)


@given(st.floats(0.05, 0.5), st.floats(0.9, 3))
def test_slope_densities_hold_every_flake_at_the_stated_slope(slope, shape):
    slopes = np.linspace(0, 12, 60_000)
    rings = 2 * np.pi * slopes * Flakes(1, slope, shape).slope_density(slopes)
    assert np.trapezoid(rings, slopes) == pytest.approx(1, rel=1e-3)
    assert np.trapezoid(rings * slopes**2, slopes) == pytest.approx(slope**2, rel=1e-3)


def test_panels_are_named_and_repeatable():
    panels = paper_panels()
    assert [panel.kind for panel in panels] == ["metallic"] * 21 + ["pearl"] * 9
    assert coating_named("pearl-09") == panels[-1] != paper_panels(seed=1)[-1]
    assert coating_named("Solid red").kind == "solid"


def test_a_solid_hardly_changes_with_angle_and_a_metallic_flops():
    paints = [coating_named("solid"), *paper_panels()[:21]]
    solid, *metallics = (np.divide(*paint.reflectance([120, 25], NM).mean(axis=1)) for paint in paints)
    assert solid == pytest.approx(1, abs=0.12)
    assert min(metallics) > 1.5 and np.median(metallics) > 4


def test_a_batch_strays_in_proportion():
    paint = coating_named("metallic-03")
    master, same, near, far = (
        to_lab(each.reflectance(PAPER_VIEW_DEG, NM), NM)
        for each in (paint, paint.batch(1, 0), paint.batch(1, 1), paint.batch(1, 5))
    )
    assert np.array_equal(master, same)
    assert 0 < delta_e76(master, near).mean() < 1
    assert delta_e76(master, far).mean() == pytest.approx(5 * delta_e76(master, near).mean(), rel=0.2)


def test_the_panels_are_as_varied_as_the_papers():
    curves = np.concatenate([panel.reflectance(PAPER_VIEW_DEG, NM).T for panel in paper_panels()])
    variances = np.linalg.eigvalsh(np.cov(curves.T))
    assert 0.997 < variances[-7:].sum() / variances.sum() < 0.9992  # theirs hold 99.92 %


def test_a_colour_in_the_name_is_honoured():
    red, blue = (
        to_lab(coating_named(f"solid {word}").reflectance(90, NM)[0], NM) for word in ("red", "blue")
    )
    assert red[1] > 10 and blue[2] < -10


def test_lamp_and_detector_can_change_places():
    """Helmholtz reciprocity, which holds where spraying has left the flakes no lean."""
    pearl = coating_named("pearl-02")
    pearl = replace(pearl, flakes=tuple(replace(each, lean_deg=0) for each in pearl.flakes))
    there, back = pearl.at([Geometry(90 + 20, 65), Geometry(90 + 65, 20)], NM)
    assert there == pytest.approx(back, rel=1e-9)


def test_a_view_out_of_the_plane_is_the_same_on_both_sides_and_meets_the_plane():
    turned = [Geometry(110, 45, azimuth_deg) for azimuth_deg in (90, -90, 179.99, 0)]
    left, right, nearly, in_plane = coating_named("metallic-04").at(turned, NM)
    assert left == pytest.approx(right) and nearly == pytest.approx(in_plane, rel=1e-4)
    assert left != pytest.approx(in_plane, rel=0.01)
