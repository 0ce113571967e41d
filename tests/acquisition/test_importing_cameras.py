"""Colour cameras and hyperspectral cubes."""

import numpy as np
import pytest
import tifffile
from spectral.io import envi

from spectrarig.acquisition import import_scan
from spectrarig.spectra import InputError
from spectrarig.storage import Role, open_scan
from spectrarig.storage.images import read_image

MOSAICS = np.random.default_rng(0).integers(100, 3000, (3, 48, 64), np.uint16)
NM = np.linspace(400, 1000, 24)
CUBE = np.random.default_rng(0).uniform(0.02, 0.9, (10, 12, 24)).astype("f4")


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(source, *arguments, **options):
        if "\n" in str(source):
            (tmp_path / "list.csv").write_text(source)
            source = "list.csv"
        import_scan(source, tmp_path / "scan.h5", *arguments, **options)
        with open_scan(tmp_path / "scan.h5") as scan:
            assert scan.complete
            return scan.header, scan.readings, scan.read_all(scan.readings)

    return load


def write_raw(path, mosaic, orientation=1, iso=100, black=(0, 0, 0, 0)):
    """A DNG file from an RGGB sensor whose white is 4000."""
    pytest.importorskip("rawpy")
    tags = [
        (274, 3, 1, orientation),
        (33421, 3, 2, (2, 2)),
        (33422, 1, 4, (0, 1, 1, 2)),
        (33434, 5, 1, (1, 4)),
        (34855, 3, 1, iso),
        (50706, 1, 4, (1, 4, 0, 0)),
        (50713, 3, 2, (2, 2)),
        (50714, 3, 4, black),
        (50717, 3, 1, 4000),
    ]
    tifffile.imwrite(path, mosaic.astype("u2"), photometric="cfa", extratags=tags)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_raw_keeps_its_mosaic_and_each_site_its_colour(tmp_path, orientation):
    mosaic = np.tile(np.array([[100, 200], [200, 500]], np.uint16), (24, 32)) + 64
    write_raw(tmp_path / "a.dng", mosaic, orientation=orientation, iso=400, black=(64, 64, 64, 64))
    image = read_image(tmp_path / "a.dng")
    np.testing.assert_array_equal(image.counts, np.rot90(mosaic, {1: 0, 3: 2, 6: 3, 8: 1}[orientation]))
    assert (image.exposure_s, image.gain, image.black_level, image.saturation) == (0.25, 4, 64, 4000)
    for (y, x), value in np.ndenumerate(image.counts[:2, :2]):
        assert image.colour_pattern[y][x] == {164: "R", 264: "G", 564: "B"}[value]


def test_a_raws_sites_are_brought_to_one_black(tmp_path):
    write_raw(tmp_path / "a.dng", np.tile([[160, 164], [164, 170]], (24, 32)), black=(60, 64, 64, 70))
    image = read_image(tmp_path / "a.dng")
    assert np.unique(image.counts - image.black_level).tolist() == [100]


def test_a_binned_mosaic_keeps_its_clipping(tmp_path):
    mosaic = np.tile(np.array([[100, 200], [200, 500]], np.uint16), (32, 32))
    mosaic[0, 0] = 4000
    write_raw(tmp_path / "a.dng", mosaic)
    image = read_image(tmp_path / "a.dng").binned()
    assert (image.counts.shape, image.counts[0, :2].tolist()) == ((32, 32), [image.saturation, 250])


@pytest.fixture
def raws(tmp_path):
    for name, mosaic in zip("abd", MOSAICS, strict=True):
        write_raw(tmp_path / f"{name}.dng", mosaic, orientation=3 if name == "d" else 1)


def rows_for_channels(name):
    return "".join(
        f"{file}.dng,object,{name.format(band, channel)},{channel}\n"
        for file, band in (("a", "cyan"), ("b", "yellow"))
        for channel in ("red", "green", "blue")
    )


@pytest.mark.parametrize(
    "rows",
    ["a.dng,object,cyan,\nb.dng,object,yellow,\n", rows_for_channels("{}"), rows_for_channels("{} {}")],
    ids=["whole", "by channel", "by band"],
)
def test_two_raws_are_six_bands_at_full_size(load, raws, rows):
    header, readings, counts = load(f"file,role,band,channel\n{rows}d.dng,dark,,\n")
    assert [band.name for band in header.bands][2:4] == ["cyan blue", "yellow red"]
    assert [band.channel for band in header.bands] == ["red", "green", "blue"] * 2
    assert [band.setup for band in header.bands[::3]] == [reading.position.setup for reading in readings[:2]]
    assert (header.colour_pattern, header.saturation) == (("RG", "GB"), 4000)
    # The dark's file says that it is upside down, but the sensor is the same.
    np.testing.assert_array_equal(counts, MOSAICS)


def test_a_raw_behind_a_narrow_filter_is_one_band(load, raws):
    header, _, counts = load("file,band\na.dng,450nm\n")
    assert (len(header.bands), header.colour_pattern) == (1, None)
    np.testing.assert_allclose(counts[0], MOSAICS[0].reshape(24, 2, 32, 2).mean(axis=(1, 3)), atol=0.5)


