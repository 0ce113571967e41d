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
from spectrarig.storage import open_stack, read_image
from spectrarig.storage.images import stack as images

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


def test_a_raw_mosaic_is_averaged_in_cells_and_keeps_its_clipping(tmp_path):
    pytest.importorskip("rawpy")
    mosaic = np.tile(np.array([[100, 200], [200, 500]], np.uint16), (32, 32))
    mosaic[0, 0] = 3900
    tags = [
        (33421, 3, 2, (2, 2)),
        (33422, 1, 4, (0, 1, 1, 2)),
        (50706, 1, 4, (1, 4, 0, 0)),
        (50717, 3, 1, 3900),
    ]
    tifffile.imwrite(tmp_path / "a.dng", mosaic, photometric="cfa", extratags=[*tags, (33434, 5, 1, (1, 4))])
    image = read_image(tmp_path / "a.dng")
    assert (image.counts.shape, image.exposure_s, image.bit_depth) == ((32, 32), 0.25, 12)
    assert image.counts[0, :2].tolist() == [4095, 250]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "stack.tif", "a.dng"])
def test_a_file_cut_anywhere_is_refused(tmp_path, name):
    path = tmp_path / name
    if name == "stack.tif":
        tifffile.imwrite(path, np.stack([FRAME] * 2))
    else:
        path.write_bytes(cv2.imencode(".png" if "png" in name else ".tif", FRAME)[1])
    whole = path.read_bytes()
    for size in range(0, len(whole) - 30, 97):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=name), open_stack(path) as stack:
            [stack.read(page) for page in range(stack.pages)]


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
        patch.setattr(images, "_GROUP_BYTES", 40)
        np.testing.assert_array_equal(
            np.dstack([stack.read(n).counts for n in range(stack.pages)]), cube, strict=True
        )


def test_envi_headers_as_vendors_write_them(tmp_path, reference_data):
    (tmp_path / "a.HDR").write_text(HEADER)
    np.stack([FRAME // 2, FRAME]).astype("<u2").tofile(tmp_path / "a.raw")
    with open_stack(tmp_path / "a.raw") as stack:
        assert stack.wavelengths_nm.tolist() == [450, 550]
        assert "little-endian" in stack.notes[0]
        np.testing.assert_array_equal(stack.read(1).counts, FRAME)
    with open_stack(reference_data / "formats" / "corn.hdr") as stack:
        counts = stack.read(300).counts
        assert (*counts.shape, stack.pages, counts[15, 20]) == (31, 43, 580, 2423)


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
