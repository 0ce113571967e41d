import gc
import struct
import weakref

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from spectrarig.spectra import InputError
from spectrarig.storage.images import cube as cube_reader
from spectrarig.storage.images import open_stack, read_image

FRAME = np.random.default_rng(0).integers(0, 4096, (24, 32), np.uint16)
HEADER = """ENVI
; a comment
description = {
  two = lines}
Samples = 32
lines   = 24
bands = 2
sensor type =
data type = 12
interleave = BSQ
wavelength units = Micrometers
wavelength = {0.45,
; another
 0.55,}
"""


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"byteorder": ">"}, {"tile": (16, 16)}])
def test_tiff(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", FRAME, extratags=[(33434, 5, 1, (1, 40))], **options)
    image = read_image(tmp_path / "a.tif")
    np.testing.assert_array_equal(image.counts, FRAME, strict=True)
    assert (image.exposure_s, image.bit_depth) == (0.025, None)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_colour_is_one_band_only_if_grey_or_chosen(tmp_path, name):
    cv2.imwrite(tmp_path / name, np.dstack([FRAME] * 3))
    np.testing.assert_array_equal(read_image(tmp_path / name).counts, FRAME)
    cv2.imwrite(tmp_path / name, np.dstack([FRAME, FRAME // 2, FRAME // 3]))
    with pytest.raises(InputError, match="colour image"):
        read_image(tmp_path / name)
    with open_stack(tmp_path / name) as stack:
        np.testing.assert_array_equal(stack.read(channel="blue").counts, FRAME)


@pytest.mark.parametrize("colour", [False, True])
def test_bmp(tmp_path, colour):
    frame = FRAME.astype("u1")[:, :31]
    cv2.imwrite(tmp_path / "a.bmp", np.dstack([frame // 2, frame // 3, frame]) if colour else frame)
    with open_stack(tmp_path / "a.bmp") as stack:
        image = stack.read(channel="red" if colour else None)
    np.testing.assert_array_equal(image.counts, frame, strict=True)
    assert image.bit_depth == 8


@pytest.mark.parametrize("orientation", range(1, 9))
def test_frames_are_turned_as_pillow_turns_them(tmp_path, orientation):
    from PIL import Image, ImageOps

    tifffile.imwrite(tmp_path / "a.tif", FRAME, extratags=[(274, 3, 1, orientation)])
    picture = Image.fromarray(FRAME)
    picture.getexif()[274] = orientation
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").counts, ImageOps.exif_transpose(picture))


def test_settings_in_the_exif_block(tmp_path):
    from PIL import Image

    Image.fromarray(FRAME).save(tmp_path / "a.tif", tiffinfo={0x8769: {33434: 0.025, 33437: 5.6, 34855: 400}})
    image = read_image(tmp_path / "a.tif")
    assert (image.exposure_s, image.f_number, image.gain) == pytest.approx((0.025, 5.6, 4))


@pytest.mark.parametrize(
    ("kind", "axes"), [("ome", "TCYX"), ("ome", "CTYX"), ("imagej", "TCYX"), ("shaped", "CTYX")]
)
def test_a_stacks_times_are_repeats(tmp_path, kind, axes):
    bands = np.arange(3, dtype="u2")[:, None, None, None] + np.zeros((3, 2, 6, 8), "u2")
    stored = bands if axes == "CTYX" else bands.swapaxes(0, 1)
    tifffile.imwrite(
        tmp_path / "a.tif", stored, photometric="minisblack", metadata={"axes": axes}, **{kind: True}
    )
    with open_stack(tmp_path / "a.tif") as stack:
        assert [page.band for page in stack.pages] == [stack.read(n).counts[0, 0] for n in range(6)]


def test_ome_channels_and_exposures(tmp_path):
    metadata = {
        "axes": "CYX",
        "SignificantBits": 12,
        "Channel": {"Name": ["blue", "green"], "EmissionWavelength": [450, 550]},
        "Plane": {"ExposureTime": [10, 20], "ExposureTimeUnit": ["ms", "ms"]},
    }
    tifffile.imwrite(tmp_path / "a.ome.tif", np.stack([FRAME] * 2), metadata=metadata)
    with open_stack(tmp_path / "a.ome.tif") as stack:
        assert [page[1:4] for page in stack.pages] == [("blue", 450, 0.01), ("green", 550, 0.02)]
        assert stack.read(1).bit_depth == 12


def test_planes_of_focus_are_not_taken_for_bands(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((2, 5, 6, 8), "u2"), imagej=True, metadata={"axes": "ZCYX"})
    with pytest.raises(InputError, match="2 along Z and 5 along C"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("byteorder", "<>")
def test_an_imagej_stack_with_one_directory(tmp_path, byteorder):
    pages = np.stack([FRAME, FRAME // 2])
    options = {
        "imagej": True,
        "truncate": True,
        "byteorder": byteorder,
        "metadata": {"Labels": ["450 nm", "550 nm"]},
    }
    tifffile.imwrite(tmp_path / "a.tif", pages, **options)
    with open_stack(tmp_path / "a.tif") as stack:
        assert [page.wavelength_nm for page in stack.pages] == [450, 550]
        np.testing.assert_array_equal(stack.read(1).counts, pages[1])


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp", "stack.tif", "a.dng"])
def test_a_file_cut_anywhere_is_refused(tmp_path, name):
    path = tmp_path / name
    if name == "stack.tif":
        tifffile.imwrite(path, np.stack([FRAME] * 2))
    else:
        path.write_bytes(cv2.imencode(path.suffix.replace("dng", "tif"), FRAME.astype("u1"))[1])
    whole = path.read_bytes()
    for size in range(0, len(whole) - 30, 97):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=name), open_stack(path) as stack:
            [stack.read(page) for page in range(len(stack.pages))]


def test_absurd_sizes_and_jpeg_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", FRAME)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["ImageWidth"].overwrite(2**31)
    png = cv2.imencode(".png", FRAME)[1].tobytes()
    (tmp_path / "a.png").write_bytes(png[:16] + struct.pack(">II", 10**6, 10**6) + png[24:])
    cv2.imwrite(tmp_path / "a.jpg", FRAME.astype(np.uint8))
    for name, message in [("a.tif", "limit"), ("a.png", "limit"), ("a.jpg", "JPEG"), ("b.tif", "not exist")]:
        with pytest.raises(InputError, match=message):
            read_image(tmp_path / name)


@pytest.mark.filterwarnings("ignore:line buffering")  # Spectral Python's, for a cube of one byte.
@given(
    arrays(
        st.sampled_from(["u1", "u2", "i2", "f4"]),
        array_shapes(min_dims=3, max_dims=3),
        elements=st.integers(0, 255),
    ),
    st.sampled_from(["bsq", "bil", "bip"]),
    st.sampled_from([0, 1]),
)
def test_envi_cubes_written_by_spectral_python(tmp_path_factory, cube, interleave, byteorder):
    from spectral.io import envi

    path = tmp_path_factory.mktemp("envi") / "cube.hdr"
    envi.save_image(str(path), cube, interleave=interleave, byteorder=byteorder)
    with pytest.MonkeyPatch.context() as patch, open_stack(path) as stack:
        patch.setattr(cube_reader, "_GROUP_BYTES", 40)
        np.testing.assert_array_equal(
            np.dstack([stack.read(n).counts for n in range(len(stack.pages))]), cube, strict=True
        )


def test_envi_headers_as_vendors_write_them(tmp_path, reference_data):
    (tmp_path / "a.HDR").write_text(HEADER)
    np.stack([FRAME // 2, FRAME]).astype("<u2").tofile(tmp_path / "a.raw")
    with open_stack(tmp_path / "a.raw") as stack:
        assert [page.wavelength_nm for page in stack.pages] == [450, 550]
        assert "little-endian" in stack.notes[0]
        np.testing.assert_array_equal(stack.read(1).counts, FRAME)
    with open_stack(reference_data / "formats" / "corn.hdr") as stack:
        counts = stack.read(300).counts
        assert (*counts.shape, len(stack.pages), counts[15, 20]) == (31, 43, 580, 2423)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("24", "24000000000", r"3,072,000,000,000 bytes, but a\.img has 3,072"),
        ("32", "31", "2,976 bytes"),
        ("32", "many", "line 5: samples"),
        ("BSQ", "", "line 10: interleave"),
        ("= 12", "= 6", "line 9: data type"),
        (" 0.55,}", "}", "line 12: .* lists 1 items for 2"),
        (" 0.55,}", "0.45}", "line 12: 450 nm is given twice"),
        (" 0.55,}", "", "line 12: .*never closed"),
    ],
)
def test_envi_faults(tmp_path, old, new, message):
    (tmp_path / "a.hdr").write_text(HEADER.replace(old, new))
    np.stack([FRAME] * 2).tofile(tmp_path / "a.img")
    with pytest.raises(InputError, match=message):
        read_image(tmp_path / "a.hdr")


def test_frames_are_not_kept_once_their_file_is_closed(tmp_path):
    tifffile.imwrite(tmp_path / "frame.tif", np.ones((8, 8), np.uint16))
    gc.disable()
    try:
        counts = weakref.ref(read_image(tmp_path / "frame.tif").counts)
        assert counts() is None
    finally:
        gc.enable()