def test_each_channel_of_an_rgb_image_has_its_own_dark(load, tmp_path):
    for name, divisor in (("a", 1), ("b", 2), ("d", 30)):
        tifffile.imwrite(tmp_path / f"{name}.tif", np.dstack(MOSAICS) // divisor)
    header, readings, counts = load(
        "file,role,band\na.tif,object,cyan\nb.tif,object,yellow\nd.tif,dark,\n", 12
    )
    assert len(header.bands) == 6
    green = [
        frame
        for reading, frame in zip(readings, counts, strict=True)
        if reading.position.setup == "yellow green"
    ]
    np.testing.assert_array_equal(green, [MOSAICS[1] // 2, MOSAICS[1] // 30])


def test_a_grey_image_is_not_three_bands(load, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", MOSAICS[0])
    with pytest.raises(InputError, match="is grey"):
        load("file,channel\na.tif,red\na.tif,green\n", 12)


def save(path, cube, **metadata):
    envi.save_image(str(path), cube, interleave="bil", metadata={"wavelength": NM.tolist(), **metadata})


@pytest.mark.parametrize(
    ("cube", "metadata", "options"),
    [
        (CUBE, {}, {}),
        ((CUBE * 10_000).round().astype("u2"), {"reflectance scale factor": 10_000}, {}),
        (CUBE * 100, {"description": "Reflectance"}, {}),
        (CUBE * 100, {}, {"signal": "reflectance"}),
    ],
    ids=["plain", "whole numbers", "percent", "stated"],
)
def test_a_cube_of_reflectance(load, tmp_path, cube, metadata, options):
    save(tmp_path / "cube.hdr", cube, **metadata)
    header, _, values = load("cube.hdr", **options)
    assert (header.signal, header.saturation) == ("reflectance", np.inf)
    np.testing.assert_allclose(np.dstack(values), CUBE, atol=1e-4)


def test_whole_numbers_with_no_scale_are_refused(load, tmp_path):
    save(tmp_path / "reflectance.hdr", (CUBE * 4095).astype("u2"))
    with pytest.raises(InputError, match="reflectance scale factor"):
        load("reflectance.hdr")
    assert load("reflectance.hdr", 12, signal="counts")[0].signal == "counts"


def test_line_scan_references(load, tmp_path):
    counts = (CUBE * 3000).astype("u2")
    save(tmp_path / "object.hdr", counts, tint=20, bbl=[0] + [1] * 23)
    save(tmp_path / "white.hdr", counts[:4], tint=10)
    envi.save_image(str(tmp_path / "dark.hdr"), counts[:2] // 20, metadata={"tint": 20})
    header, readings, frames = load("file,role\nobject.hdr,object\nwhite.hdr,white\ndark.hdr,dark\n", 12)
    last = {
        r.role: (r.exposure_s, f)
        for r, f in zip(readings, frames, strict=True)
        if r.position.setup == "1000nm"
    }
    assert (len(header.bands), last[Role.OBJECT][0], last[Role.FLAT][0]) == (23, 0.02, 0.01)
    for role, lines in ((Role.FLAT, counts[:4]), (Role.DARK, counts[:2] // 20)):
        np.testing.assert_allclose(last[role][1], np.tile(lines[..., -1].mean(axis=0), (10, 1)), atol=0.5)


def test_gains_move_each_bands_clipping_level(load, tmp_path):
    counts = (CUBE * 3000).astype("u2")
    counts[0, 0] = 4095
    save(tmp_path / "cube.hdr", counts, **{"data gain values": [1, 2] * 12})
    header, _, frames = load("cube.hdr", 12)
    np.testing.assert_array_equal(np.dstack(frames) >= header.saturation, counts == 4095)


@pytest.mark.parametrize(
    ("file", "bands", "setup", "value"),
    [
        ("bad_band.hdr", 2, "650nm", 2000),
        ("ignore_value.hdr", 3, "550nm", np.nan),
        ("nan_pixel.hdr", 3, "450nm", np.nan),
        ("gain_values.hdr", 3, "550nm", 3000),
        ("hyperstack_tc.tif", 3, "page 2", 1501),
        ("ome_tc.ome.tif", 3, "page 2", 1501),
        ("orientation.csv", 2, "550nm", 1500),
        ("imagej_one_ifd.tif", 3, "page 2", 1500),
        ("rgb_plus_extra.tif", 6, "page 6", 1005),
        ("key_plural.hdr", 3, "550nm", 1500),
        ("band_names_nm.hdr", 3, "550nm", 1500),
        ("ome_exposures.ome.tif", 3, "550nm", 1500),
        ("imagej_labels.tif", 3, "550nm", 1500),
        ("dark_cube.csv", 3, "450nm", 900),
        ("broom.csv", 3, "550nm", 1400),
    ],
)
def test_what_image_files_declare(load, reference_data, file, bands, setup, value):
    header, readings, frames = load(reference_data / "failing" / file, None if "nan" in file else 12)
    corner = [
        (r.role, frame[0, 0]) for r, frame in zip(readings, frames, strict=True) if r.position.setup == setup
    ]
    lit, dark = ([count for role, count in corner if role is wanted] for wanted in (Role.OBJECT, Role.DARK))
    np.testing.assert_equal((len(header.bands), np.mean(lit) - sum(dark)), (bands, value))


@pytest.mark.parametrize(
    ("file", "shape", "clipped"), [("clips_low.csv", (24, 32), 0.5), ("portrait.csv", (32, 24), 0)]
)
def test_what_raw_files_hide(load, reference_data, file, shape, clipped):
    header, _, frames = load(reference_data / "failing" / file)
    assert (header.shape, np.mean(frames >= header.saturation)) == (shape, clipped)
