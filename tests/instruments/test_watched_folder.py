import io
import os
import time

import numpy as np
import pytest
import tifffile

from spectrarig.instruments import InstrumentError, Lab, Operator
from spectrarig.instruments.drivers.folder import FolderCamera, FolderSpectrometer
from spectrarig.simulators.goniometer import DETECTOR_NM
from spectrarig.spectra import InputError

from .fakes import EXPOSURE_TIME_TAG, SAVED, csv_bytes, tiff_bytes
from .wires import AlarmClock

FRAME, OTHER = np.random.default_rng(0).integers(200, 4000, (2, 48, 64), np.uint16)
SPECTRUM = np.arange(len(DETECTOR_NM)) + 1000


class Script(Operator):
    """When asked, saves each file of `files`: (seconds later, name, content)."""

    def __init__(self, folder):
        self.folder, self.clock, self.files, self.requests = folder, AlarmClock(), [], []

    def ask(self, request):
        self.requests.append(request.text)
        for delay_s, name, content in self.files:
            self.clock.after(
                delay_s, lambda name=name, content=content: (self.folder / name).write_bytes(content)
            )


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path)


def camera(script, **settings):
    lab = Lab(script.clock, script)
    return FolderCamera(lab, folder=script.folder, width_px=64, height_px=48, bit_depth=12, **settings)


def spectrometer(script, **settings):
    (example := script.folder / "example.csv").write_bytes(csv_bytes(0 * SPECTRUM + 7))
    return FolderSpectrometer(Lab(script.clock, script), folder=script.folder, example=example, **settings)


def test_the_operator_is_told_a_marked_speed_and_other_files_are_ignored(script):
    (script.folder / "old.tif").write_bytes(tiff_bytes(OTHER, 1 / 60))
    script.files = [
        (0, "old.tif", tiff_bytes(OTHER + 1, 1 / 60)),
        (0, "._new.tif", b"resource fork"),
        (0, "new.jpg", b"preview"),
        (9, "new.TIFF", tiff_bytes(FRAME, 1 / 64)),
    ]
    with camera(script) as device:
        assert device.nearest_exposure_s(0.0175) == 1 / 60
        assert np.array_equal(device.expose(1 / 60).values, FRAME)
    assert script.requests[0].startswith("Set the camera to 1/60 s")


WHOLE = tiff_bytes(FRAME, 1)


@pytest.mark.parametrize(
    "so_far", [b"", WHOLE[:100], WHOLE[:-2], WHOLE[:3000].ljust(len(WHOLE), b"\0")], ids=len
)
def test_a_half_written_picture_is_waited_for(script, so_far):
    script.files = [(0, "new.tif", so_far), (20, "new.tif", WHOLE)]
    with camera(script) as device:
        assert np.array_equal(device.expose(1).values, FRAME)


