import os
import sys

import numpy as np
import pytest
import tifffile

from spectrarig.acquisition import import_scan
from spectrarig.spectra import InputError
from spectrarig.storage import Band, Role, Tile, open_scan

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
        ("", "", 9, "line 2: .*`bit_depth=10` or more"),
        ("", "", 17, "1 to 16"),
        ("", "", None, "Give `bit_depth=`"),
    ],
)
def test_refusals_leave_nothing_behind(load, old, new, bit_depth, message):
    with pytest.raises(InputError, match=message):
        load(LIST.replace(old, new), bit_depth)


def test_counts_shifted_to_the_top_of_the_word_saturate_early(load, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGES[0] << 6)
    assert load(LIST, 16)[0].saturation == 1023 << 6


@pytest.mark.parametrize("factor", [0.001, 1.0])
def test_floating_point_frames_are_stored_as_they_are(load, tmp_path, factor):
    for name, image in zip("abcd", IMAGES, strict=True):
        tifffile.imwrite(tmp_path / f"{name}.tif", image * factor)
    header, _, counts = load(LIST, None)
    np.testing.assert_array_equal(counts, (IMAGES * factor).astype("f4"))
    assert header.saturation == np.inf
    assert "saturation is unknown" in header.notes[-1]


def test_the_clipping_level_may_show_in_any_frame(load, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGES[0] // 2)
    tifffile.imwrite(tmp_path / "b.tif", IMAGES[1].clip(max=800))
    assert load(LIST)[0].saturation == 800


@pytest.mark.parametrize("heading", ["object", "painting", "Sample", "name"])
def test_two_paintings_stay_apart(load, heading):
    header, readings, _ = load(f"file,band,{heading},time_s\na.tif,450,icon,0.5\nb.tif,450,saint,0.25\n")
    assert [(each.target, each.exposure_s) for each in readings] == [("icon", 0.5), ("saint", 0.25)]
    assert len(header.objects) == 2


def test_an_unknown_column_is_reported_and_keeps_frames_from_being_averaged(load, tmp_path):
    with pytest.raises(InputError, match=r"line 3: .*differ under 'Gemälde'"):
        load("file,band,Gemälde\na.tif,450,icon\nb.tif,450,saint\n")
    header, readings, _ = load("file,band,Gemälde,notes\na.tif,450,icon,first\nb.tif,450,icon,second\n")
    assert [reading.repeat for reading in readings] == [0, 1]
    assert "not used: 'Gemälde', 'notes'" in " ".join(header.notes)


@pytest.mark.parametrize("second", ["mirrored", "dimmed", "plain", "repeat", "longer"])
def test_only_true_repeats_are_averaged(load, tmp_path, second):
    scene = np.kron(np.random.default_rng(1).uniform(50, 700, (6, 8)), np.ones((16, 16)))
    other = {
        "mirrored": scene[::-1],
        "dimmed": scene / 2,
        "plain": 0 * scene + scene.mean(),
        "longer": 2 * scene,
    }
    for seed, (name, light) in enumerate({"a": scene, "b": other.get(second, np.roll(scene, 1))}.items()):
        tifffile.imwrite(
            tmp_path / f"{name}.tif", np.random.default_rng(seed).poisson(light).clip(max=1023).astype("u2")
        )
    text = f"file,band,exposure\na.tif,450,1\nb.tif,450,{2 if second == 'longer' else 1}\n"
    if second in ("repeat", "longer"):
        assert load(text)[1][1].repeat == 1
    else:
        with pytest.raises(InputError, match="different pictures"):
            load(text)


@pytest.mark.parametrize(
    ("heading", "cells", "ratio"),
    [
        ("iso", (100, 200), 2),
        ("gain", (1, "4x"), 4),
        ("Gain (dB)", (0, 20), 10),
        ("aperture", ("f/8", "f/5.6"), 2),
    ],
)
def test_gain_and_aperture(load, heading, cells, ratio):
    _, readings, _ = load(
        f"file,role,band,{heading}\na.tif,chart,450,{cells[0]}\nb.tif,object,450,{cells[1]}\n"
    )
    assert readings[1].gain / readings[0].gain == pytest.approx(ratio)


def test_a_dark_serves_every_aperture(load):
    _, readings, _ = load("file,role,band,aperture\nc.tif,dark,,\na.tif,chart,450,8\nb.tif,object,450,4\n")
    assert [each.gain for each in readings if each.role is Role.DARK] == [each.gain for each in readings[:2]]


def test_a_frame_with_no_gain_is_refused_where_the_others_differ(load):
    with pytest.raises(InputError, match="line 2: the other frames differ in gain"):
        load("file,band,iso\na.tif,450,\nb.tif,550,100\nc.tif,650,200\n")


def test_a_kept_band_needs_no_references(load):
    header, _, _ = load("file,role,band,use\na.tif,object,450,\nb.tif,object,UVF,Keep\nc.tif,flat,450,\n")
    assert [band.use for band in header.bands] == ["estimate", "keep"]


@pytest.mark.parametrize(("last", "setups"), [("550nm", ["450nm", "550nm"]), ("450nm", [None, None])])
def test_darks_keep_their_bands_if_every_band_has_one(load, last, setups):
    text = LIST.replace("c.tif,dark,", "c.tif,dark,450nm").replace("d.tif,dark,", f"d.tif,dark,{last}")
    assert [reading.position.setup for reading in load(text)[1][2:]] == setups


@pytest.mark.parametrize(
    ("columns", "cells", "tiles"),
    [
        ("row,column", ("1,1", "1,2"), [Tile(0, 0), Tile(0, 1)]),
        ("Row,Col", ("0,0", "1,0"), [Tile(0, 0), Tile(1, 0)]),
        ("X (mm),Y (mm)", ("0,5", "40.5,5"), [Tile(x_mm=0, y_mm=5), Tile(x_mm=40.5, y_mm=5)]),
        ("tile", ("left", "right"), [Tile(name="left"), Tile(name="right")]),
    ],
)
def test_tiles(load, columns, cells, tiles):
    rows = [f"{name}.tif,{450 + 100 * (n % 2)},{cells[n // 2]}" for n, name in enumerate("abcd")]
    with pytest.raises(InputError, match=r"line 4: tile .* has no frame for 550"):
        load("\n".join([f"file,band,{columns}", *rows[:3]]))
    header, readings, _ = load("\n".join([f"file,band,{columns}", *rows]))
    assert list(header.tiles) == tiles == [reading.position.tile for reading in readings[::2]]


@pytest.mark.parametrize("options", [{"angles": "stage"}, {"incidence_deg": 45}, {"scale": "percent"}])
def test_an_argument_that_does_not_apply_is_refused(load, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}=`"):
        load(LIST, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no Latin-1 file names")
def test_latin_1_file_names(cli, tmp_path):
    folder = tmp_path / os.fsdecode(b"Gem\xe4lde")
    folder.mkdir()
    tifffile.imwrite(folder / os.fsdecode(b"gr\xfcn.tif"), IMAGES[:2])
    (folder / "list.csv").write_text("file\ngrün.tif\n", "utf-8")
    for number, source in enumerate(sorted(folder.iterdir())):
        assert "2 bands" in cli("import", source, "--bit-depth", 10, "-o", tmp_path / f"{number}.h5")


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


def test_a_picture_that_says_it_is_simulated_stays_so(tmp_path):
    for name, description in (("made", "SIMULATED data: study"), ("real", "study")):
        path = tmp_path / f"{name}.tif"
        tifffile.imwrite(
            path, np.full((2, 8, 8), 9, np.uint16), description=description, photometric="minisblack"
        )
        assert import_scan(path, tmp_path / f"{name}.h5", 12).simulated == (name == "made")
