from itertools import combinations

import numpy as np
import pytest

from spectrarig.estimation import ExposureLimits, Noise, choose_filters
from spectrarig.estimation.filters.search import ErrorModel, best_sets
from spectrarig.spectra import InputError, Spectra
from spectrarig.spectra.formats import write_csv
from spectrarig.spectra.optics import band_pass

pytestmark = pytest.mark.usefixtures("short_training")


@pytest.fixture
def catalogue(rig):
    curves = rig.band_passes(rig.grid, 9)
    curves *= 0.9 / curves.max(axis=1, keepdims=True)
    names = [f"{nm} nm" for nm in range(430, 671, 30)]
    # The first is the best green, but for passing a hundredth of the light.
    return Spectra(("dim", *names, "opaque"), rig.grid, np.vstack([curves[4] / 100, curves, 0 * curves[0]]))


def save(path, spectra):
    write_csv(
        path,
        ["name", *spectra.wavelengths_nm],
        [[n, *v] for n, v in zip(spectra.names, spectra.values, strict=True)],
    )
    return path


def test_the_search_finds_what_trying_every_set_finds(rig):
    rng = np.random.default_rng(0)
    systems = np.vstack([rig.band_passes(rig.grid, 7, width) for width in (40, 120)])
    model = ErrorModel(np.tile(rig.surfaces, (2, 1)), rig.grid, systems[:, None], Noise(read=0.003), rng)
    best = min(combinations(range(14), 3), key=lambda rows: model.errors_with_each(list(rows[:2]))[rows[2]])
    *_, chosen = best_sets(model.errors_with_each, np.ones(14, bool), [], 3, rng)
    assert sorted(chosen) == list(best)


def test_three_filters_are_blue_green_and_red_and_none_is_dark(catalogue):
    sets = choose_filters(catalogue, 3)
    blue, green, red = (int(name.split()[0]) for name in sets[-1].system.names)
    assert blue < 490 < green < 580 < red
    assert sets[0].rmse > sets[1].rmse > sets[2].rmse


def test_channels_read_together_count_as_filters_read_in_turn(rig):
    systems, paints = rig.band_passes(rig.grid, 6), np.tile(rig.surfaces, (2, 1))
    singly, in_threes = (
        ErrorModel(paints, rig.grid, systems.reshape(-1, n, 31), Noise(read=0.003), np.random.default_rng(0))
        for n in (1, 3)
    )
    assert in_threes.errors_with_each([0])[1] == pytest.approx(singly.errors_with_each([0, 1, 2, 3, 4])[5])


def test_a_colour_sensor_gets_the_pair_that_splits_its_channels(rig, cli, tmp_path):
    sensor = Spectra(
        ("B", "G", "R"), rig.grid, np.array([band_pass(rig.grid, nm, 90) for nm in (450, 540, 630)])
    )
    comb = 0.5 + 0.45 * np.sin(2 * np.pi * (rig.grid - 450) / 90)
    curves = np.array([comb, 1 - comb, np.full(31, 0.9), np.full(31, 0.5)])
    offered = Spectra(("comb", "other comb", "clear", "grey"), rig.grid, curves)
    printed = cli("filters", save(tmp_path / "f.csv", offered), "--sensor", save(tmp_path / "s.csv", sensor))
    pair = printed.split("the best 2")[1]
    assert "other comb" in pair and "clear" not in pair and "grey" not in pair


def test_an_owned_filter_stays_and_shows_its_cost(catalogue):
    sets = choose_filters(catalogue, 2, owned=["DIM"], exposure=ExposureLimits(longest=20))
    assert [len(each.system) for each in sets] == [1, 2]
    assert sets[1].exposures[sets[1].system.row_of("dim")] == 20


@pytest.mark.parametrize(
    ("count", "owned", "message"),
    [
        (11, [], "10 in spectra pass"),
        (1, ["dim", "430 nm"], "2 are owned"),
        (3, ["opaque"], "almost none"),
        (3, ["dimm"], "Did you mean"),
    ],
)
def test_impossible_requests_are_refused(catalogue, count, owned, message):
    with pytest.raises(InputError, match=message):
        choose_filters(catalogue, count, owned=owned)


def test_the_filters_command_plots_and_overwrites_nothing(catalogue, rig, cli, tmp_path):
    paints = Spectra(tuple(map(str, range(24))), rig.grid, rig.chart)
    command = ["filters", save(tmp_path / "f.csv", catalogue), "-k", 2, "--lamp", "A", "--own", "460 nm"]
    command += ["--paints", save(tmp_path / "paints.csv", paints), "-o", tmp_path / "plot.png"]
    assert "460 nm, " in cli(*command)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in cli(*command, status=2)


def test_compare_builds_a_camera_from_filters(catalogue, rig, cli, tmp_path):
    paints = save(tmp_path / "paints.csv", Spectra(tuple(map(str, range(24))), rig.grid, rig.chart))
    wheel = save(tmp_path / "wheel.csv", catalogue.take([1, 5, 9]))
    printed = cli("compare", paints, paints, "--filters", wheel, "--method", "we", "--noise")
    assert "3 bands, with noise" in printed and "paints (training)" in printed
    assert "--system" in cli("compare", paints, paints, status=2)
    assert "sees nothing" in cli(
        "compare", paints, paints, "--filters", save(tmp_path / "all.csv", catalogue), status=2
    )


def test_compare_gives_the_known_errors_on_real_paints(reference_data, cli):
    names = "chart_colorchecker_sg_140", "winsor_newton_240", "gamblin_43", "usgs_pigments_36"
    files = [reference_data / f"paints/{name}.csv" for name in names]
    printed = cli(
        "compare",
        *files,
        "--system",
        reference_data / "optics/five_band_system.csv",
        "--method",
        "we",
        "--method",
        "mre",
    )
    pooled = [
        float(mean)
        for line in printed.splitlines()
        if line.startswith("all test")
        for mean in line.split()[3::2]
    ]
    # From a separate implementation of Eqs. 16 and 20.
    assert pooled == pytest.approx([0.0184, 0.0173, 0.84, 0.93], rel=0.03)
