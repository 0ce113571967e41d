"""Instruments' own files. Each is written here in its maker's layout, from one known reflectance."""

import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spectrarig.app.terminal import for_terminal
from spectrarig.spectra import (
    InputError,
    join_spectra,
    load_illuminant,
    load_spectra,
    read_spectra,
    write_spectra,
)
from spectrarig.spectra.datasets import colour_science

NM = np.arange(400.0, 701, 50)
R = np.array([0.02, 0.05, 0.2, 0.35, 0.5, 0.55, 0.6])
DARK, WHITE = np.full(7, 100.0), np.linspace(300, 500, 7)
SAMPLE = DARK + R * (WHITE - DARK)
ABSORBANCE = -np.log10(R)


def rows(*columns, separator="\t", end="\n"):
    return "".join(
        separator.join(f"{value:.6f}" for value in row) + end for row in zip(*columns, strict=True)
    )


def ocean(body, title="SpectraSuite Data File", reference="Yes"):
    return (
        f"{title}\n++++\nDark Spectrum Present: Yes\nReference Spectrum Present: {reference}\n"
        f"Number of Pixels in Processed Spectrum: 7\n>>>>>Begin Processed Spectral Data<<<<<\n{body}"
        ">>>>>End Processed Spectral Data<<<<<\n"
    )


def sed(headings, *columns):
    return f"Comment: \nVersion: 2.3 [1.2.6250C]\nChannels: 7\nColumns [4]:\nData:\n{headings}\n" + rows(
        *columns
    )


def jcamp(
    data, y_unit="REFLECTANCE", title="tile", form="XYDATA=(X++(Y..Y))", x_unit="NANOMETERS", factor=0.001
):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ a remark\n##X_UNITS={x_unit}\n##YUNITS={y_unit}\n##YFACTOR={factor}\n"
        f"##FIRSTX=400\n##LASTX=700\n##NPOINTS=7\n##{form}\n{data}\n##END=\n"
    )


def ocean_jcamp(mark):
    blocks = {"PROCESSED": SAMPLE, "DARK": DARK, "REFERENCE": WHITE}
    return "##TITLE= EXPORT\n##DATA TYPE= LINK\n##BLOCKS= 3\n" + "".join(
        jcamp(
            rows(NM, counts, separator=", ").replace(".", mark),
            "Transmission (%)",
            f"EXPORT: {name} SPECTRUM",
            "XYPOINTS= (XY..XY)",
            factor=1,
        )
        for name, counts in blocks.items()
    )


def asd(version, data_type, target, white=None):
    header = bytearray(484)
    header[:3], header[186], header[199] = version, data_type, 2
    header[191:199], header[204:206] = struct.pack("<ff", 400, 50), struct.pack("<H", 7)
    flag = b"\0\0" if white is None else b"\xff\xff"
    reference = flag + bytes(16) + b"\5\0panel" + (0 * R if white is None else white).tobytes()
    return bytes(header) + target.tobytes() + (b"" if version == b"ASD" else reference)


def perkin_elmer(x_unit, y_unit, values):
    return (
        f"PE UV       SUBTECH     SPECTRUM    ASCII       PEDS        4.00\n"
        "   -1\n860.8\n3350/servo 860.8/2\n#HDR\n-1\n-1\n"
        f"#GR\n{x_unit}\n{y_unit}\n1.0\n0.0\n700.0\n-50.0\n7\n8\n60\n2\n#DATA\n"
        + rows(NM[::-1], values[::-1])
    )


def jasco(unit, values):
    return (
        f"TITLE\t\nORIGIN\tJASCO\nXUNITS\tNANOMETERS\nYUNITS\t{unit}\nNPOINTS\t    7\nXYDATA\n{rows(NM, values)}"
        "\n##### Extended Information\n[Comments]\n100\t200\n"
    )


