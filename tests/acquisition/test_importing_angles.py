import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from spectrarig.acquisition import import_scan
from spectrarig.acquisition.importing.angles.hemisphere import to_geometries
from spectrarig.base import InputError
from spectrarig.spectra import Geometry, to_lab
from spectrarig.spectra.geometry import view_directions
from spectrarig.storage import Role, open_scan

NM = (400, 550, 700)
PANELS = {
    ("silver", 25): [0.1, 0.11, 0.12],
    ("silver", 120): [3.5, 3.4, 3.3],
    ("red", 25): [0.02, 0.1, 0.3],
    ("red", 120): [0.1, 0.4, 0.9],
}


def read(path):
    with open_scan(path) as scan:
        return scan.header, scan.readings, scan.read_all(scan.readings)


@pytest.fixture
def load(tmp_path):
    """Import a file's text. Returns the header, the readings and their values."""

    def load(text, **options):
        (tmp_path / "panels.txt").write_text(text, "utf-8")
        import_scan(tmp_path / "panels.txt", tmp_path / "scan.h5", **options)
        return read(tmp_path / "scan.h5")

    return load


def wide(heading, spell, factor=1):
    rows = (
        f"{name},{spell(angle)},{','.join(f'{v * factor:g}' for v in row)}\n"
        for (name, angle), row in PANELS.items()
    )
    return f"Sample,{heading},400,550,700\n" + "".join(rows)


def table(headings, *rows):
    return f"{headings},400,550,700\n" + "".join(f"{row},.1,.2,.3\n" for row in rows)


def labels(header):
    return {geometry.label for geometry in header.geometries}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (wide("view_deg", int), {}),
        (wide("Aspecular angle (°)", lambda deg: 135 - deg, 100), {}),
        (wide("geometry", lambda deg: f"r45as{135 - deg}"), {}),
        (wide("angle", lambda deg: deg - 90), {"angles": "normal"}),
        (
            "panel;view_deg;wavelength_nm;reflectance\n"
            + "".join(
                f"{n};{a};{nm};{v}\n" for (n, a), row in PANELS.items() for nm, v in zip(NM, row, strict=True)
            ).replace(".", ","),
            {},
        ),
        (
            "sample,wavelength,45as110,45as15\n"
            + "".join(
                f"{n},{nm},{PANELS[n, 25][i]},{PANELS[n, 120][i]}\n"
                for n in ("silver", "red")
                for i, nm in enumerate(NM)
            ),
            {},
        ),
    ],
    ids=["stage", "aspecular percent", "labels", "normal", "long", "angles across"],
)
def test_layouts_and_conventions_read_alike(load, text, options):
    header, readings, values = load(text, **options)
    assert (header.signal, header.view_deg, header.incidence_deg) == ("reflectance", (25, 120), 45)
    assert header.wavelengths_nm.tolist() == list(NM)
    assert [(reading.target, reading.position.geometry.view_deg) for reading in readings] == list(PANELS)
    assert_allclose(values, list(PANELS.values()), rtol=1e-6)


def test_spots_and_gaps(load):
    header, readings, values = load(
        "name,spot,view_deg,400,550,700\na,1,60,.1,.2,\na,2,60,.1,.2,.3\na,1,90,.1,.2,.3\n"
    )
    assert header.spots == 2
    assert [(each.spot, each.position.geometry.view_deg) for each in readings] == [
        (0, 60),
        (0, 90),
        (1, 60),
        (1, 90),
    ]
    assert np.isnan(values).sum(axis=1).tolist() == [1, 0, 0, 3]


@pytest.mark.parametrize(
    "text",
    [
        table("name,geometry", "a,15as-15", "a,45as25az180", "a,45AS25 az 90", "a,45as25az270"),
        table("name,Incidence,Aspecular,Azimuth", "a,15,-15,", "a,45,25,0", "a,45,25,90", "a,45,25,-90"),
    ],
    ids=["labels", "columns"],
)
def test_incidences_and_azimuths_are_kept(load, text):
    assert labels(load(text)[0]) == {"15as-15", "45as25", "45as25az90", "45as25az-90"}


def test_each_lot_is_a_panel_with_its_standard(load):
    rows = ["Silver,,45as15,Ada,x", "Silver,L1,45as15,Ada,x", "Silver,L2,45as15,Ada,y", "Red,L2,45as15,Ada,y"]
    header = load(table("Standard,Batch,Angle,Operator,Booth", *rows))[0]
    assert [(each.name, each.batch, each.standard) for each in header.objects] == [
        ("Silver", "", ""),
        ("L1", "L1", "Silver"),
        ("Silver L2", "L2", "Silver"),
        ("Red L2", "L2", "Red"),
    ]
    assert header.operator == "Ada"
    assert any("not used: Booth" in note for note in header.notes)