@pytest.mark.parametrize(
    ("files", "message", "retryable"),
    [
        ([], r"within 60 s: no new \*.tif\* appeared", False),
        ([(0, "a.tif", WHOLE[:3000])], "within 60 s: .*a.tif", False),
        ([(0, "a.tif", WHOLE), (0.5, "b.tif", tiff_bytes(OTHER, 1))], "2 files for one reading", True),
        ([(0, "a.tif", tiff_bytes(FRAME, 0.8))], "set to 0.8 s, not 1 s", True),
        ([(0, "a.tif", tiff_bytes(FRAME, None))], "does not record its exposure", False),
        ([(0, "a.tif", tiff_bytes(FRAME[1:], 1))], "64 × 47 pixels", False),
        ([(0, "a.tif", tiff_bytes(FRAME * 16, 1))], "too high for 12 bits", False),
        ([(0, "a.tif", tiff_bytes((FRAME // 16).astype(np.uint8), 1))], "with 8 bits, not 12", False),
        ([(0, "a.tif", tiff_bytes(FRAME / 4096, 1))], "as float64", False),
    ],
)
def test_a_suspect_picture_is_refused(script, files, message, retryable):
    script.files = files
    with camera(script) as device, pytest.raises(InstrumentError, match=message) as refusal:
        device.expose(1)
    assert refusal.value.retryable is retryable


def dng_bytes(mosaic, *, iso=100, orientation=1):
    pytest.importorskip("rawpy")
    tags = [
        ("DNGVersion", 1, 4, (1, 4, 0, 0)),
        ("UniqueCameraModel", 2, 0, "Test back"),
        ("CFARepeatPatternDim", 3, 2, (2, 2)),
        ("CFAPattern", 1, 4, (0, 1, 1, 2)),
        ("WhiteLevel", 4, 1, 4095),
        ("ISOSpeedRatings", 3, 1, iso),
        ("Orientation", 3, 1, orientation),
        (EXPOSURE_TIME_TAG, 5, 1, (1, 125)),
    ]
    tifffile.imwrite(dng := io.BytesIO(), mosaic, photometric="cfa", extratags=tags)
    return dng.getvalue()


def test_a_raw_file_is_read_with_its_exposure_once_it_is_whole(script):
    dng = dng_bytes(np.kron(FRAME, np.ones((2, 2), np.uint16)))
    script.files = [(0, "a.dng", dng[:-4000]), (20, "a.dng", dng)]
    with camera(script, pattern="*.dng") as device:
        assert np.array_equal(device.expose(1 / 125).values, FRAME)


def test_a_colour_camera_gives_its_mosaic_as_the_sensor_lies_at_one_iso_speed(script):
    with camera(script, pattern="*.dng", bayer_pattern="RGGB") as device:
        script.files = [(0, "a.dng", dng_bytes(FRAME, iso=200, orientation=6))]
        assert np.array_equal(device.expose(1 / 125).values, FRAME) and device.gain == 2
        script.files = [(0, "b.dng", dng_bytes(OTHER, iso=400))]
        with pytest.raises(InstrumentError, match="from ISO 200 to ISO 400") as refusal:
            device.expose(1 / 125)
        assert refusal.value.retryable
    script.files = [(0, "c.dng", dng_bytes(FRAME))]
    with (
        camera(script, pattern="*.dng", bayer_pattern="BGGR") as device,
        pytest.raises(InstrumentError, match="sites RGGB, not BGGR"),
    ):
        device.expose(1 / 125)


def test_an_old_picture_is_refused_under_a_new_name(script):
    with camera(script) as device:
        script.files = [(0, "a.tif", WHOLE)]
        device.expose(1)
        script.files = [(0, "b.tif", WHOLE)]
        with pytest.raises(InstrumentError, match=r"saved a\.tif again as b\.tif"):
            device.expose(1)
        script.files = [(0, "c.tif", tiff_bytes(OTHER, 1))]
        script.clock.after(0.5, lambda: os.utime(script.folder / "c.tif", (time.time() - 3600,) * 2))
        with pytest.raises(InstrumentError, match=r"saved c\.tif before it was asked"):
            device.expose(1)


def test_the_exposure_check_can_be_waived_but_a_speed_must_exist(script):
    script.files = [(0, "a.tif", tiff_bytes(FRAME, None))]
    with camera(script, check_exposure=False) as device:
        assert device.expose(0.0167).exposure_s == 0.0167
        with pytest.raises(InputError, match=r"Choose 0\.0333 \(1/30 s\)"):
            device.expose(0.03)


@pytest.mark.parametrize("missing_bytes", [2, 13 * 4, 13 * 4 + 5])
def test_a_spectrum_that_is_cut_short_is_waited_for(script, missing_bytes):
    whole = csv_bytes(SPECTRUM)
    script.files = [(0, "new.csv", whole[:-missing_bytes]), (20, "new.csv", whole)]
    with spectrometer(script, signal="radiance") as device:
        assert np.array_equal(device.expose(1).values, SPECTRUM[SAVED])
    assert script.requests[0].startswith("Take one spectrum")


def test_settings_that_cannot_work_are_refused_on_connecting(script):
    with pytest.raises(InstrumentError, match="needs full_scale"), spectrometer(script, signal="counts"):
        pass
    script.folder /= "absent"
    with pytest.raises(InstrumentError, match="cannot watch"), camera(script):
        pass