READ = {
    "sed": sed("Wvl\tRad. (Ref.)\tRad. (Target)\tTgt./Ref. %", NM, WHITE, SAMPLE, 100 * R),
    "sed, more columns": sed(
        "Chan.#\tWvl\tDN (Ref.)\t-log Reflect.\tReflect. [1.0]", range(7), NM, WHITE, ABSORBANCE, R
    ),
    "sed, saved as CSV": sed("Wvl\tNorm. DN (Ref.)\tReflect. %", NM, WHITE, 100 * R)
    .replace("\t", ",")
    .replace(":\n", ":,,\n"),
    "svc": "/*** Spectra Vista SIG Data ***/\nunits= Radiance, Radiance\ndata= \n"
    + rows(
        *(np.insert(column, 4, column[2:4] + 1 - 2) for column in (NM, WHITE, SAMPLE, 100 * R)),
        separator="  ",
    ),
    "SpectraSuite": ocean(rows(NM, 100 * R).replace(".", ",")),
    "OceanView": "Data from a.txt Node\nXAxis mode: Wavelengths\n>>>>>Begin Spectral Data<<<<<\n"
    + rows(NM, 100 * R),
    "OceanView in time": ">>>>>Begin Spectral Data<<<<<\n\t\t"
    + rows(*NM[:, None])
    + "10:00:01\t1000\t"
    + rows(*100 * R[:, None]),
    "Jaz": ocean("W\tD\tR\tS\tP\n" + rows(NM, DARK, WHITE, SAMPLE, 100 * R), "Jaz Data File"),
    "JCAMP, plain": jcamp("400 20 50 200 350\n600+500+550+600"),
    "JCAMP, squeezed": jcamp("400B0E0B00C50\n600E00E50F00"),
    "JCAMP, differences": jcamp("400B0L0J50U\n600E00N0T\n700F00"),
    "JCAMP, points": jcamp(
        "400,20; 450,50; 500,200 550,350\n600,500;650,550;700,600", form="XYPOINTS=(XY..XY)"
    ),
    "JCAMP, Ocean": ocean_jcamp("."),
    "JCAMP, Ocean with commas": ocean_jcamp(","),
    "ASD 1": asd(b"ASD", 1, R),
    "ASD 7": asd(b"as7", 1, R * WHITE, WHITE),
    "ASD 8, raw mode": asd(b"as8", 0, R * WHITE, WHITE),
    "ASD text": "Text conversion of header file a.asd\nxmin = 350 xmax= 2500\nSpectrum file is raw "
    "data with embedded reference\nAveraging  0\n\nWavelength\ta.asd\n" + rows(NM, R, end=" \n"),
    "PerkinElmer": perkin_elmer("nm", "%R", 100 * R),
    "JASCO": jasco("REFLECTANCE", 100 * R),
    "ECOSTRESS": "Name: tile\nX Units: Wavelength (micrometers)\nY Units:Reflectance (percent)\nNumber of X Values: 7\n"
    "Additional Information: none\n\n" + rows(NM[::-1] / 1000, 100 * R[::-1]),
    "AvaSoft": "Name: 1U1\0\0\0\0\nWave ;Dark ;Ref ;Sample ;Transmittance\n[nm] ;[counts];[counts];[counts];[%]\n"
    + rows(NM, DARK, WHITE, SAMPLE, 100 * R, separator=";"),
    "Shimadzu": '"tile - RawData"\n"Wavelength nm.","R%"\n' + rows(NM, 100 * R, separator=","),
    "Cary": "600LP,\nWavelength (nm),%R,\n"
    + rows(NM, 100 * R, separator=",", end=",\n")
    + "\n600LP,\n600LP\n",
    "Cary, with a baseline": "Baseline 100%T;;tile;;tile 2\n"
    "Wavelength (nm);%R;Wavelength (nm);%R;Wavelength (nm);F(R)\n"
    + rows(NM, WHITE / 5, NM, 100 * R, NM, (1 - R) ** 2 / R / 2, separator=";"),
    "BWSpec": "Date,2024\nPixel,Wavelength,Wavenumber,Raman Shift,Dark,Reference,Raw data #1,"
    "Dark Subtracted #1,"
    "%TR #1,Absorbance #1,\n"
    + rows(
        range(7), NM, 1e7 / NM, NM, DARK, WHITE, SAMPLE, SAMPLE, 100 * R, ABSORBANCE, separator=",", end=",\n"
    ),
    "with errors": "nm\tReflectance\tStd. dev.\n" + rows(NM, R, R / 50),
    "thousandths": "nm\tR (‰)\n" + rows(NM, 1000 * R),
    "a scale factor": "Scale factor: 10000\nnm\ttile\n" + rows(NM, 10_000 * R),
    "both quantities": "nm\t%T\t%R\n" + rows(NM, 100 - 100 * R, 100 * R),
    "a mode a row": "Sample\tMode\t"
    + rows(*NM[:, None])
    + "a\tAbsorbance\t"
    + rows(*ABSORBANCE[:, None])
    + "a\tReflectance\t"
    + rows(*R[:, None]),
    "TM-27": '<IESTM2714 xmlns="x"><SpectralQuantity>R-Factor</SpectralQuantity>'
    + "".join(
        f'<SpectralData wavelength="{nm}">{100 * r}</SpectralData>' for nm, r in zip(NM, R, strict=True)
    )
    + "</IESTM2714>",
}