def test_lots_of_one_name_are_never_averaged(load):
    header = load(table("name,lot,angle", "door,7,45as15", "door,8,45as15"))[0]
    assert ([each.name for each in header.objects], header.spots) == (["door 7", "door 8"], 1)


def test_a_handhelds_title_lines_and_repeats(load):
    rows = ["trial,2026-01-01 10:00,45as15", "trial,2026-01-01 10:01,45as15"]
    header = load("QC JOB:,,\nSTANDARD:,Deep Blue,\n" + table("Name,Date/Time,Geometry", *rows))[0]
    assert (header.objects[0].standard, header.spots) == ("Deep Blue", 2)


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        ("Name,Angle,L*,a*,b*\nA,45as15,130,-1,2\n", ("D65", 10)),
        ("Name;Angle;L* (A/2);a* (A/2);b* (A/2)\nA;45as15;130,0;-1;2\n", ("A", 2)),
        ("ILLUMINANT/OBSERVER:,F11/10\nName,Angle,L,a,b\nA,45as15,130,-1,2\n", ("F11", 10)),
        ("Name,Angle,Illuminant,Observer,L*,a*,b*\nA,45as15,D50,2°,130,-1,2\n", ("D50", 2)),
    ],
)
def test_lab_values_keep_their_illuminant(load, text, conditions):
    header, _, values = load(text)
    assert (header.signal, header.illuminant, header.observer_deg) == ("lab", *conditions)
    assert values.tolist() == [[130, -1, 2]]


def test_what_was_predicted_or_masked_stays_so(load):
    header, _, values = load(
        table("name,angle,origin,mask", "a,45as15,predicted,", "a,45as25,measured,saturated")
    )
    assert header.derived == (("a", "45as15", "predicted"),)
    assert np.isnan(values).all(axis=1).tolist() == [True, False]


BLACK_PEARL_PERCENT = "name,aspecular,400,550,700\n" + "".join(
    f"a,{deg},{level},{level},{level}\n"
    for deg, level in [(15, 6.5), (25, 3), (45, 1), (75, 0.5), (110, 0.4)]
)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (wide("angle", int), {}, "angles=.stage"),
        (wide("view_deg", int), {"angles": "normal"}, "Leave out `angles=`"),
        (wide("view_deg", lambda deg: 60), {}, "line 3: 'silver' is given twice"),
        (wide("view_deg", lambda deg: deg + 90), {}, "line 3: .*behind the panel"),
        (wide("geometry", lambda deg: f"45as{deg}"), {"incidence_deg": 15}, "15° and 45°"),
        (wide("lot", int), {}, "no angles"),
        (wide("view_deg", int).replace("silver", "Silver", 1), {}, "may be one sample"),
        (table("name,view_deg,azimuth", "a,60,90"), {}, "not aspecular"),
        (table("name,angle,incidence", "a,45as15,15"), {}, "another angle of incidence"),
        ("name,view_deg,400,550,700\na,60,3.5,3.5,3.5\n", {}, "scale"),
        (table("name,angle", "a,45as15", ",45as25"), {}, "line 3: the panel has no name"),
        (BLACK_PEARL_PERCENT, {}, "percent"),
        ("Name,Angle,Illuminant,L*,a*,b*\nA,45as15,A,1,2,3\nA,45as25,D65,1,2,3\n", {}, "mixes illuminants"),
        ('{"data": {"BRDF": ', {}, "not a whole BiRD file"),
        ('{"name": 1}', {}, "not a BiRD file"),
    ],
    ids=range(15),
)
def test_nothing_is_guessed(load, text, options, message):
    with pytest.raises(InputError, match=message):
        load(text, **options)


def test_bird_in_radians_and_micrometres_with_polarisations(load):
    zeniths, turns = np.radians([[30] * 4 + [45] * 4, [180] * 4 + [90] * 4]).tolist()
    data = {
        "theta_i": {"unit": "°", "values": [45] * 8},
        "phi_i": {"unit": "deg", "values": [0] * 8},
        "theta_r": {"unit": "rad", "values": zeniths},
        "phi_r": {"unit": "rad", "values": turns},
        "wavelength_i": {"unit": "μm", "values": [0.5, 0.5, 0.6, 0.6] * 2},
        "polarization_i": {"notation": "sp", "values": ["s", "p"] * 4},
        "BRDF": {"unit": "sr^-1", "values": [0.1, 0.3, 0.2, 0.4, 0.01, 0.01, 0.02, 0.02]},
    }
    header, readings, values = load(
        json.dumps({"metadata": {"sample": {"name": "SRT"}}, "data": data}, indent=1)
    )
    assert [each.position.geometry.label for each in readings] == ["45as15", "45as60az-125.26"]
    assert (readings[0].target, header.wavelengths_nm.tolist()) == ("SRT", [500, 600])
    assert_allclose(values / np.pi, [[0.2, 0.3], [0.01, 0.02]], rtol=1e-6)


