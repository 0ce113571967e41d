"""CGATS, CxF3, ENVI libraries and TOML, and the files that real instruments wrote."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from spectrarig.base.toml import read_toml
from spectrarig.spectra import InputError, read_spectra
from spectrarig.spectra.formats import write_cgats

NM = np.array([400.0, 410.0, 420.0])
CGATS = """CGATS.17
NUMBER_OF_FIELDS 5
BEGIN_DATA_FORMAT
SAMPLE_ID SAMPLE_NAME nm400 nm410 nm420
END_DATA_FORMAT
NUMBER_OF_SETS 2
BEGIN_DATA
1 "dark skin" 0.1 0.2 0.3
2 "blue" 0.4 0.5 0.6
END_DATA
"""
CXF = """<?xml version="1.0" encoding="UTF-8"?>
<CxF xmlns="http://colorexchangeformat.com/CxF3-core"><Resources><ObjectCollection>
<Object Name="dark skin"><ColorValues>
<ReflectanceSpectrum ColorSpecification="S">0.1 0.2 0.3</ReflectanceSpectrum></ColorValues></Object>
<Object Name="blue"><ColorValues>
<ReflectanceSpectrum ColorSpecification="S" StartWL="400">0.4 0.5 0.6</ReflectanceSpectrum></ColorValues></Object>
</ObjectCollection><ColorSpecificationCollection><ColorSpecification Id="S"><MeasurementSpec>
<WavelengthRange StartWL="400" Increment="10"/>
</MeasurementSpec></ColorSpecification></ColorSpecificationCollection></Resources></CxF>
"""


def saved(folder, text, name="chart.txt", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    ("file", "count", "name", "nm", "value"),
    [
        ("babelcolor_cgats.txt", 24, "dark skin", 550, 0.08429),
        ("spectrolino_cgats.txt", 10, "X1", 550, 0.0072),
        ("xrite.cxf", 144, "1", 550, 0.0232761),
        ("chart_in_columns.csv", 24, "A:1", 550, 0.9127),
        ("spectrasuite.txt", 1, "spectrasuite", 550.19, 0.08748),
        ("spectrasuite_decimal_comma.txt", 1, "spectrasuite_decimal_comma", 550.29, 0.10497),
        ("avasoft.txt", 1, "avasoft", 550, 0.0813884),
        ("argyll_led.sp", 1, "argyll_led", 550, 31.6212),
    ],
)
def test_instruments_files(reference_data, file, count, name, nm, value):
    spectra = read_spectra(reference_data / "formats" / file)
    assert (len(spectra), spectra.names[0]) == (count, name)
    assert spectra.values[0, spectra.wavelengths_nm.tolist().index(nm)] == pytest.approx(value)


def test_rounded_field_names_and_files_without_spectra(reference_data):
    lamp = read_spectra(reference_data / "formats" / "argyll_led.sp")
    np.testing.assert_allclose(lamp.wavelengths_nm, np.linspace(380, 730, 106))
    with pytest.raises(InputError, match="no spectra, only SAMPLE_ID, LAB_L"):
        read_spectra(reference_data / "formats" / "no_spectra.cie")


@pytest.mark.parametrize(
    "text",
    [
        CGATS,
        "\ufeff" + CGATS.replace("nm4", "SPECTRAL_NM4").replace("\n", "\r\n"),
        CGATS.replace("nm4", "R_4").replace("0.", "0,"),
        CGATS.replace("nm4", "SPECTRAL_4").replace('"', '"""'),
        CGATS.replace(" ", "\t")
        .replace("dark\tskin", "dark skin")
        .replace('"', '""')
        .replace("\n", "\t\t\n"),
        CGATS.replace(" ", ";").replace("dark;skin", "dark skin").replace("0.", "0,"),
        CGATS.replace(" nm410", "\nnm410").replace(" 0.2", "\n0.2").replace("\n2", "\n# a comment\n2"),
        CGATS.replace("nm4", "SPEC_4")
        .replace("CGATS.17", 'CTI3\nSPECTRAL_NORM "1000"')
        .replace("0.", "")
        .replace(" 1 2 3", " 100 200 300")
        .replace(" 4 5 6", " 400 500 600"),
        CGATS.replace("nm400 nm410 nm420", "SPECTRAL_NM SPECTRAL_PCT " * 3)
        .replace("FIELDS 5", "FIELDS 8")
        .replace("0.1 0.2 0.3", "400 10 410 20 420 30")
        .replace("0.4 0.5 0.6", "400 40 410 50 420 60"),
        CXF,
    ],
    ids=[
        "plain",
        "X-Rite",
        "Barbieri",
        "trebled",
        "Excel",
        "semicolons",
        "wrapped",
        "Argyll",
        "pairs",
        "CxF",
    ],
)
def test_dialects(tmp_path, text):
    spectra = read_spectra(saved(tmp_path, text))
    assert spectra.names == ("dark skin", "blue")
    np.testing.assert_allclose(spectra.wavelengths_nm, NM)
    np.testing.assert_allclose(spectra.values, [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CGATS[:-12], "line 9: END_DATA is missing"),
        (
            CGATS.replace("SETS 2", "SETS 999999999999"),
            "line 9: NUMBER_OF_SETS is 999999999999, but there are 2",
        ),
        (CGATS.replace("FIELDS 5", "FIELDS 6"), "line 4: NUMBER_OF_FIELDS"),
        (CGATS.replace("nm420", "nm410"), "line 4: 410 nm is given twice"),
        (CGATS.replace("0.5", "half"), "line 9: column 4 holds 'half'"),
        (CGATS.replace("0.2 ", ""), "line 8: the row ends"),
        (CXF[:-20], "line 9: .*cut short"),
        (CXF.replace("0.5", "half"), "line 6: the spectrum of 'blue' holds 'half'"),
        (CXF.replace("0.5 ", ""), "line 6: .*but the first covers"),
        (CXF.replace("\n", '\n<!DOCTYPE CxF [<!ENTITY a "b">]>', 1), "entities"),
    ],
    ids=range(10),
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"chart\.txt.*{message}"):
        read_spectra(saved(tmp_path, text))


