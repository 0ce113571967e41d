"""Other cameras and a lab's accidents, in frames built by hand from a known reflectance."""

from functools import cache

import cv2
import numpy as np
import pytest

from spectrarig.processing.quality.frame_checks import frame_checks
from spectrarig.processing.quality.limits import load_limits
from spectrarig.processing.scan_images import ScanImages
from spectrarig.simulators import painting
from spectrarig.spectra import InputError
from spectrarig.storage import Band, Mask, Position, Reading, Role, ScanHeader, open_scan
from spectrarig.storage.scan.writer import write_scan

SHAPE, BIAS, WHITE, TOP = (120, 180), 200, 12_000, 16_383
BANDS = tuple(Band(name, nm) for name, nm in (("b", 450), ("g", 550), ("r", 650)))


@cache
def canvas(shape=SHAPE, nm=(450, 550, 650)):
    planes = painting(shape, 5).reflectance(np.array(nm, float))
    return np.array([cv2.GaussianBlur(planes[..., band], (0, 0), 0.7) for band in range(len(nm))])


def tile(shape=SHAPE):
    frame = np.full(shape, 0.02)
    frame[shape[0] // 4 : -shape[0] // 4, shape[1] // 3 : -shape[1] // 3] = 1
    return frame


def counts(reflectance, seed=0):
    light = np.asarray(reflectance, np.float32) * WHITE
    noise = np.random.default_rng(seed).standard_normal(light.shape, np.float32)
    return np.clip(np.rint(BIAS + light + np.sqrt(np.abs(light) / 3 + 9) * noise), 0, TOP).astype(np.uint16)


def taken(role, planes, bands=BANDS, **settings):
    """A noisy frame for each band. One plane serves them all."""
    planes = np.broadcast_to(planes, (len(bands), *np.shape(planes)[-2:]))
    return {
        Reading(role, "canvas" if role is Role.OBJECT else "", Position(band.setup_name), **settings): counts(
            plane, [*role.encode(), place]
        )
        for place, (band, plane) in enumerate(zip(bands, planes, strict=True))
    }


def session(picture, bands=BANDS, flat=0.8):
    shape = picture.shape[-2:]
    references = taken(Role.WHITE, tile(shape), bands) | taken(Role.FLAT, flat * np.ones(shape), bands)
    return {Reading(Role.DARK): counts(np.zeros(shape))} | references | taken(Role.OBJECT, picture, bands)


@pytest.fixture
def scan_of(tmp_path):
    opened = []

    def write(frames, bands=BANDS, **header):
        first, path = next(iter(frames.values())), tmp_path / f"{len(opened)}.h5"
        header = {"shape": first.shape, "dtype": first.dtype.name, "saturation": TOP} | header
        write_scan(path, ScanHeader(instrument="camera", bands=bands, **header), frames.items(), len(frames))
        opened.append(open_scan(path))
        return opened[-1]

    yield write
    for scan in opened:
        scan.close()


def image_of(scan, align="off", **options):
    return ScanImages(scan, align, **options).image(Role.OBJECT, "canvas")


def whole(image):
    return image.read(slice(0, image.shape[0]), slice(0, image.shape[1]))


def error(image, truth):
    return np.abs(whole(image)[0] - truth)[:, 4:-4, 4:-4].mean()


def failed(image):
    return [
        check.name for check in frame_checks(image.figures, load_limits().require) if check.status == "fail"
    ]


def test_a_clean_session_has_no_fault_and_no_note_of_one(scan_of):
    image = image_of(scan_of(session(canvas())), "auto")
    assert error(image, canvas()) < 0.004
    assert failed(image) == []
    assert [note for note in image.figures.notes if "certificate" not in note] == []


@pytest.mark.parametrize(("y", "x", "level"), [(55, 85, 0.45), (8, 10, 0.45), (55, 85, 1)])
def test_a_glint_is_not_taken_for_the_tile(scan_of, y, x, level):
    white = tile() * level
    white[y : y + 6, x : x + 6] = 1.3 if level < 1 else 3
    image = image_of(scan_of(session(canvas() * level) | taken(Role.WHITE, white)))
    assert error(image, canvas()) < 0.006
    assert all(image.figures.glint)


def test_a_small_tile_is_not_taken_for_a_glint(scan_of):
    white = np.full(SHAPE, 0.25)
    white[50:62, 80:92] = 1
    assert error(image_of(scan_of(session(canvas()) | taken(Role.WHITE, white))), canvas()) < 0.004


@pytest.mark.parametrize("on_sensor", [True, False])
def test_dust_on_the_sensor_is_divided_out_and_a_mark_on_the_board_is_not(scan_of, on_sensor):
    shape = (100, 900)
    dust = 1 - 0.5 * cv2.circle(np.zeros(shape), (201, 70), 2, (1,), -1)
    picture = canvas(shape)
    image = image_of(scan_of(session(picture * dust if on_sensor else picture, flat=0.8 * dust)))
    ratios = (whole(image)[0] / picture)[:, dust < 1].mean(axis=1)
    np.testing.assert_allclose(ratios, 1, atol=0.02 if on_sensor else 0.1)
    assert image.figures.dust_specks == (int(on_sensor),) * 3


def test_finished_reflectance_keeps_its_values_unless_its_bands_clearly_lie_apart(scan_of):
    def processed(shift_px):
        planes = canvas().astype(np.float32)
        planes[0] = cv2.GaussianBlur(planes[0], (0, 0), 2)
        moved = np.float32([[1, 0, shift_px], [0, 1, 0]])
        planes[2] = cv2.warpAffine(planes[2], moved, SHAPE[::-1], borderMode=cv2.BORDER_REPLICATE)
        frames = dict(zip(taken(Role.OBJECT, planes), planes, strict=True))
        return planes, image_of(scan_of(frames, signal="reflectance", saturation=np.inf), "auto")

    planes, image = processed(0.2)
    np.testing.assert_array_equal(whole(image)[0], planes)
    assert processed(2)[1].figures.alignment.shift_px[2] == pytest.approx(2, abs=0.2)


def test_a_retakes_white_does_not_hide_an_earlier_sag(scan_of):
    frames = [
        *(session(canvas()) | taken(Role.OBJECT, canvas(), time_s=10)).items(),
        *taken(Role.CLOSING_WHITE, 0.91 * tile(), time_s=20).items(),
        *taken(Role.CLOSING_WHITE, tile(), time_s=40).items(),
    ]
    assert image_of(scan_of(dict(frames))).figures.drift == pytest.approx([-0.09] * 3, abs=0.002)


def test_gain_exposure_and_the_black_level_are_used(scan_of):
    frames = taken(Role.WHITE, np.ones(SHAPE)) | taken(Role.OBJECT, canvas() / 2, exposure_s=0.25, gain=2)
    image = image_of(scan_of(frames, black_level=BIAS))
    assert error(image, canvas()) < 0.005
    assert image.figures.dark == ("black level",) * 3


def test_each_band_may_have_its_own_dark(scan_of):
    offsets = np.array([0, 0.05, 0.1])[:, None, None] * np.ones(SHAPE)
    frames = (
        taken(Role.DARK, offsets) | taken(Role.WHITE, 1 + offsets) | taken(Role.OBJECT, canvas() + offsets)
    )
    assert error(image_of(scan_of(frames)), canvas()) < 0.004


def test_without_references_the_scale_follows_neither_bit_depth_nor_the_brightest_pixel(scan_of):
    frames = taken(Role.OBJECT, canvas())
    first = ScanImages(scan_of(frames), "off")
    expected = whole(first.image(Role.OBJECT, "canvas"))[0]
    floats = {reading: frame.astype(np.float32) for reading, frame in frames.items()}
    for frame in floats.values():
        frame[0, 0] = 1e6
    for scan in (scan_of(frames, saturation=65535), scan_of(floats, saturation=np.inf)):
        values = whole(image_of(scan, unit_counts=first.unit_counts))[0]
        np.testing.assert_allclose(values[:, 1:], expected[:, 1:], rtol=1e-5)


def test_a_missing_pixel_is_masked_alone(scan_of):
    frames = {reading: frame.astype(np.float32) for reading, frame in session(canvas()).items()}
    list(frames.values())[-1][30, 40] = np.nan
    values, mask = whole(image_of(scan_of(frames)))
    assert np.isfinite(values).all()
    assert np.argwhere(mask).tolist() == [[30, 40]] and mask[30, 40] == Mask.MISSING


def test_frames_that_clip_below_the_stated_level_are_masked(scan_of):
    frames = {reading: np.minimum(frame, 13_000) for reading, frame in session(canvas() * 2).items()}
    mask = whole(image_of(scan_of(frames)))[1]
    assert (mask[canvas().max(axis=0) > 0.55] == Mask.SATURATED).all()
    assert not mask[canvas().max(axis=0) < 0.5].any()


COLOURS = tuple(Band(channel, setup="shot", channel=channel) for channel in ("red", "green", "blue"))


def mosaiced(planes, pattern):
    frame = np.empty(planes.shape[1:])
    for site, letter in enumerate(pattern):
        frame[site // 2 :: 2, site % 2 :: 2] = planes["RGB".index(letter), site // 2 :: 2, site % 2 :: 2]
    return frame


def colour_session(truth, pattern):
    gains = np.array([0.5, 1, 0.7])[:, None, None] * np.linspace(0.8, 1, truth.shape[2])
    scenes = {Role.WHITE: tile(truth.shape[1:]), Role.FLAT: np.full(truth.shape[1:], 0.8), Role.OBJECT: truth}
    frames = {Reading(Role.DARK): counts(np.zeros(truth.shape[1:]))}
    for role, scene in scenes.items():
        frames |= taken(role, mosaiced(gains * scene, pattern), COLOURS[:1])
    return frames


@pytest.mark.parametrize(
    ("pattern", "shape"), [("RGGB", SHAPE), ("GBRG", (61, 1601)), ("BGGR", SHAPE), ("GRBG", SHAPE)]
)
def test_a_colour_mosaic_gives_three_bands_at_full_size(scan_of, pattern, shape):
    y, x = np.indices(shape) / np.array(shape)[:, None, None]
    truth = np.array([0.1 + 0.7 * x, 0.8 - 0.6 * y, 0.2 + 0.3 * x * y])
    image = image_of(
        scan_of(colour_session(truth, pattern), COLOURS, colour_pattern=(pattern[:2], pattern[2:]))
    )
    assert error(image, truth) < 0.005
    assert np.abs((whole(image)[0] - truth).mean(axis=(1, 2))).max() < 0.002
    np.testing.assert_allclose(
        image.read(slice(13, 40), slice(7, 52))[0], whole(image)[0][:, 13:40, 7:52], atol=1e-5
    )


def test_a_colour_mosaic_is_repaired_and_masked_on_its_own_sites(scan_of):
    truth = np.array([0.8, 0.1, 0.4])[:, None, None] * np.ones(SHAPE)
    frames = colour_session(truth, "RGGB")
    for frame in frames.values():
        frame[20, 20] = TOP
    list(frames.values())[-1][61, 61] = TOP
    values, mask = whole(image_of(scan_of(frames, COLOURS, colour_pattern=("RG", "GB"))))
    np.testing.assert_allclose(values[:, 20, 20], truth[:, 20, 20], atol=0.04)
    assert (mask[60:63, 60:63] == Mask.SATURATED).all() and np.count_nonzero(mask) == 9


def test_a_colour_cameras_hot_pixels_are_not_taken_for_dust(scan_of):
    truth = np.full((3, 60, 600), 0.5)
    frames = colour_session(truth, "RGGB")
    for frame in frames.values():
        frame[9::13, 20::31] = TOP
    image = image_of(scan_of(frames, COLOURS, colour_pattern=("RG", "GB")))
    assert image.figures.dust_specks == (0, 0, 0)
    beside_hot = whole(image)[0][:, 10::13, 21::31]
    np.testing.assert_allclose(beside_hot.mean(axis=(1, 2)), 0.5, atol=0.004)


def test_a_mosaic_that_is_not_bayers_is_refused(scan_of):
    with pytest.raises(InputError, match="only Bayer"):
        image_of(scan_of(colour_session(canvas(), "RGGB"), COLOURS, colour_pattern=("GGR", "GGB", "BRG")))


def test_kept_bands_are_aligned_where_they_can_be_and_never_spoil_the_rest(scan_of):
    infrared, glow = Band("ir", 940, use="keep"), Band("uv", 365, use="keep")
    frames = session(canvas()) | session(np.roll(canvas()[2:], 3, axis=2), [infrared])
    frames |= taken(Role.WHITE, 0 * tile(), [glow]) | taken(Role.FLAT, 0 * tile(), [glow])
    frames |= taken(Role.OBJECT, np.full(SHAPE, 2.0), [glow])
    images = ScanImages(scan_of(frames, (glow, *BANDS, infrared)))
    assert np.mean(whole(images.image(Role.OBJECT, "canvas"))[1] != 0) < 0.03
    kept = images.measured(Role.OBJECT, "canvas", images.kept)
    assert kept.bands == (glow, infrared)
    assert np.abs(whole(kept)[0][1] - canvas()[2])[4:-4, 4:-4].mean() < 0.006
    assert any("'uv' could not be aligned" in note for note in kept.figures.notes)


def test_a_cube_is_divided_pixel_by_pixel_and_its_dead_bands_mask_nothing(scan_of):
    bands = tuple(Band(f"{nm}", nm) for nm in range(400, 800, 10))
    shape = (24, 420)
    light = np.random.default_rng(0).uniform(0.6, 1, (len(bands), 1, shape[1])) * np.ones(shape)
    light[0] = 0
    truth = np.linspace(0.1, 0.8, len(bands))[:, None, None] * np.ones(shape)
    frames = {Reading(Role.DARK): counts(np.zeros(shape))} | taken(Role.OBJECT, truth * light, bands)
    lines = {reading: frame[[0] * shape[0]] for reading, frame in taken(Role.WHITE, light, bands).items()}
    values, mask = whole(image_of(scan_of(frames | lines, bands), "auto"))
    assert np.abs(values - truth)[1:].mean() < 0.006
    assert not mask.any()


def test_a_soft_band_gets_the_detail_of_the_sharp_ones(scan_of):
    truth = canvas((200, 300))
    soft = truth.copy()
    soft[1] = cv2.GaussianBlur(truth[1], (0, 0), 3)
    images = ScanImages(scan_of(session(soft)))
    matched, measured = images.image(Role.OBJECT, "canvas"), images.measured(Role.OBJECT, "canvas")
    assert error(measured, soft) < 0.005
    assert np.abs(whole(matched)[0] - truth)[1].mean() < 0.6 * np.abs(whole(measured)[0] - truth)[1].mean()
    np.testing.assert_array_equal(whole(matched)[0][::2], whole(measured)[0][::2])
    np.testing.assert_allclose(
        matched.read(slice(50, 90), slice(0, 70))[0], whole(matched)[0][:, 50:90, :70], atol=1e-3
    )


def test_a_band_that_is_lit_but_plain_is_no_fault(scan_of):
    picture = canvas().copy()
    picture[2] = 0.85
    assert error(image_of(scan_of(session(picture)), "auto"), picture) < 0.005


def barrel(picture, share):
    y, x = np.indices(picture.shape, np.float32)
    centre = complex(picture.shape[1] - 1, picture.shape[0] - 1) / 2
    offset = x + 1j * y - centre
    seen = centre + offset * (1 + share * np.abs(offset / centre) ** 2)
    return cv2.remap(
        np.float32(picture), seen.real.copy(), seen.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


@pytest.mark.parametrize("share", [0, 0.015, -0.01])
def test_a_grid_target_straightens_the_object(scan_of, share):
    shape, band = (300, 450), BANDS[1:2]
    y, x = np.indices(shape) + 8
    grid = cv2.GaussianBlur(np.where((y % 36 < 22) & (x % 36 < 22), 0.8, 0.05), (0, 0), 0.8)
    truth = canvas(shape)[1:2]
    image = image_of(
        scan_of(
            session(barrel(truth[0], share)[None], band) | taken(Role.GRID, barrel(grid, share), band), band
        ),
        "auto",
    )
    assert (image.figures.lens_px or 0) == pytest.approx(-share * 270, abs=0.25)
    assert np.abs(whole(image)[0] - truth)[:, 8:-8, 8:-8].mean() < 0.005


def in_green(edit):
    picture = canvas().copy()
    picture[1] = edit(picture[1])
    return taken(Role.OBJECT, picture)


ROWS, COLUMNS = np.indices(SHAPE)
MISHAPS = {
    "darks": lambda: {Reading(Role.DARK): counts(0.03 * tile())},
    "shadows": lambda: taken(Role.OBJECT, canvas() - canvas().min(axis=(1, 2), keepdims=True) - 0.015),
    "light pattern": lambda: taken(Role.CLOSING_WHITE, tile() * (0.9 + 0.2 * COLUMNS / 180), time_s=9),
    "flat field": lambda: taken(Role.FLAT, np.where(COLUMNS < 20, 0.4, 0.8)),
    "flicker": lambda: in_green(lambda green: green * (1 + 0.15 * np.sin(ROWS))),
    "shake": lambda: in_green(lambda green: cv2.blur(green, (1, 11))),
    "distinct bands": lambda: in_green(lambda _: canvas()[2]),
    "object in view": lambda: taken(Role.OBJECT, tile()),
}


@pytest.mark.parametrize("name", MISHAPS)
def test_each_mishap_fails_its_own_check(scan_of, name):
    assert name in failed(image_of(scan_of(session(canvas()) | MISHAPS[name]())))


def test_a_step_that_the_lens_makes_in_every_frame_is_no_fault(scan_of):
    shade = np.where(COLUMNS < 20, 0.5, 1)
    assert failed(image_of(scan_of(session(canvas() * shade, flat=0.8 * shade)))) == []
