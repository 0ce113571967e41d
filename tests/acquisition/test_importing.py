import numpy as np
import pytest
import tifffile

from spectrarig.acquisition import import_scan
from spectrarig.spectra import InputError
from spectrarig.storage import Band, Role, open_scan

IMAGES = np.random.default_rng(0).integers(0, 1024, (4, 12, 16), np.uint16)
LIST = """file,role,band,exposure_s
a.tif,object,450nm,0.025
b.tif,object,550nm,0.1
c.tif,dark,,0.025
d.tif,dark,,0.025
"""


@pytest.fixture
def load(tmp_path):
    """Import a table from a folder of frames. Returns the header, and each reading with its counts."""
    for name, image in zip("abcd", IMAGES, strict=True):
        tifffile.imwrite(tmp_path / f"{name}.tif", image)
    tifffile.imwrite(tmp_path / "stack.tif", IMAGES[:2])
    tifffile.imwrite(tmp_path / "small.tif", IMAGES[0, 1:])

    def load(text, bit_depth=10, **options):
        (tmp_path / "list.csv").write_text(text, "utf-8")
        before = set(tmp_path.iterdir())
        try:
            import_scan(tmp_path / "list.csv", tmp_path / "scan.h5", bit_depth, **options)
        except InputError:
            assert set(tmp_path.iterdir()) == before
            raise
        with open_scan(tmp_path / "scan.h5") as scan:
            assert scan.complete
            return scan.header, scan.readings, scan.read_all(scan.readings)

    return load


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "Scan of 3 May\n\n"
        + LIST.replace(",", ";").replace("0.", "0,").replace("dark", "Dark frame")
        + ";;;\n",
        LIST.replace("file,role,band,exposure_s", "File name, Type, Filter, Exposure (ms)")
        .replace("0.025", "25")
        .replace("0.1", "100"),
        LIST.replace("0.025", "1/40").replace("0.1", "100 ms").replace("a.tif", ".\\A.TIF"),
        LIST.replace("band", "wavelength").replace("nm", ""),
        LIST.replace("_s", "_s,page")
        .replace("a.tif", "stack.tif")
        .replace("b.tif", "stack.tif")
        .replace("nm,0.025", "nm,0.025,1")
        .replace("0.1", "0.1,2"),
    ],
    ids=["plain", "German", "words", "units", "wavelengths", "pages"],
)
def test_frames_list(load, text):
    header, readings, counts = load(text, name="icon")
    assert (header.bands, header.saturation) == ((Band("450nm", 450), Band("550nm", 550)), 1023)
    assert header.details["objects"] == [{"name": "icon"}]
    assert [(r.role, r.target, r.position.setup or "", r.exposure_s, r.repeat) for r in readings] == [
        (Role.OBJECT, "icon", "450nm", 0.025, 0),
        (Role.OBJECT, "icon", "550nm", 0.1, 0),
        (Role.DARK, "", "", 0.025, 0),
        (Role.DARK, "", "", 0.025, 1),
    ]
    np.testing.assert_array_equal(counts, IMAGES)


@pytest.mark.parametrize(
    ("old", "new", "bit_depth", "message"),
    [
        ("d.tif", "e.tif", 10, "line 5: the frame 'e.tif' is not in"),
        ("d.tif", "small.tif", 10, "line 5: small.tif is 16 × 11 pixels"),
        ("b.tif", "a.tif", 10, "line 3: a.tif is listed twice"),
        ("b.tif", "stack.tif", 10, "line 3: stack.tif has 2 pages"),
        ("d.tif,dark,", "d.tif,flat,450nm", 10, "line 5: the flat has no frame for 550nm"),
        ("d.tif,dark", "d.tif,drak", 10, "line 5: .*Did you mean 'dark'"),
        ("550nm", "", 10, "line 3: b.tif has no band"),
        ("0.1", "", 10, "line 3: some frames have an exposure"),
        ("0.1", "-1", 10, "line 3: '-1' .* not an exposure"),
        ("0.1", "0,1", 10, "line 3: 5 cells"),
        ("", "", 9, "line 2: .*--bit-depth 10 or more"),
        ("", "", 17, "1 to 16"),
        ("", "", None, "Give --bit-depth"),
    ],
)
def test_refusals_leave_nothing_behind(load, old, new, bit_depth, message):
    with pytest.raises(InputError, match=message):
        load(LIST.replace(old, new), bit_depth)


def test_counts_shifted_to_the_top_of_the_word_saturate_early(load, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGES[0] << 6)
    assert load(LIST, 16)[0].saturation == 1023 << 6


