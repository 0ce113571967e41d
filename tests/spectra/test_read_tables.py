"""Delimited text and workbooks, as people save them."""

import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from spectrarig.spectra import InputError, Spectra, read_spectra, write_spectra
from spectrarig.spectra.formats import find_rows, write_csv

NAMES = ("Grün", "dark skin", "Grey 18 %")
NM = [400, 450, 500, 550]
VALUES = [[0.11, 0.25, 0.5, 0.375], [0.05, 0.06, 0.07, 0.08], [0.18, 0.181, 0.182, 0.183]]
ROWS = [["name", *NM], *([name, *row] for name, row in zip(NAMES, VALUES, strict=True))]
COLUMNS = [["Wavelength (nm)", *NAMES], *map(list, list(zip(*ROWS, strict=True))[1:])]
LONG = [["sample", "wavelength", "reflectance"]] + [
    [name, nm, value]
    for name, row in zip(NAMES, VALUES, strict=True)
    for nm, value in zip(NM, row, strict=True)
]


def text_of(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "paints.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_spectra(path, **options)

    return read


def assert_is_the_table(spectra):
    assert spectra.names == NAMES
    assert spectra.wavelengths_nm.tolist() == NM
    np.testing.assert_allclose(spectra.values, VALUES)


SAVED = {
    "plain": text_of,
    "tabs": lambda rows: text_of(rows, "\t", "\r\n"),
    "old Mac": lambda rows: text_of(rows, end="\r"),
    "decimal commas": lambda rows: "sep=;\n" + text_of(rows, ";").replace(".", ","),
    "quoted decimal commas": lambda rows: text_of(
        [[f'"{c}"'.replace(".", ",") for c in row] for row in rows]
    ),
    "spaces": lambda rows: text_of(
        [[f'"{c}"' if isinstance(c, str) else c for c in row] for row in rows], "  "
    ),
    "padded": lambda rows: text_of(rows, " , ", ",,\n") + ",,,,\n",
    "titled": lambda rows: (
        "Paints, May 2024\nHumidity: 45 %\n\n# checked\n" + text_of(rows, end="\n\n") + "End\n"
    ),
    "comment": lambda rows: text_of(rows[:2]) + "# lamp changed\n" + text_of(rows[2:]),
    "no last line end": lambda rows: text_of(rows).strip(),
    "byte-order mark": lambda rows: text_of(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text_of(rows, "\t").encode("utf-16"),
    "Windows": lambda rows: text_of(rows, ";").encode("cp1252"),
}


@pytest.mark.parametrize("rows", [ROWS, COLUMNS, LONG], ids=["rows", "columns", "long"])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(read, rows, way):
    assert_is_the_table(read(SAVED[way](rows)))


@pytest.mark.parametrize("heading", ["{}nm", "{} nm", "R{}", "nm{}", "R_{}_nm", "{}.0", "0.{}", "0.{} µm"])
def test_wavelength_headings(read, heading):
    assert_is_the_table(read(text_of([["name", *map(heading.format, NM)], *ROWS[1:]])))


def test_descending_wavelengths_and_micrometres(read):
    assert_is_the_table(read(text_of([row[::-1] for row in ROWS])))
    assert_is_the_table(
        read(text_of([["µm", *NAMES], *([nm / 1000, *rest] for nm, *rest in COLUMNS[:0:-1])]))
    )


def test_label_columns_are_not_spectra(read):
    extra = [["id", "L*", "lot"], [401, 51.2, "x"], [402, 37.9, "y"], [403, 49.5, "z"]]
    assert_is_the_table(read(text_of([[*a[:2], *b, a[2]] for a, b in zip(extra, ROWS, strict=True)])))
    assert_is_the_table(read(text_of([[i or "pixel", *row] for i, row in enumerate(COLUMNS)])))


def test_samples_numbered_like_wavelengths(read):
    assert read(text_of([["nm", 401, 402, 403], *COLUMNS[1:]])).names == ("401", "402", "403")
    numbered = [["", *NM], *([401 + i, *row] for i, row in enumerate(VALUES))]
    assert read(text_of(numbered)).wavelengths_nm.tolist() == NM


@pytest.mark.parametrize("name", ["Blå", "Weiß", "doré foncé", "añil – 2 €"])
def test_western_names_from_windows(read, name):
    assert read(text_of([ROWS[0], [name, *VALUES[0]]]).encode("cp1252")).names == (name,)


def test_counts_are_not_taken_for_wavelengths(read):
    lamps = read(text_of([[nm, 2 * nm, 4 * nm, 5 * nm] for nm in NM]), kind="emission")
    assert lamps.wavelengths_nm.tolist() == NM


def test_paired_columns_and_settings_below_them(read):
    pairs = text_of([[nm, 10, nm, 20] for nm in NM])
    spectra = read(f"Wavelength (nm),%R,Wavelength (nm),%R\n{pairs}\nScan Rate,600\n")
    np.testing.assert_allclose(spectra.values, [[0.1] * 4, [0.2] * 4])
    assert "line 7" in spectra.notes[0]


def test_a_flat_spectrum_is_no_label_and_unused_columns_are_told(read):
    spectra = read("nm,sample,other,remark\n" + text_of([[nm, 0.5, nm / 1000, "ok"] for nm in NM]))
    assert spectra.values[:, 0].tolist() == [0.5, 0.4]
    assert "remark" in read("nm,a,remark\n400,.1,x\n410,.1,y\n420,.1,z\n").notes[0]


def test_paints_named_like_an_instruments_columns_are_kept(read):
    names = ("Reflex Blue", "White", "Transmission grey", "raw umber", "ABS white")
    assert read(text_of([["nm", *names], *([nm, *[0.5] * 5] for nm in NM)])).names == names


def test_totals_and_deviations_are_left_out(read):
    summed_up = read(text_of([*ROWS, ["Std. dev.", *[0.05] * 4], ["Mean", *[0.2] * 4]]))
    assert summed_up.names == (*NAMES, "Mean") and "Std. dev." in summed_up.notes[0]
    assert_is_the_table(read(text_of([*ROWS, ["Total", 1, 1, 1, 1]])))
    assert_is_the_table(read(text_of([*COLUMNS, ["Total", 1, 1, 1]])))


@pytest.mark.parametrize(
    "header",
    [
        "",
        "Дата: 12.05.2024\nВремя интегрирования: 100\n2048\n",
        "Fecha: 3 de mayo, 2024\nPromedio: 10\n>>>>>Comienza<<<<<\n",
        "##TITLE=tile\n##NPOINTS=4\n",
    ],
)
@pytest.mark.parametrize("separator", ["\t", " ", ";"])
def test_a_spectrometers_export(read, header, separator):
    rows = [["400,25", "11,5"], ["450,5", "25,25"], ["500,75", "50,0"], ["551,0", "37,5"]]
    spectra = read((header + text_of(rows, separator)).encode("cp1251"))
    assert spectra.names == ("paints",)
    assert spectra.wavelengths_nm.tolist() == [400.25, 450.5, 500.75, 551]
    np.testing.assert_allclose(spectra.values, [[0.115, 0.2525, 0.5, 0.375]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,400,410,420\na,.1,.2,.3\nb,.1,oops,.3\n", "line 3: column 3 holds 'oops'"),
        ("name,400,410,420\na,.1,,.3\n", "line 2: column 3 holds nothing"),
        ("name,400,410,420\na,.1,inf,.3\n", "line 2: column 3 holds 'inf'"),
        ("name,400,410,420\na,.1,.2,.3\nb,x,y,z\n", "line 3: column 2 holds 'x'"),
        ("name,400,410,420\na,.1,.2,.3\nb,.1,.2", "line 3: the row ends after 3 of 4"),
        ("name,400,410,420\na,.1,.2,.3\nb,.1,.2,0.", "line 3: the file ends inside"),
        ("name,400,410,420\na,0,1,0,2,0,3\n", "line 2: 7 cells"),
        ("name,400,410,410,420\na,.1,.2,.2,.3\n", "line 1: 410 nm is given twice"),
        ("name,400,41O,420,430\na,.1,.2,.2,.3\n", "line 1: heading 3"),
        ("name,400,410,420,43O\na,.1,.2,.2,.3\n", "line 1: heading 5"),
        ("name,#REF!,410,420,430\na,.1,.2,.2,.3\n", "line 1: heading 2"),
        ("name;400;550;700\na;10%;20%;30%\nb;.1;.2;.3\n", "line 3: .1 has no % sign"),
        ("name;400;550;700\na;10%;.2;.3\nb;10%;.2;.3\n", "line 2: .2 has no % sign"),
        ("nm,a\n400,.1\n410,20%\n420,30%\n", "line 2: .1 has no % sign"),
        ('name,400,410,420\na,.1,.2,.3\n"b,.1,.2,.3\nc,.1,.2,.3\n', "line 3: a quotation mark is never"),
        ("name,400,410,420\n", "line 1: no spectra follow"),
        ("nm,a\n400,.1\n410,.2\n410,.3\n420,.4\n", "line 4: 410 nm is given twice"),
        ("nm,a\n4O0,.1\n410,.2\n420,.3\n430,.4\n", "line 2: '4O0' is not a wavelength"),
        ("nm,a\nn/a,.1\n410,.2\n420,.3\n430,.4\n", "line 2: 'n/a' is not a wavelength"),
        ("nm,a\n400,.1\nx,.2\n420,.3\n430,.4\n440,.4\n", "line 3: 'x' is not a wavelength"),
        ("nm,a\n400,.1\n410,.2\n420,.3\n43", "line 5"),
        ("nm,a,b\n400,,.1\n410,.2,.1\n420,.3,.1\n", "line 2: column 2 holds nothing"),
        ("nm\ta\n400\t987\n410\t1,234\n420\t2,500\n", "line 3: the comma in 1,234"),
        ("nm;a\n400;987,5\n410;1.234\n420;2.500\n", "line 3: the point in 1.234"),
        ("Number of Pixels: 2048\n400\t1\n410\t2\n420\t3\n", "line 4: the data ends after 3 of the 2,048"),
        ("nm,Absorbance\n400,.1\n410,.2\n420,.3\n", "holds absorbance"),
        ("name,400,410,420\na,.1,.2\0\0\0", "line 2: a NUL"),
        ("red,0.2,0.31,0.7\nblue,0.7,0.3,0.2\n", "holds no spectra"),
        ("\n", "is empty"),
    ],
)
def test_faults_name_the_file_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=rf"paints\.csv.*{message}"):
        read(content)


def test_gaps_are_nan_only_when_allowed(read):
    values = read("name,400,410,420\na,.1,n/a,\n", allow_gaps=True).values
    np.testing.assert_equal(values, [[0.1, np.nan, np.nan]])


def test_a_fault_or_a_gap_far_down_a_long_table_is_found(read):
    rows = "".join(f"s{number};0,1;0,2;0,3\n" for number in range(5000))
    content = f"name;400;410;420\n{rows}last;;0,5;\n"
    np.testing.assert_equal(
        read(content, allow_gaps=True).values[-2:], [[0.1, 0.2, 0.3], [np.nan, 0.5, np.nan]]
    )
    with pytest.raises(InputError, match="line 5002: column 2 holds nothing"):
        read(content)


@given(arrays(float, (3, 4), elements=st.floats(-1e9, 1e9, allow_subnormal=False) | st.just(np.nan)))
def test_written_spectra_keep_seven_digits(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("csv") / "out.csv"
    write_spectra(path, Spectra(NAMES, np.array(NM, float), values), "emission")
    written = np.genfromtxt(path, delimiter=",", skip_header=1, encoding="utf-8-sig")[:, 2:]
    np.testing.assert_allclose(written, values, rtol=6e-7, atol=1e-200)


def test_a_long_list_may_have_quoted_cells_of_several_lines(tmp_path):
    remark = "a line\n" * 1000
    (tmp_path / "list.csv").write_text("name,notes\n" + "".join(f'p{n},"{remark}"\n' for n in range(50)))
    assert len(find_rows(tmp_path / "list.csv", {"name": "name"}, ["name"])) == 50


def flat(level, title="", heading="sample"):
    return f"{title}\nnm,{heading}\n" + text_of([[nm, level] for nm in NM])


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (flat(0.35), {}, 0.35),
        (flat(35), {}, 0.35),
        (flat(3.5), {"scale": "percent"}, 0.035),
        (flat(3.5), {"scale": "fraction"}, 3.5),
        (flat(3.5), {"kind": "transmittance"}, 0.035),
        (flat(35), {"kind": "emission", "scale": "percent"}, 35),
        (flat(35, heading="Irradiance"), {}, 35),
        (flat(35, heading="lamp black"), {}, 0.35),
        (flat("0.5%"), {}, 0.005),
        (flat(0.5, heading="%R"), {"scale": "fraction"}, 0.005),
        (flat(0.5, "Y Units: Reflectance (percent)"), {}, 0.005),
        (flat(0.5, "Reflectance standard: 99 %", "Spectralon 50%"), {}, 0.5),
        (flat(3.5, "# reflectance as a fraction"), {}, 3.5),
    ],
)
def test_scale(read, content, options, expected):
    np.testing.assert_allclose(read(content, **options).values, expected)