@given(st.floats(0, 80), st.floats(0, 359), st.floats(0, 85), st.floats(0, 359))
def test_a_direction_survives_its_change_of_notation(lamp, lamp_azimuth, zenith, azimuth):
    (fields,) = to_geometries(np.array([[lamp], [lamp_azimuth], [zenith], [azimuth]]), 0.01)
    zenith, turn = np.radians([zenith, azimuth - lamp_azimuth + 180])
    wanted = [np.sin(zenith) * np.cos(turn), np.sin(zenith) * np.sin(turn), np.cos(zenith)]
    assert_allclose(view_directions([Geometry(*fields)])[0], wanted, atol=1e-3)


def test_an_ma_t12_workbook_gives_x_rites_own_colours(reference_data, tmp_path):
    path = reference_data / "angles" / "ma_t12_export.xlsx"
    import_scan(path, tmp_path / "scan.h5")
    header, readings, values = read(tmp_path / "scan.h5")
    theirs = {
        row[2]: row[3:] for row in openpyxl.load_workbook(path).worksheets[0].iter_rows(5, values_only=True)
    }
    assert len(readings) == len(theirs) == 12
    ours = to_lab(values, header.wavelengths_nm, "D65", 10)
    assert_allclose(ours, [theirs[each.position.geometry.label] for each in readings], atol=0.1)


def test_multi_angle_cxf_equals_its_table(reference_data, tmp_path):
    for name in ("multi.cxf", "master.csv"):
        import_scan(reference_data / "failing" / "angles" / name, tmp_path / f"{name}.h5")
    cxf, csv = read(tmp_path / "multi.cxf.h5"), read(tmp_path / "master.csv.h5")
    assert cxf[0].geometries == csv[0].geometries
    assert_allclose(cxf[2], csv[2], atol=1e-4)


def test_astm_is_cut_in_the_plane_of_incidence(cli, reference_data, tmp_path):
    files = sorted((reference_data / "angles").glob("*.astm"))
    assert "10, 20, 30" in cli("import", *files, "--incidence", 45, "-o", tmp_path / "a.h5", status=2)
    cli("import", *files, "--incidence", 40, "-o", tmp_path / "a.h5")
    with open_scan(tmp_path / "a.h5") as scan:
        assert (len(scan.targets()), len(scan.header.view_deg)) == (2, 15)
        readings = scan.current(Role.OBJECT, "Cayman Metallic")
        values = scan.read_all(readings)
    assert readings[values.mean(axis=1).argmax()].position.geometry.view_deg == pytest.approx(130, abs=2)
    raw = np.loadtxt(files[0], delimiter=",", skiprows=21)
    (normal,) = raw[np.isclose(raw[:, 0], np.radians(40)) & (raw[:, 2] == 0)]
    assert_allclose(values[scan.header.view_deg.index(90)], np.pi * normal[4:], rtol=1e-6)

    (tmp_path / "cut.astm").write_text("".join(files[0].read_text().splitlines(True)[:900]))
    assert "NUM_POINTS" in cli("import", tmp_path / "cut.astm", "-o", tmp_path / "b.h5", status=2)


@pytest.mark.parametrize(
    ("headings", "cells", "dates"),
    [
        ("Datum", ["03.05.2026 14:30", "4.5.2026"], ["2026-05-03T14:30:00", "2026-05-04T00:00:00"]),
        ("date", ["5/3/2026 2:30 PM", "5/13/2026"], ["2026-05-03T14:30:00", "2026-05-13T00:00:00"]),
        ("time,date", ["14:30,3/5/2026", "9:00,13/5/2026"], ["2026-05-03T14:30:00", "2026-05-13T09:00:00"]),
        ("date", ["5/3/2026", "5/4/2026"], ["5/3/2026", "5/4/2026"]),
        ("time", ["14:30", "14:35"], ["", ""]),
    ],
)
def test_dates_are_read_where_they_are_clear_and_reported_where_not(load, headings, cells, dates):
    header, _, _ = load(table(f"name,angle,{headings}", f"a,45as15,{cells[0]}", f"b,45as15,{cells[1]}"))
    assert [each.date for each in header.objects] == dates
    assert any(" dates" in note for note in header.notes) == ("T" not in dates[0])


@pytest.mark.parametrize("headings", ["L*,a*,b*", "400,550,700"])
def test_zeros_are_missing_and_differences_are_refused(load, headings):
    first = f"name,angle,{headings}\na,45as15,0.3,0.2,0.1\n"
    with pytest.raises(InputError, match="'b' is below zero at 45as15"):
        load(f"{first}b,45as15,-0.5,-0.1,-0.1\n")
    _, _, values = load(f"{first}a,45as45,0,0,0\n")
    assert np.isnan(values).all(axis=1).tolist() == [True, False]
