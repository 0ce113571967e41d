from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.base import InputError
from spectrarig.estimation.spots import compare_with_camera, guide
from spectrarig.processing import verify
from spectrarig.processing.analysis.spots import (
    Spot,
    guide_by_spots,
    load_spots,
    read_spots,
    suggest_spots,
    write_spots,
)
from spectrarig.spectra import Spectra, rmse
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import Mask, open_result


@pytest.fixture(scope="module")
def spots(canvas):
    return suggest_spots(canvas.result, 16, radius_px=1.5)


@pytest.fixture(scope="module")
def measured(paintings, canvas, spots):
    return paintings.probe(canvas.spectra, spots, np.random.default_rng(0), miss_px=0.2)


def checks(result):
    return {check.name: check for check in verify(result).checks}


def error(result, truth):
    with open_result(result) as opened:
        estimates, reach = opened.reflectance[:], opened.uncertainty[:][..., None] * opened.half_width_90
    return rmse(truth, estimates).mean(), np.mean(np.abs(estimates - truth) <= reach)


def test_the_spots_cover_the_paints_and_keep_apart(canvas, spots):
    main_paints = {canvas.amounts[spot.y, spot.x, :-1].argmax() for spot in spots}
    assert len(main_paints) >= 7
    places = np.array([spot.x + 1j * spot.y for spot in spots])
    assert np.sort(np.abs(places[:, None] - places))[:, 1].min() > 3


def test_no_spot_touches_a_masked_pixel(canvas, studio):
    glinting = canvas.spectra.copy()
    glinting[:, :64:8] = 3
    result = studio.result(glinting)
    assert min(spot.x for spot in suggest_spots(result, 8, radius_px=3)) > 60
    with pytest.raises(InputError, match="room for only"):
        suggest_spots(result, 30, radius_px=12)


