"""Every export is read back by somebody else's program."""

import base64
import io
import shutil
import subprocess
import tracemalloc
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

from spectrarig.processing import Region, export
from spectrarig.processing.exporting.tiff import reserve_tiff
from spectrarig.spectra import (
    InputError,
    colorchecker_classic,
    delta_e76,
    delta_e2000,
    read_spectra,
    to_lab,
    wavelength_grid,
)
from spectrarig.spectra.datasets import colour_science
from spectrarig.storage import Mask, disk
from spectrarig.storage.images import open_stack
from spectrarig.storage.records import Parent
from spectrarig.storage.result import levels
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

pytestmark = pytest.mark.filterwarnings("ignore:.*(geotransform|NaN values)")

NM = wavelength_grid(400, 700, 10)
STARTED = "2026-03-04T10:00:00+01:00"
NAME = '=Grün}\nbands = 1, "<b>'


def write_result(path, cube, mask, **more):
    """`more` gives further layers, each as (spec, planes)."""
    layers = [LayerSpec.reflectance(NM), LayerSpec.uncertainty(), *(spec for spec, _ in more.values())]
    parents = [Parent(kind="scan", name="scan.h5", fingerprint="0123abcd")]
    with create_layers(path, mask.shape, layers, parents=parents, simulated=True) as writer:
        writer.write(0, 0, reflectance=np.moveaxis(cube, -1, 0), uncertainty=0.0 * mask, mask=mask)
        writer.write(0, 0, **{name: planes for name, (_, planes) in more.items()})
        painting = {"name": NAME, "id": "SK-A-2344", "artist": "Vermeer", "date": "c. 1660"}
        writer.details = {"object": painting, "pixels_per_inch": 300.0, "operator": "Ada", "started": STARTED}
        writer.extras = {"half_width_90": np.ones(len(NM))}
    return path


@pytest.fixture(scope="module")
def cube():
    """The chart's patches in columns, over three strips that darken downwards."""
    patches = colorchecker_classic().resampled(NM).values
    return (np.linspace(1, 0.5, 300)[:, None, None] * patches).astype(np.float32)


@pytest.fixture(scope="module")
def mask():
    mask = np.zeros((300, 24), np.uint8)
    mask[5, 3], mask[250, 7] = Mask.SATURATED, Mask.UNFAMILIAR
    return mask


@pytest.fixture(scope="module")
def result(tmp_path_factory, cube, mask):
    return write_result(tmp_path_factory.mktemp("export") / "result.h5", cube, mask)


def run(program, *arguments, stdin=None):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed (Debian: argyll, liblcms2-utils and libvips-tools)")
    return subprocess.run(
        [program, *arguments], input=stdin, capture_output=True, text=True, check=True
    ).stdout


def test_envi_opens_in_spectral_python(result, cube, mask, tmp_path):
    from spectral.io import envi

    export(result, tmp_path / "out.hdr")
    image = envi.open(tmp_path / "out.hdr")
    np.testing.assert_array_equal(image[:, :, :], np.where(mask[..., None], np.nan, cube))
    assert image.bands.centers == NM.tolist()
    assert "SIMULATED" in image.metadata["description"]


@pytest.mark.parametrize(("name", "bands"), [("out.img", False), ("out.tif", True)])
def test_cubes_open_in_gdal(result, cube, mask, tmp_path, name, bands):
    import rasterio

    export(result, tmp_path / name, bands=bands, keep_unfamiliar=True)
    with rasterio.open(tmp_path / name) as image:
        values = np.moveaxis(image.read(masked=True), 0, -1)
        assert [float(image.tags(band)["wavelength"]) for band in image.indexes] == NM.tolist()
    np.testing.assert_array_equal(values.mask.any(axis=-1), mask == Mask.SATURATED)
    assert (values == cube).all()