def test_floating_point_frames_need_no_bit_depth(load, tmp_path):
    for name, image in zip("abcd", IMAGES, strict=True):
        tifffile.imwrite(tmp_path / f"{name}.tif", image / 1000)
    header, _, counts = load(LIST, None)
    np.testing.assert_array_equal(counts / 65536, (IMAGES / 1000).astype("f4"))
    assert counts.max() < header.saturation < 3 * counts.max()
    assert "saturation is unknown" in header.details["notes"][1]


def test_real_capture_and_cube(cli, reference_data, tmp_path):
    (tmp_path / "tile.csv").write_text("nm,%R\n400,98\n550,99\n700,99\n")
    frames = reference_data / "capture" / "frames.csv"
    cli("import", frames, "--bit-depth", 10, "--white", tmp_path / "tile.csv", "-o", tmp_path / "a.h5")
    with open_scan(tmp_path / "a.h5") as scan:
        assert (len(scan.current(Role.OBJECT)), len(scan.current(Role.DARK))) == (7, 10)
        assert scan.header.spectra["white"].values[0, 0] == 0.98
    assert "already exists" in cli("import", frames, "--bit-depth", 10, "-o", tmp_path / "a.h5", status=2)

    cli("import", reference_data / "formats" / "corn.hdr", "--bit-depth", 12, "-o", tmp_path / "b.h5")
    with open_scan(tmp_path / "b.h5") as scan:
        assert scan.header.bands[0].wavelength_nm == 366.551
        assert scan.read(scan.readings[300])[15, 20] == 2423


# Two panels at 45as110 (stage 25°) and 45as15 (stage 120°).
PANELS = {
    ("silver", 25): [0.1, 0.11, 0.12],
    ("silver", 120): [3.5, 3.4, 3.3],
    ("red", 25): [0.02, 0.1, 0.3],
    ("red", 120): [0.1, 0.4, 0.9],
}
NM = (400, 550, 700)


def wide(heading, spell, factor=1):
    rows = (
        f"{name},{spell(angle)},{','.join(f'{v * factor:g}' for v in row)}\n"
        for (name, angle), row in PANELS.items()
    )
    return f"Sample,{heading},400,550,700\n" + "".join(rows)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (wide("view_deg", int), {}),
        (wide("Aspecular angle (°)", lambda deg: 135 - deg, 100), {}),
        (wide("geometry", lambda deg: f"45as{135 - deg}"), {}),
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
def test_angle_tables(load, text, options):
    header, readings, values = load(text, None, **options)
    assert (header.signal, header.view_deg, header.incidence_deg) == ("reflectance", (25, 120), 45)
    assert header.wavelengths_nm.tolist() == list(NM)
    assert [(reading.target, reading.position.geometry.view_deg) for reading in readings] == list(PANELS)
    np.testing.assert_allclose(values, list(PANELS.values()), rtol=1e-6)


def test_spots_and_gaps(load):
    header, readings, values = load(
        "name,spot,view_deg,400,550,700\na,1,60,.1,.2,\na,2,60,.1,.2,.3\na,1,90,.1,.2,.3\n"
    )
    assert header.details["spots"] == 2
    assert [(reading.spot, reading.position.geometry.view_deg) for reading in readings] == [
        (0, 60),
        (0, 90),
        (1, 60),
        (1, 90),
    ]
    assert np.isnan(values).sum(axis=1).tolist() == [1, 0, 0, 3]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (wide("angle", int), {}, "--angles stage"),
        (wide("view_deg", lambda deg: 60), {}, "line 3: 'silver' is given twice"),
        (wide("view_deg", lambda deg: deg + 90), {}, "line 3: .*behind the panel"),
        (wide("geometry", lambda deg: f"45as{deg}"), {"incidence_deg": 15}, "15° and 45°"),
        (wide("lot", int), {}, "no angles"),
        (wide("view_deg", int).replace("silver", "Silver", 1), {}, "may be one sample"),
        ("name,view_deg,400,550,700\na,60,3.5,3.5,3.5\n", {}, "--scale"),
    ],
    ids=range(7),
)
def test_angles_are_never_guessed(load, text, options, message):
    with pytest.raises(InputError, match=message):
        load(text, None, **options)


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
    np.testing.assert_allclose(values[scan.header.view_deg.index(90)], np.pi * normal[4:], rtol=1e-6)

    (tmp_path / "cut.astm").write_text("".join(files[0].read_text().splitlines(True)[:900]))
    assert "NUM_POINTS" in cli(
        "import", tmp_path / "cut.astm", "--incidence", 40, "-o", tmp_path / "b.h5", status=2
    )
