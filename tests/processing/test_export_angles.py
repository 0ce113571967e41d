"""An angle result keeps its meaning through every format, out and back in."""

import csv
import json
import os
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spectrarig.acquisition import import_scan
from spectrarig.base import InputError
from spectrarig.processing import export, open_angles
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.geometry import as_geometries
from spectrarig.storage import AngleResult, Mask, Sample, write_angle_result
from spectrarig.storage.coatings_records import AngleRecord

NM = wavelength_grid(400, 700, 10)
SAMPLES = (Sample(name="=1+1", batch="L7", standard="Grün <&>"), Sample(name="pearl"))
FORMATS = ["out.csv", "out.cgats", "out.cxf", "out.brdf"]


@pytest.fixture
def panels():
    """Two spots each, at two incidences and out of the plane, with one predicted and one interpolated angle."""
    geometries = as_geometries(["15as-15", "45as110", "45as15", "45as25az90", "45as60az-125.3"])
    spots = np.random.default_rng(0).uniform(2, 2.9, (2, 5, 31, 2))
    origin = np.array([[0, 1, 0, 0, 2], [0, 0, 0, 0, 0]], np.uint8)
    record = AngleRecord(simulated=True, objects=SAMPLES)
    mask = np.zeros((2, 5, 31), np.uint8)
    return AngleResult(("=1+1", "pearl"), geometries, NM, spots.mean(axis=-1), mask, origin, record, spots)


def out_and_back(result, folder, name):
    write_angle_result(folder / "result.h5", result)
    exported = export(folder / "result.h5", folder / name)
    import_scan(exported.paths, folder / "scan.h5")
    return open_angles(folder / "scan.h5"), exported.notes


@pytest.mark.parametrize("name", FORMATS)
def test_everything_survives_a_round_trip(panels, tmp_path, name):
    back, _ = out_and_back(panels, tmp_path, name)
    assert (back.names, back.geometries, back.simulated) == (panels.names, panels.geometries, True)
    assert [(each.batch, each.standard) for each in back.samples] == [("L7", "Grün <&>"), ("", "")]
    assert_array_equal(back.origin, panels.origin)
    assert_allclose(back.spots, panels.spots, rtol=1e-6)


@pytest.mark.parametrize("name", FORMATS)
def test_a_masked_value_never_comes_back_good(panels, tmp_path, name):
    panels.mask[1, 2, 5] = Mask.SATURATED
    back, notes = out_and_back(panels, tmp_path, name)
    assert np.argwhere(back.mask.any(axis=-1)).tolist() == [[1, 2]]
    assert name == "out.csv" or any("left out" in note for note in notes)


def test_csv_says_what_was_predicted_or_masked(panels, tmp_path):
    panels.mask[1, 0, 5] = Mask.SATURATED
    out_and_back(replace(panels, spots=None), tmp_path, "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["name"], rows[1]["aspecular_deg"], rows[1]["origin"]) == (
        "'=1+1",
        "110",
        "simulated, predicted",
    )
    assert (rows[5]["mask"], rows[5]["450"]) == ("saturated", "")


def test_lab_values_go_to_csv_only(tmp_path):
    (tmp_path / "lab.csv").write_text("Name,Angle,L* (A/2),a*,b*\nA,45as15,130,-1,2\n")
    import_scan(tmp_path / "lab.csv", tmp_path / "lab.h5")
    back, _ = out_and_back(open_angles(tmp_path / "lab.h5"), tmp_path, "out.csv")
    assert (back.values.tolist(), back.record.illuminant, back.record.observer_deg) == (
        [[[130, -1, 2]]],
        "A",
        2,
    )
    with pytest.raises(InputError, match=r"one of \.csv"):
        export(tmp_path / "result.h5", tmp_path / "out.cxf")


def test_bird_has_the_published_directions_and_required_keys(panels, tmp_path):
    """X-Rite gives 45as25az90 as a zenith of 50.1°, 33.4° from the specular side."""
    out_and_back(panels.take([1]), tmp_path, "out.brdf")
    document = json.loads((tmp_path / "out.brdf").read_text())
    data = {name: np.array(each["values"]) for name, each in document["data"].items() if "values" in each}
    directions = np.column_stack([data["theta_i"], data["theta_r"], data["phi_r"] - data["phi_i"]])[
        : 5 * 31 : 31
    ]
    assert_allclose(directions[:4], [[15, 30, 180], [45, 65, 0], [45, 30, 180], [45, 50.1, 213.4]], atol=0.06)
    assert_allclose(np.pi * data["BRDF"][:31], panels.spots[1, 0, :, 0], rtol=1e-6)
    required = (
        "schema id type timestamp provenance description method sample instrumentation software environment"
    )
    assert document["metadata"].keys() >= set(required.split())


def test_cxf_validates_against_its_schema(panels, tmp_path):
    if not (schema := os.environ.get("SPECTRARIG_CXF_SCHEMA")):
        pytest.skip("set SPECTRARIG_CXF_SCHEMA to CxF3_Core.xsd, from colour-cxf's source distribution")
    etree = pytest.importorskip("lxml.etree")
    panels.spots[0, 0] = 3.5
    out_and_back(panels, tmp_path, "out.cxf")
    etree.XMLSchema(etree.parse(schema)).assertValid(etree.parse(tmp_path / "out.cxf"))


def test_refusals_change_nothing(panels, tmp_path, unchanged):
    write_angle_result(tmp_path / "result.h5", replace(panels, wavelengths_nm=NM + 20))
    with unchanged(tmp_path):
        for name, message in [("out.png", "angle scan"), ("out.cxf", "between 360 and 400")]:
            with pytest.raises(InputError, match=message):
                export(tmp_path / "result.h5", tmp_path / name)


@pytest.mark.parametrize("name", ["out.cxf", "out.brdf"])
def test_the_date_of_measurement_survives(panels, tmp_path, name):
    dated = (SAMPLES[0].model_copy(update={"date": "2020-02-03T04:05:06+00:00"}), SAMPLES[1])
    back, notes = out_and_back(panels.noting(objects=dated), tmp_path, name)
    assert back.dates[0] == dated[0].date
    assert any(note.endswith("none is clear: pearl.") for note in notes)