@pytest.mark.parametrize("name", ["out.hdr", "out.tif"])
def test_a_large_cube_bypasses_the_cache_unchanged(tmp_path, monkeypatch, name):
    monkeypatch.setattr(levels, "_REDUCED_FROM_PIXELS", 1)
    monkeypatch.setattr(disk, "_BULKY_BYTES", 1)
    cube = np.random.default_rng(0).random((150, 600, 31), "f4")
    result = write_result(tmp_path / "r.h5", cube, np.zeros((150, 600), "u1"))
    with h5py.File(result) as file:
        np.testing.assert_array_equal(file["reflectance"][:, :, 30], cube[..., 30])
    export(result, tmp_path / name, bands="tif" in name, crop=Region(3, 5, 591, 141))
    planes = tifffile.imread(tmp_path / name) if "tif" in name else np.fromfile(tmp_path / "out.img", "<f4")
    np.testing.assert_array_equal(planes.reshape(31, 141, 591), cube[5:146, 3:594].transpose(2, 0, 1))


@settings(max_examples=6)
@given(st.integers(1, 140), st.sampled_from([1, 5, 515]), st.sampled_from(["out.hdr", "out.tif"]))
def test_cubes_round_trip(tmp_path_factory, height, width, name):
    folder, cube = tmp_path_factory.mktemp("cube"), np.random.default_rng(0).random((height, width, 31), "f4")
    export(
        write_result(folder / "r.h5", cube, np.zeros((height, width), "u1")),
        folder / name,
        bands="tif" in name,
    )
    with open_stack(folder / name) as stack:
        np.testing.assert_array_equal(
            np.dstack([stack.read(n).counts for n in range(len(stack.pages))]), cube
        )


