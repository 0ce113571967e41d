import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from spectrarig.base import InputError
from spectrarig.estimation.pigments import Palette, classifier
from spectrarig.estimation.pigments.scattering import _Tints
from spectrarig.processing.analysis.maps import map_pigments
from spectrarig.processing.analysis.pigments import PaintFinder
from spectrarig.processing.windows import Region
from spectrarig.spectra import Spectra, read_spectra, wavelength_grid
from spectrarig.storage import open_result


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(classifier, "_MIXTURES", 20_000)
    monkeypatch.setattr(classifier, "_STEPS", 500)


def coloured_shares(amounts):
    return amounts[..., :-1] / amounts[..., :-1].sum(axis=-1, keepdims=True)


def test_the_map_is_mostly_right_and_knows_when(canvas, cli, tmp_path):
    printed = cli(
        "analyse", "pigments", canvas.result, "--palette", canvas.palette_file, "-o", tmp_path / "m.h5"
    )
    assert "Candidates only" in printed
    with h5py.File(tmp_path / "m.h5") as file:
        assert list(file["paint"].asstr()) == [*canvas.palette.names, "none of these"]
        stated = file["probability"][..., :8]
    present = coloured_shares(canvas.amounts) > 0.15
    assert np.take_along_axis(present, stated.argmax(axis=-1, keepdims=True), -1).mean() > 0.8
    for low, high in ((0, 0.2), (0.2, 0.8), (0.8, 1)):
        given = (stated >= low) & (stated <= high)
        assert present[given].mean() == pytest.approx(stated[given].mean(), abs=0.1)
    cli("report", tmp_path / "m.h5", "-o", tmp_path / "m.html")
    assert canvas.palette.names[0] in (tmp_path / "m.html").read_text("utf-8")


@pytest.fixture(scope="module")
def primaries(paintings, reference_data, studio):
    """Stripes of yellow, red, blue, and yellow with blue, each from a pale tint down to full strength."""
    every = paintings.random_palette(reference_data, "gamblin", 42, np.random.default_rng(0))
    wanted = "Cadmium Yellow Light", "Quinacradone Red", "Cobalt Blue"
    rows = [next(row for row, name in enumerate(every.names) if name.startswith(word)) for word in wanted] + [
        -1
    ]
    palette = paintings.Palette(
        ["yellow", "red", "blue", "white"], every.absorption[rows], every.scattering[rows]
    )
    stripes, strength = (
        np.repeat([*np.eye(3), [0.5, 0, 0.5]], 16, axis=0),
        np.linspace(0.3, 1, 48)[:, None, None],
    )
    amounts = np.dstack([strength * stripes, np.broadcast_to(1 - strength, (48, 64, 1))])
    return studio.result(palette.mixed(amounts)), Spectra(
        tuple(palette.names), paintings.GRID, palette.masstones
    )


def test_a_mixture_is_named_as_both_its_paints(primaries):
    with open_result(primaries[0]) as result:
        first, second, third, *_ = PaintFinder(result, primaries[1]).candidates(Region(52, 20, 8, 2))
    assert {first.name, second.name} == {"yellow", "blue"}
    assert second.probability > 0.5 > third.probability


def test_a_missing_paint_is_none_of_these_and_twins_are_named(primaries, tmp_path):
    result, palette = primaries
    lacking = Spectra(
        ("yellow", "twin", "blue", "white"), palette.wavelengths_nm, palette.values[[0, 0, 2, 3]]
    )
    record = map_pigments(result, tmp_path / "m.h5", lacking)
    with open_result(tmp_path / "m.h5") as maps:
        unexplained = maps.layer("probability")[:].argmax(axis=-1) == 4
    assert unexplained[:, 16:32].mean() > 0.9 and unexplained[:, 32:].mean() < 0.1
    assert record.alike == (("yellow", "twin"),)


def test_an_infrared_band_tells_two_blacks_apart(studio, tmp_path):
    grid = wavelength_grid(400, 1000, 10)
    spectra = np.array([np.full(61, 0.05), np.interp(grid, [720, 850], [0.05, 0.7]), np.full(61, 0.9)])
    infrared = np.tile(np.repeat([0.05, 0.7], 32), (48, 1))
    scan = studio.scan(np.full((48, 64, 31), 0.05), kept=infrared)
    record = map_pigments(
        studio.process(scan), tmp_path / "m.h5", Spectra(("carbon", "dye", "white"), grid, spectra)
    )
    with open_result(tmp_path / "m.h5") as maps:
        likeliest = maps.layer("probability")[..., :2].argmax(axis=-1)
    assert len(record.bands) == 6
    assert np.mean(likeliest == (infrared > 0.5)) > 0.95


def test_spectrum_shortlists_a_large_library(primaries, reference_data, cli, tmp_path):
    library = reference_data / "paints/gamblin_43.csv"
    printed = cli("spectrum", primaries[0], "--region", "36,44,8,4", "--pigments", library)
    assert "Cobalt Blue" in printed.split("probability")[1].splitlines()[2]
    with pytest.raises(InputError, match="limit for a map is 32"):
        map_pigments(primaries[0], tmp_path / "m.h5", read_spectra(library))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("Indigo tint", np.nan),
        ("indigo_tint2", np.nan),
        ("Indigo", np.nan),
        ("Indigo 10%", 0.1),
        ("Indigo (2,5 %)", 0.025),
        ("Indigo + 80% white", 0.2),
        ("Indigo + 80% titanium white", 0.2),
        ("Indigo 10% in white", 0.1),
        ("Indigo 10% + white", 0.1),
        ("Indigo 10% + 90% white", 0.1),
        ("Indigo + white 10%", np.nan),
        ("Indigo 10% white 90%", np.nan),
        ("Indigo 10% over white", np.nan),
        ("Indigo (white:indigo 9:1)", np.nan),
        ("Indigo + white 1:3", 0.25),
    ],
)
def test_tints_are_known_by_their_names(rig, name, share):
    values = np.outer([0.3, 0.05, 0.2, 0.9], np.ones(31))
    palette = Palette.of(Spectra((name, "Indigo", "Indigo hue", "Flake"), rig.grid, values))
    assert palette.names == ("Indigo", "Indigo hue", "Flake") and palette.white_rows == [2]
    assert_allclose(palette.masstones[0], 0.05)
    assert_allclose([tint.share for tint in palette.paints[0].tints], [share])


def test_the_slopes_of_the_tints_are_their_finite_differences(rig):
    tints = _Tints(Palette.of(Spectra(("a", "b", "c"), rig.grid, rig.chart[12:15])), rig.system.T)
    sizes, step = np.random.default_rng(0).normal(0, [[[0.3]], [[1e-6]]], (2, 3, 5))
    difference = tints.at(sizes + step)[0] - tints.at(sizes - step)[0]
    assert_allclose(tints.at(sizes)[1] @ step.ravel(), difference / 2, atol=1e-11)