def test_the_commands_guide_the_spectra_and_name_two_swapped_spots(canvas, studio, measured, cli, tmp_path):
    cli("spots", canvas.result, "--radius-px", 1.5, "-o", tmp_path / "spots.csv")
    assert (tmp_path / "spots.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in cli("spots", canvas.result, "-o", tmp_path / "spots.csv", status=2)
    files = []
    for number, row in enumerate([0, 2, 1, *range(3, 16)], 1):
        files.append(tmp_path / f"Spot {number}.csv")
        write_csv(
            files[-1], ["nm", "reflectance"], zip(measured.wavelengths_nm, measured.values[row], strict=True)
        )
    guided = tmp_path / "guided.h5"
    options = "--model", studio.model, "--align", "off", "--spots", tmp_path / "spots.csv"
    printed = cli("process", canvas.scan, *options, "--spot-spectra", *files, "-o", guided)
    assert printed.count("read as fractions") == 1

    (before, _), (after, covered) = (error(each, canvas.spectra) for each in (canvas.result, guided))
    assert after < 0.75 * before and 0.8 < covered < 0.96
    agreeing = checks(guided)["spots agree"]
    assert (agreeing.status, agreeing.figure) == ("warn", 2) and "spot-02, spot-03" in agreeing.finding
    assert checks(guided)["error at spots"].status == "pass"


@pytest.mark.parametrize(
    ("spoil", "name"),
    [
        (lambda spectra: 0.8 * spectra, "brightness at spots"),
        (lambda spectra: spectra + 0.04, "flare at spots"),
        (lambda spectra: spectra + 0.1 * (np.arange(128) < 32)[:, None], "flare at spots"),
    ],
    ids=["dimmed", "flared", "glaring on one side"],
)
def test_a_fault_on_the_painting_alone_fails(canvas, studio, spots, measured, spoil, name):
    result = studio.process(studio.scan(spoil(canvas.spectra)), spots=spots, spot_spectra=measured)
    assert checks(result)[name].status == "fail"


def test_shuffled_names_fail_and_change_nothing(canvas, studio, spots, measured):
    shuffled = replace(measured, values=np.roll(measured.values, 3, axis=0))
    result = studio.process(canvas.scan, spots=spots, spot_spectra=shuffled)
    assert checks(result)["spots agree"].status == "fail"
    assert error(result, canvas.spectra) == error(canvas.result, canvas.spectra)


def test_a_very_noisy_probe_is_not_copied(auto_estimator, rig, canvas):
    rng, truth = np.random.default_rng(0), canvas.spectra.reshape(-1, 31)[::7]
    pixels, rows = truth @ rig.system.T, rng.choice(len(truth), 16)
    guided = guide(auto_estimator, pixels, pixels[rows], rng.normal(truth[rows], 0.02)).estimator
    # The probe errs 2.5 times as much as the estimator. Spots chosen at random may then cost up to a tenth.
    assert guided.score(pixels, truth) / auto_estimator.score(pixels, truth) < 1.1


@given(st.floats(0.7, 1.3), st.floats(-0.04, 0.04))
def test_the_probes_geometry_is_recovered(auto_estimator, rig, gain, offset):
    responses = auto_estimator.scaled((gain * rig.chart + offset) @ rig.system.T)
    agreement = compare_with_camera(auto_estimator.rig.camera, responses, rig.chart)
    assert (agreement.gain, agreement.offset) == pytest.approx((gain, offset), abs=0.002)
    assert not agreement.wrong.any()


@given(st.lists(st.tuples(*[st.integers(0, 2000).map(lambda n: n / 4)] * 3), min_size=1, max_size=5))
def test_a_list_reads_back_as_written(tmp_path_factory, places):
    path, listed = (
        tmp_path_factory.mktemp("list") / "spots.csv",
        [Spot(f"ciel é{n}", *p) for n, p in enumerate(places)],
    )
    write_spots(path, listed)
    assert read_spots(path) == listed


def test_a_list_from_a_spreadsheet_reads_the_same(tmp_path):
    (tmp_path / "spots.csv").write_text("Madonna, spots\n\nName;X (px);Y (px);Radius\nsky;10,5;20;2,5\n;;;\n")
    assert read_spots(tmp_path / "spots.csv") == [Spot("sky", 10.5, 20, 2.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x_mm,y_mm\na,1,2", "in pixels"),
        ("name,x,y,diameter_mm\na,1,2,3", "radius_px"),
        ("name,x,y\nspot-1,1,2\nSpot 01,3,4", "line 3.*twice"),
        ('name,x,y\na,"1,507",2', "thousands"),
        ("name,x,y\na,left,2", "not a number"),
        ("name,x,y,radius_px\na,1,2,-3", "not possible"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, text, message):
    (tmp_path / "spots.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_spots(tmp_path / "spots.csv")


def test_spectra_and_spots_that_do_not_pair_are_reported(rig):
    listed = [Spot("sky", 1, 1, 1), Spot("robe", 2, 2, 1)]
    paired = load_spots(listed, Spectra(("Sky", "sky", "hand"), rig.grid, rig.chart[:3]))
    assert [len(repeats) for repeats in paired.spectra] == [2]
    assert "hand" in paired.notes[0] and "robe" in paired.notes[1]
    with pytest.raises(InputError, match="No spectrum is named as a spot"):
        load_spots(listed, Spectra(("a", "b"), rig.grid, rig.chart[:2]))


def test_a_picture_is_not_taken_for_spot_spectra(canvas, spots):
    with pytest.raises(InputError, match="from a camera"):
        load_spots(spots, canvas.result)


def test_drift_does_not_hide_the_spots(auto_estimator, rig, canvas, spots, measured):
    planes = np.moveaxis(canvas.spectra @ rig.system.T, -1, 0)

    def read(rows, columns):
        return planes[:, rows, columns], np.full(planes.shape[1:], Mask.DRIFT, np.uint8)[rows, columns]

    guidance = guide_by_spots(auto_estimator, load_spots(spots[:3], measured), read, planes.shape[1:])
    assert guidance.arrays["spots/state"].tolist() == ["agrees"] * 3


def test_a_spot_outside_the_picture_is_refused(canvas, studio, spots, measured):
    with pytest.raises(InputError, match="outside the 128 × 96 picture"):
        studio.process(canvas.scan, spots=[spots[0]._replace(x=400)], spot_spectra=measured)