@pytest.mark.parametrize("big", [False, True])
def test_colour_tiff_keeps_its_tags(result, mask, tmp_path, monkeypatch, big):
    if big:
        monkeypatch.setitem(reserve_tiff.__globals__, "BIGTIFF_BYTES", 1000)
    export(result, tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        page = tiff.pages[0]
        assert (tiff.is_bigtiff, page.dtype, page.resolution) == (big, np.uint16, (300, 300))
        assert "SIMULATED" in page.description
        assert ImageCms.getProfileDescription(io.BytesIO(page.iccprofile)).strip() == "ProPhoto RGB"
        np.testing.assert_array_equal(page.asarray()[..., 3], np.where(mask, 0, 65535))


def test_littlecms_sees_the_spectras_own_colours(result, cube, tmp_path):
    export(result, tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        (tmp_path / "out.icc").write_bytes(tiff.pages[0].iccprofile)
        rgb = tiff.asarray()[::149, :, :3].reshape(-1, 3) / 257
    lines = "".join(f"{r} {g} {b}\n" for r, g, b in rgb)
    printed = run("transicc", "-n", "-t1", f"-i{tmp_path / 'out.icc'}", "-o*Lab", stdin=lines)
    assert (
        delta_e2000(to_lab(cube[::149], NM, "D50").reshape(-1, 3), np.loadtxt(io.StringIO(printed))).max()
        < 0.1
    )


def test_png(cli, result, cube, mask, tmp_path):
    assert "SIMULATED" in cli("export", result, "-o", tmp_path / "out.png")
    colour = colour_science()
    srgb = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(to_lab(cube, NM))).clip(0, 1)
    with Image.open(tmp_path / "out.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert NAME in image.info["Description"]
        pixels = np.asarray(image)
    assert np.abs(pixels[..., :3] - 255 * srgb).max() < 1.5
    np.testing.assert_array_equal(pixels[..., 3], np.where(mask, 0, 255))


def test_a_measured_lamp_and_no_needless_alpha(cli, cube, tmp_path):
    result = write_result(tmp_path / "r.h5", cube[:2], np.zeros((2, 24), "u1"))
    planck = 1e17 * NM**-5 / np.expm1(1.4388e7 / (2856 * NM))
    np.savetxt(tmp_path / "lamp.txt", np.c_[NM, planck])
    pictures = []
    for index, lamp in enumerate([tmp_path / "lamp.txt", "A", "D65"]):
        cli("export", result, "--illuminant", lamp, "-o", tmp_path / f"{index}.png")
        pictures.append(np.asarray(Image.open(tmp_path / f"{index}.png"), int))
    assert pictures[0].shape == (2, 24, 3)
    assert np.abs(pictures[0] - pictures[1]).max() <= 2 < 10 < np.abs(pictures[0] - pictures[2]).max()


@pytest.mark.parametrize("name", ["out.csv", "out.cgats"])
def test_regions_leave_masked_pixels_out(cli, result, cube, tmp_path, name):
    cli("export", result, "--region", "3,4,1,2", "--region", "9,200", "-o", tmp_path / name)
    np.testing.assert_allclose(read_spectra(tmp_path / name).values, [cube[4, 3], cube[200, 9]], atol=1e-6)
    text = (tmp_path / name).read_text("utf-8")
    assert "simulated" in text
    assert "\"'=Grün" in text


def test_argyll_computes_the_same_colours_from_cgats(result, cube, tmp_path):
    export(result, tmp_path / "out.txt", regions=[Region(x, 0) for x in range(24)])
    run("txt2ti3", tmp_path / "out.txt", tmp_path / "argyll")
    run("spec2cie", tmp_path / "argyll.ti3", tmp_path / "lab.ti3")
    text = (tmp_path / "lab.ti3").read_text("utf-8")
    fields = text.split("BEGIN_DATA_FORMAT\n")[1].split("\n")[0].split()
    rows = text.split("BEGIN_DATA\n")[1].splitlines()[:24]
    lab = [[float(row.split()[fields.index(f"LAB_{c}") - len(fields)]) for c in "LAB"] for row in rows]
    assert delta_e76(to_lab(cube[0], NM, "D50"), np.array(lab)).max() < 0.3


@pytest.fixture(scope="module")
def layered(tmp_path_factory, cube, mask):
    """With an ultraviolet and an infrared band, a map of paints and a map of one plane."""
    bands = np.stack([np.full(mask.shape, 0.1), np.full(mask.shape, 0.5)])
    return write_result(
        tmp_path_factory.mktemp("layered") / "result.h5",
        cube,
        mask,
        bands=(LayerSpec.bands(["UV", "IR <&>"], [365, 940]), bands),
        probability=(LayerSpec("probability", "paint", ["lead, white", "Grün"]), bands),
        change=(LayerSpec("change"), 100 * cube[..., 0]),
    )


def test_bands_and_maps_open_in_gdal(layered, mask, tmp_path):
    import rasterio

    for name, layer, labels in [
        ("b.tif", "bands", ("UV", "IR <&>")),
        ("p.img", "probability", ("lead", "Grün")),
    ]:
        export(layered, tmp_path / name, layer=layer)
        with rasterio.open(tmp_path / name) as image:
            assert [text[: len(label)] for text, label in zip(image.descriptions, labels, strict=True)] == [
                *labels
            ]
            np.testing.assert_allclose(image.read()[:, 0, 0], [0.1, 0.5])
            assert np.isnan(image.read(1)[250, 7]) == (layer != "bands")


def test_a_kept_band_has_its_own_mask(tmp_path):
    layers = [LayerSpec.bands(["green", "UV"], [550, 365]), LayerSpec("kept_mask", dtype="u1")]
    with create_layers(tmp_path / "r.h5", (1, 2), layers, simulated=False) as writer:
        writer.write(0, 0, bands=np.ones((2, 1, 2)), mask=np.array([[1, 0]]), kept_mask=np.array([[0, 1]]))
        writer.details = {"kept_bands": ["UV"]}
    export(tmp_path / "r.h5", tmp_path / "out.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out.tif"), [[[np.nan, 1]], [[1, np.nan]]])


def test_a_masked_pixel_is_unknown_in_a_yes_or_no_map(tmp_path):
    with create_layers(
        tmp_path / "r.h5", (1, 3), [LayerSpec("changed", dtype="u1")], simulated=False
    ) as writer:
        writer.write(0, 0, changed=np.array([[0, 1, 0]]), mask=np.array([[0, 0, 2]]))
    for layer, wanted in [("changed", [0, 1, np.nan]), ("mask", [0, 0, 2])]:
        export(tmp_path / "r.h5", tmp_path / f"{layer}.tif", layer=layer)
        np.testing.assert_array_equal(tifffile.imread(tmp_path / f"{layer}.tif"), [wanted])
    export(tmp_path / "r.h5", tmp_path / "changed.png")
    assert np.asarray(Image.open(tmp_path / "changed.png")).tolist() == [[[0, 255], [255, 255], [0, 0]]]


def test_one_band_is_grey(cli, layered, cube, tmp_path):
    cli("export", layered, "--band", "940", "-o", tmp_path / "ir.png")
    assert np.asarray(Image.open(tmp_path / "ir.png"))[0, 0].tolist() == [188, 255]
    cli("export", layered, "--band", "550nm", "--keep-masked", "-o", tmp_path / "550.tif")
    np.testing.assert_allclose(
        (tifffile.imread(tmp_path / "550.tif") / 65535) ** 2.2, cube[..., 15], atol=1e-4
    )
    cli("export", layered, "--band", "grün", "--layer", "probability", "-o", tmp_path / "paint.png")
    assert np.asarray(Image.open(tmp_path / "paint.png"))[0, 0, 0] == 128
    cli("export", layered, "--layer", "change", "--keep-masked", "-o", tmp_path / "change.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "change.tif"), 100 * cube[..., 0])


def test_false_colour_shifts_the_visible_channels(layered, tmp_path):
    pictures = {}
    for scheme in (None, "infrared", "ultraviolet", "IR <&>,UV,940"):
        export(layered, tmp_path / f"{len(pictures)}.png", false_colour=scheme)
        pictures[scheme] = np.asarray(Image.open(tmp_path / f"{len(pictures)}.png"), int)[0, :, :3]
    red, green, blue = pictures[None].T
    np.testing.assert_allclose(pictures["infrared"].T, [0 * red + 188, red, green], atol=1)
    np.testing.assert_allclose(pictures["ultraviolet"].T, [green, blue, 0 * red + 89], atol=1)
    assert pictures["IR <&>,UV,940"][0].tolist() == [188, 89, 188]


def test_the_border_is_cropped_so_that_spectral_pythons_pca_works(cube, tmp_path):
    import spectral

    mask = np.zeros((300, 24), np.uint8)
    mask[:3], mask[:150, :2], mask[150:, :1], mask[-1, 10:], mask[:, -1] = [Mask.BORDER] * 5
    result = write_result(tmp_path / "r.h5", cube, mask)
    assert "2,3,21,296" in export(result, tmp_path / "out.hdr").notes[0]
    image = spectral.envi.open(tmp_path / "out.hdr")
    np.testing.assert_array_equal(image[:, :, :], cube[3:-1, 2:-1])
    assert np.isfinite(spectral.principal_components(image[:, :, :]).eigenvalues).all()
    export(result, tmp_path / "all.hdr", crop="none")
    assert spectral.envi.open(tmp_path / "all.hdr").shape == cube.shape


@pytest.mark.parametrize("name", ["out.png", "out.tif"])
def test_a_crop_is_part_of_the_whole(cli, result, tmp_path, name):
    cli("export", result, "-o", tmp_path / name)
    cli("export", result, "--crop", "2,90,9,170", "-o", tmp_path / f"part-{name}")
    whole, part = (np.asarray(Image.open(tmp_path / each), int) for each in (name, f"part-{name}"))
    assert np.abs(part - whole[90:260, 2:11]).max() <= 1


@pytest.mark.parametrize("band", [None, 550])
def test_libvips_reads_a_pyramids_levels_and_metadata(cube, tmp_path, band):
    wide = np.repeat(cube[:259], 23, axis=1)[:, :549]
    result, pyramid = write_result(tmp_path / "r.h5", wide, np.zeros((259, 549), "u1")), tmp_path / "p.tif"
    export(result, pyramid, pyramid=True, band=band)
    export(result, tmp_path / "plain.png", band=band)
    plain = np.asarray(Image.open(tmp_path / "plain.png"), int)
    assert run("vipsheader", "-f", "n-pages", pyramid).strip() == "3"
    assert float(run("vipsheader", "-f", "xres", pyramid)) == pytest.approx(300 / 25.4)
    for page, shape in enumerate([(259, 549), (130, 275), (65, 138)]):
        run("vips", "copy", f"{pyramid}[page={page}]", tmp_path / f"{page}.png")
        level = np.asarray(Image.open(tmp_path / f"{page}.png"), int)
        assert level.shape[:2] == shape
        assert np.abs(level[:, [0, -1]] - plain[:: 2**page, [0, -1]]).max() <= 1
    xmp = ElementTree.fromstring(base64.b64decode(run("vipsheader", "-f", "xmp-data", pyramid)))
    fields = {element.tag.partition("}")[2]: "".join(element.itertext()) for element in xmp.iter()}
    wanted = {"title": NAME, "AOSourceInvNo": "SK-A-2344", "AOCreator": "Vermeer", "creator": "Ada"}
    assert fields.items() >= (wanted | {"CreateDate": STARTED, "XResolution": "300000/1000"}).items()
    assert "scan scan.h5 (0123abcd)" in fields["source"]


@pytest.mark.parametrize("name", ["out.hdr", "out.tif", "out.png", "out.csv"])
def test_a_damaged_result_is_not_exported(cli, result, tmp_path, unchanged, name):
    with h5py.File(shutil.copy(result, tmp_path / "r.h5"), "r+") as file:
        file["reflectance"][200:] = 0
    with unchanged(tmp_path):
        assert "damaged" in cli("export", tmp_path / "r.h5", "-o", tmp_path / name, status=3)


def test_refusals_change_nothing(result, tmp_path):
    (tmp_path / "taken.img").write_text("mine")
    for source, name, options, message in [
        (result, "taken.hdr", {}, "already exists"),
        (result, "out.jpg", {}, "names no format"),
        (result, "out.png", {"bands": True}, "`bands=`"),
        (result, "out.hdr", {"illuminant": "A"}, "`illuminant=`"),
        (result, "out.png", {"regions": [Region(0, 0)]}, "`regions=`"),
        (result, "out.png", {"crop": Region(20, 0, 5, 5)}, "not inside"),
        (result, "out.png", {"band": 940}, "no band '940'"),
        (result, "out.png", {"false_colour": "infrared"}, "no infrared band"),
        (result, "out.png", {"false_colour": "ultraviolet"}, "no ultraviolet band"),
        (result, "out.png", {"band": 550, "illuminant": "A"}, "true colour"),
        (result, "out.tif", {"bands": True, "pyramid": True}, "different files"),
        (result, "out.csv", {"regions": [Region(3, 5)]}, "masked"),
        (result, "out.cxf", {}, "holds a picture"),
    ]:
        with pytest.raises(InputError, match=message):
            export(source, tmp_path / name, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["taken.img"]


@pytest.mark.parametrize("name", ["out.hdr", "out.tif", "out.png"])
def test_memory_is_a_fraction_of_the_cube(cube, tmp_path, name):
    tall = np.tile(cube, (40, 1, 1))
    result = write_result(tmp_path / "r.h5", tall, np.zeros(tall.shape[:2], "u1"))
    export(result, tmp_path / f"warm {name}")
    tracemalloc.start()
    export(result, tmp_path / name)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < tall.nbytes / 8