@pytest.fixture
def read(tmp_path):
    def read(content, *arguments, name="tile.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_spectra(tmp_path / name, *arguments, **options)

    return read


@pytest.mark.parametrize("maker", READ)
def test_only_the_reflectance_is_read(read, maker):
    spectra = read(READ[maker])
    np.testing.assert_allclose(spectra.wavelengths_nm, NM)
    np.testing.assert_allclose(spectra.values, [R], atol=1e-6)


REFUSED = [
    ("absorbance", jasco("ABSORBANCE", ABSORBANCE)),
    ("absorbance", perkin_elmer("nm", "A", ABSORBANCE)),
    ("absorbance", "nm\tA\n" + rows(NM, ABSORBANCE)),
    ("absorbance", '"Wavelength nm."\t"Abs."\n' + rows(NM, ABSORBANCE)),
    ("absorbance", "Technique\tAbsorbance\n\nWavelength\tProcessed\n" + rows(NM, ABSORBANCE)),
    (
        "absorbance",
        "Absorbance of the dyes\nname\t" + rows(*NM[:, None]) + "a\t" + rows(*ABSORBANCE[:, None]),
    ),
    ("absorbance", jcamp("400 1 2 3 4 5 6 7", "ABSORBANCE")),
    ("absorbance", jcamp("400 1 2 3 4 5 6 7", "KUBELKA-MUNK")),
    ("absorbance", ocean(rows(NM, ABSORBANCE))),
    ("absorbance", ocean("W\tD\tR\tS\tP\n" + rows(NM, DARK, WHITE, SAMPLE, ABSORBANCE))),
    ("absorbance", asd(b"ASD", 8, ABSORBANCE)),
    ("not as wavelengths", perkin_elmer("cm-1", "%T", 100 * R)),
    ("not as wavelengths", jcamp("400 1 2 3 4 5 6 7", x_unit="1/CM")),
    ("not as wavelengths", "XAxis mode: Pixels\n>>>>>Begin Spectral Data<<<<<\n" + rows(NM, 100 * R)),
    ("not as wavelengths", "Raman shift\ttile\n" + rows(NM, R)),
    ("not as wavelengths", "Wavelength (Å)\ttile\n" + rows(NM * 5, R)),
    ("not as wavelengths", "cm-1\t" + rows(*NM[:, None]) + "a\t" + rows(*R[:, None])),
    ("may be in cm-1", rows(np.linspace(4000, 400, 7), R)),
    ("another signal", sed("Wvl\tNorm. DN (Ref.)\tNorm. DN (Target)", NM, WHITE / 500, SAMPLE / 500)),
    ("another signal", sed("Wvl\tRad. (Ref.)\tRad. (Target)", NM, WHITE / 500, SAMPLE / 500)),
    ("another signal", ocean(rows(NM, SAMPLE / 5), reference="No")),
    ("another signal", asd(b"as7", 0, SAMPLE)),
    (
        "another signal",
        "Wave;Sample;Dark\n[nm];[counts];[counts]\n" + rows(NM, SAMPLE / 5, DARK / 5, separator=";"),
    ),
    ("not clear which", "nm\tdark\treference\tsample\n" + rows(NM, DARK / 5, WHITE / 5, SAMPLE / 5)),
    ("not clear which", "nm\tSignal A\tReflectance\n" + rows(NM, SAMPLE / 500, R)),
    ("not clear which", "Spectrometer 7\n" + rows(NM, R, R / 50)),
    ("another signal", jcamp("400 1 2 3 4 5 6 7", "ARBITRARY UNITS")),
    ("marked as deleted", "nm\ttile\n350\t-1.23e34\n" + rows(NM, R)),
    ("another signal", "Y Units: counts\n" + rows(NM, SAMPLE / 5)),
    (
        "absorbance",
        "name," + ",".join(f"A{nm:g}" for nm in NM) + "\na," + rows(*ABSORBANCE[:, None], separator=","),
    ),
    ("no spectra|no values", "Time (s)\tSignal\n" + rows(NM, R)),
    ("one unit", "nm\ta (%)\tb\n" + rows(NM, 100 * R, R)),
    ("thousandths", "nm\ttile\n" + rows(NM, 1000 * R)),
    ("cut short", READ["JCAMP, plain"].replace("##END=\n", "")),
    ("cut short", READ["JCAMP, plain"].replace("+600\n", "\n")),
    ("damaged value", READ["JCAMP, differences"].replace("600E00", "600E01")),
    ("cut short", READ["sed"].rsplit("700.0", 1)[0]),
    ("cut short", READ["ASD 7"][:-8]),
    ("binary file .Avantes", b"AVS84\1\0\0" + bytes(100)),
]


@pytest.mark.parametrize(("message", "content"), REFUSED, ids=range(len(REFUSED)))
def test_what_is_not_reflectance_is_refused(read, message, content):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_scale_does_not_make_counts_a_reflectance(read):
    for content in (sed("Wvl\tDN (Target)", NM, SAMPLE), rows(NM, 50 * SAMPLE)):
        with pytest.raises(InputError, match=r"signal|raw counts"):
            read(content, scale="percent")


def test_a_zipped_vendor_file_is_not_a_damaged_workbook(read):
    with pytest.raises(InputError, match=r"binary file \(Ocean Optics\)"):
        read(b"PK\3\4" + bytes(100), name="tile.ProcSpec")


def test_a_stated_layout_or_scale_settles_a_table(read):
    unclear = "Spectrometer 7\n" + rows(range(7), NM, SAMPLE, 1000 * R)
    np.testing.assert_allclose(read(unclear, scale="permille", layout="columns:2,4").values, [R])
    both = "nm\t450\t550\t650\t800\n" + rows(NM, R, R, R, R)
    with pytest.raises(InputError, match="both this row and the first column"):
        read(both)
    assert (len(read(both, layout="rows")), len(read(both, layout="columns"))) == (7, 4)
    for layout in ("sideways", "columns:1,9", "columns:1,1"):
        with pytest.raises(InputError, match="layout"):
            read(both, layout=layout)


def test_metallics_in_percent(read):
    def panel(*levels):
        return "name,400,550,700\n" + "".join(f"a,{level},{level},{level}\n" for level in levels)

    assert read(panel(640, 310, 130, 27.5, 6)).values[:, 0] == pytest.approx([6.4, 3.1, 1.3, 0.275, 0.06])
    assert read(panel(6.4, 3.1, 1.3, 0.275, 0.06)).values[0, 0] == 6.4
    with pytest.raises(InputError, match="could be either"):
        read(panel(6.46, 2.8, 0.9, 0.5, 0.4))


def test_lamps(read):
    fine = np.arange(400, 701, 25)
    sekonic = (
        "Title,lamp\n" + "".join(f"Spectral Data {nm:.0f}[nm],{nm / 8}\n" for nm in (*NM, *fine)) + "Rf,90\n"
    )
    np.testing.assert_allclose(read(sekonic, "emission").values, [fine / 8])
    jaz = ocean("W\tD\tS\tP\n" + rows(NM, DARK, SAMPLE, 40 * R), "Jaz Absolute Irradiance File", "No")
    radiance = sed("Wvl\tRad. (Ref.)\tRad. (Target)\tReflect. %", NM, WHITE, 40 * R, R)
    for content in (jaz + ">>>>>Begin Calibration Data<<<<<\n1\n2\n", radiance):
        np.testing.assert_allclose(read(content, "emission").values, [40 * R])


@pytest.mark.parametrize(
    ("file", "reader"),
    [
        ("Fluorescent.spdx", "SpectralDistribution_IESTM2714"),
        ("RANDOM_001_02._3262K.csv", "SpectralDistribution_Sekonic"),
        ("ESPD2021_0104_231446.xls", "SpectralDistribution_UPRTek"),
    ],
)
def test_real_lamp_meters_against_colour_science(file, reader):
    colour = colour_science()
    path = Path(colour.__file__).parent / "io" / "tests" / "resources" / file
    if not path.is_file():
        pytest.skip("this build of colour-science has no sample files")
    expected, lamp = getattr(colour, reader)(str(path)).read(), read_spectra(path)
    assert lamp.names == (path.stem,)
    np.testing.assert_allclose([lamp.wavelengths_nm, *lamp.values], [expected.wavelengths, expected.values])


@pytest.mark.parametrize("name", ["ΔE ref", "Grün", "−15", "色 1"])
def test_utf_8_stays_utf_8(read, name):
    assert read(f"name,400,410,420\n{name},.1,.2,.3\n").names == (name,)


def test_spectra_by_name_or_file(tmp_path):
    (tmp_path / "lamp.csv").write_text("nm,Irradiance\n400,.1\n500,.2\n600,.3\n")
    assert load_illuminant(tmp_path / "lamp.csv").values.tolist() == [[0.1, 0.2, 0.3]]
    assert (load_illuminant(tmp_path / "FL3.1").names, len(load_spectra("ColorChecker"))) == (("FL3.1",), 24)
    with pytest.raises(InputError, match="light source"):
        load_spectra(tmp_path / "lamp.csv")


def test_convert(cli, tmp_path):
    source = tmp_path / "tile.txt"
    source.write_text("Model 7\n" + rows(NM, SAMPLE, 100 * R))
    assert "--layout" in cli("convert", source, "-o", tmp_path / "out.csv", status=2)
    cli("convert", source, "--layout", "columns:1,3", "-o", tmp_path / "out.csv")
    np.testing.assert_allclose(read_spectra(tmp_path / "out.csv").values, [R])


def test_names_cannot_command_the_terminal():
    assert for_terminal("\x1b[2Jred\x9b\udce4 ΔE") == "�[2Jred�� ΔE"


def test_files_are_joined_and_written_back(read, tmp_path):
    joined = join_spectra([read(READ["Jaz"]), read("nm,bright\n440,8\n600,8\n720,8\n", scale="fraction")])
    write_spectra(tmp_path / "all.csv", joined)
    again = read_spectra(tmp_path / "all.csv")
    assert again.names == ("tile", "bright")
    np.testing.assert_allclose(again.values, [R[1:], [8] * 6])


@settings(max_examples=400)
@given(
    st.sampled_from(list(READ.values())),
    st.integers(0, 9999),
    st.integers(0, 30),
    st.text('\n\t ",;.#%09eS=-', max_size=3),
)
def test_damage_is_never_a_traceback(tmp_path_factory, content, start, length, patch):
    content = content if isinstance(content, bytes) else content.encode()
    start %= len(content)
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_bytes(content[:start] + patch.encode() + content[start + length :])
    with suppress(InputError):
        assert np.isfinite(read_spectra(path).values).all()


def test_an_asd_file_whose_numbers_have_shifted_is_refused(read):
    content = READ["ASD 7"]
    with pytest.raises(InputError, match="cut short or damaged"):
        read(content[:560] + b"00" + content[560:])


ONE_TILE = (
    "sed_percent.sed sed_fraction.sed svc.sig svc_overlap.sig jcamp_yfactor.jdx jcamp_xydata.jdx ocean.jaz"
)
ONE_TILE += (
    " ocean_period.jdx ocean_comma.jdx count_white_dark.txt hires.sp avantes_nul.ttt micrometres_uneven.txt"
)


@pytest.mark.parametrize(
    ("file", "kind", "count", "value"),
    [
        *((file, "reflectance", 1, 0.35) for file in [*ONE_TILE.split(), "inline_comment.txt"]),
        ("cary_mixed.csv", "transmittance", 1, 0.35),
        ("cary_digit_name.csv", "reflectance", 2, 0.35),
        ("cary_own_grids.csv", "reflectance", 2, 0.35),
        ("numbered_rows.csv", "reflectance", 24, 0.35),
        ("ocean.JazIrrad", "emission", 1, 0.35),
        ("lamp.spdx", "emission", 1, 0.35),
        ("sekonic.csv", "emission", 1, 0.0035),
    ],
)
def test_reference_files(reference_data, file, kind, count, value):
    spectra = read_spectra(reference_data / "failing" / file, kind)
    assert len(spectra) == count
    assert np.interp(550, spectra.wavelengths_nm, spectra.values[0]) == pytest.approx(value, rel=1e-3)


@pytest.mark.parametrize(
    "file", ["wavenumber.csv", "jasco_absorbance.txt", "perkin_absorbance.asc", "per_mille.txt"]
)
def test_reference_files_that_hold_something_else(reference_data, file):
    with pytest.raises(InputError, match=r"cm-1|absorbance\.|thousandths"):
        read_spectra(reference_data / "failing" / file)