TABLES = [
    "name,400,410,420\na,0.1,0.2,0.3\nb,0.4,0.5,0.6\n",
    "T\nnm;a;b\n400;1,5;20\n410;2,5;30\n420;3,5;40\n",
]


@settings(max_examples=300)
@given(
    st.sampled_from([CGATS, CXF, *TABLES]),
    st.integers(0, 999),
    st.integers(0, 12),
    st.text('\n\t ",;.#%09ex-', max_size=3),
)
def test_damage_is_never_a_traceback(tmp_path_factory, text, start, length, patch):
    start %= len(text)
    with suppress(InputError):
        spectra = read_spectra(
            saved(tmp_path_factory.getbasetemp(), text[:start] + patch + text[start + length :])
        )
        assert np.isfinite(spectra.values).all()


@given(
    st.lists(
        st.from_regex(r"[=a-cé][a-c #,;]{0,1}[a-c]", fullmatch=True), min_size=2, max_size=2, unique=True
    ),
    arrays(float, (2, 3), elements=st.floats(0, 9)),
    st.sampled_from([10, 10 / 3]),
)
def test_cgats_round_trip(tmp_path_factory, names, values, step_nm):
    path, wavelengths_nm = tmp_path_factory.mktemp("cgats") / "out.txt", 400 + step_nm * np.arange(3)
    write_cgats(path, 'a "quoted"\nBEGIN_DATA', {"SAMPLE_NAME": names}, wavelengths_nm, values)
    spectra = read_spectra(path)
    assert spectra.names == tuple(names)
    np.testing.assert_allclose(spectra.wavelengths_nm, wavelengths_nm)
    np.testing.assert_allclose(spectra.values, values, atol=1e-6)


def test_envi_library_written_by_spectral_python(tmp_path):
    from spectral.io.envi import SpectralLibrary

    values = np.array([[10, 20, 30], [40, 50, 60]], np.float32)
    SpectralLibrary(values, {"wavelength": NM / 1000, "spectra names": ["red", "blue"]}).save(
        str(tmp_path / "lib")
    )
    for half in ("lib.hdr", "lib.sli"):
        spectra = read_spectra(tmp_path / half)
        assert spectra.names == ("red", "blue")
        np.testing.assert_allclose(spectra.wavelengths_nm, NM)
        np.testing.assert_allclose(spectra.values, values / 100)
    values[1, 2] = -1.23e34
    values.tofile(tmp_path / "lib.sli")
    with pytest.raises(InputError, match=r"'blue'.* no value at 420 nm"):
        read_spectra(tmp_path / "lib.sli")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_toml_as_people_save_it(tmp_path, encoding):
    text = "name\xa0= \"Grün\"\r\npath = 'data\\filters.csv'\r\n"
    assert read_toml(saved(tmp_path, text, "rig.toml", encoding)) == {
        "name": "Grün",
        "path": "data\\filters.csv",
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exposure_s = 0,5", "line 2.*with a point"),
        (r'file = "C:\Users\me.csv"', "line 2.*single quotes"),
        (r'file = "data\filters.csv"', "control character.*single quotes"),
        (r'file = "data\tile.csv"', "control character"),
        ("name = “blue”", "line 2.*straight"),
        ("name = blue", "line 2.*in quotes"),
        ("list = [1, 2", "line 2"),
        ("list = " + "[" * 5000, "too deeply|line 2"),
    ],
    ids=range(8),
)
def test_toml_faults(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        read_toml(saved(tmp_path, f"a = 1\n{line}\n", "rig.toml"))