def test_a_guessed_scale_is_told_and_an_ambiguous_one_refused(read):
    assert "percent" in read(flat(35)).notes[0]
    assert read(text_of([*ROWS, ["silver", 3.5, 3.5, 3.5, 3.5]])).values[-1, 0] == 3.5
    for ambiguous in (flat(3.5), text_of([*ROWS, ["pasted", 80, 81, 82, 83]])):
        with pytest.raises(InputError, match='scale="percent"` or `scale="fraction"'):
            read(ambiguous)
    with pytest.raises(InputError, match="raw counts"):
        read(flat(31000))


@pytest.mark.parametrize("rows", [ROWS, COLUMNS])
def test_workbook(tmp_path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Our paints"], [], *rows]:
        sheet.append([None, *row])
    book.save(path := tmp_path / "paints.xlsx")
    assert_is_the_table(read_spectra(path))

    sheet["C5"] = "oops"
    book.save(path)
    with pytest.raises(InputError, match="sheet 'Data', line 5: column 3 holds 'oops'"):
        read_spectra(path)
    sheet["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="limits are"):
        read_spectra(path)
    path.write_bytes(path.read_bytes()[:-100])
    assert not zipfile.is_zipfile(path)
    with pytest.raises(InputError, match="not a whole workbook"):
        read_spectra(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(InputError, match="limit"):
        read_spectra(tmp_path / "huge.csv")


@given(
    st.lists(
        st.from_regex(r"[-=+@'a-cé色#][a-c ,;\"'=|%]{0,8}[a-c]", fullmatch=True), min_size=3, max_size=3
    ),
    arrays(float, (3, 4), elements=st.floats(0, 1)),
)
def test_csv_round_trip(tmp_path_factory, names, values):
    path = tmp_path_factory.mktemp("csv") / "out.csv"
    write_csv(path, ["name", *NM], ([name, *row] for name, row in zip(names, values, strict=True)))
    spectra = read_spectra(path)
    assert spectra.names == tuple(names)
    np.testing.assert_allclose(spectra.values, values, atol=1e-7)


def test_text_never_becomes_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", ["=a"], [["@SUM(A1)", "\t+cmd", "-1.5", -1.5, None, np.nan]])
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == "'=a\n'@SUM(A1),'\t+cmd,-1.5,-1.5,,\n"
