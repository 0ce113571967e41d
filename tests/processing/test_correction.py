"""Frames built by hand from a known reflectance, so that the right response is plain arithmetic."""

from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.processing.scan_images import ScanImages
from spectrarig.spectra import InputError, Spectra
from spectrarig.storage import Band, Mask, Position, Reading, Role, ScanHeader, open_scan
from spectrarig.storage.scan.writer import write_scan

TILE = Spectra(("tile",), np.array([400.0, 700]), np.array([[0.9, 0.9]]))


class Rig:
    def __init__(self, shape=(60, 80), bit_depth=14):
        self.shape, self.top = shape, 2**bit_depth - 1
        y, x = np.mgrid[: shape[0], : shape[1]] / max(shape)
        self.light = 1 - 0.3 * x - 0.2 * y**2
        self.truth = 0.1 + 0.6 * x * np.ones(shape)
        tile = np.pad(np.full((20, 20), 0.9), [(20, size - 40) for size in shape], constant_values=0.03)
        self.frames = {
            Reading(Role.OBJECT, "canvas", Position("g"), exposure_s=0.5, time_s=50): self.expose(
                self.truth, 0.5
            ),
            Reading(Role.FLAT, "", Position("g"), exposure_s=1): self.expose(0.7, 1),
            Reading(Role.WHITE, "", Position("g"), exposure_s=1): self.expose(tile, 1),
            Reading(Role.DARK, exposure_s=1): self.expose(0, 1),
            Reading(Role.DARK, exposure_s=0.25): self.expose(0, 0.25),
        }
        self.tile = tile

    def expose(self, reflectance, exposure_s):
        share = 0.02 + (0.01 + 0.85 * reflectance * self.light) * exposure_s
        return np.rint(np.minimum(share, 1) * self.top).astype(np.uint16)

    def of(self, role):
        return [frame for reading, frame in self.frames.items() if reading.role is role]

    @contextmanager
    def subject(self, folder):
        header = ScanHeader(
            instrument="camera",
            shape=self.shape,
            dtype="uint16",
            saturation=self.top,
            bands=(Band("g", 550),),
            spectra={"white": TILE},
        )
        write_scan(folder / "scan.h5", header, self.frames.items(), len(self.frames))
        with open_scan(folder / "scan.h5") as scan:
            yield ScanImages(scan).image(Role.OBJECT, "canvas")

    def correct(self, folder):
        with self.subject(folder) as subject:
            planes, mask = subject.read(slice(0, self.shape[0]), slice(0, self.shape[1]))
        return planes[0], mask


@pytest.mark.parametrize("shape", [(60, 80), (100, 1601)])
def test_dark_exposure_flat_and_white_are_all_undone(tmp_path, shape):
    rig = Rig(shape)
    response, mask = rig.correct(tmp_path)
    np.testing.assert_allclose(response, rig.truth, atol=1.5e-3)
    assert not mask.any()


@pytest.fixture(scope="module")
def wide_subject(tmp_path_factory):
    with Rig((100, 1601)).subject(tmp_path_factory.mktemp("wide")) as subject:
        yield subject, subject.read(slice(0, 100), slice(0, 1601))[0]


@given(st.integers(0, 99), st.integers(1, 100), st.integers(0, 1600), st.integers(1, 400))
def test_any_window_equals_that_part_of_the_whole(wide_subject, top, height, left, width):
    subject, whole = wide_subject
    rows, columns = slice(top, min(top + height, 100)), slice(left, min(left + width, 1601))
    np.testing.assert_allclose(subject.read(rows, columns)[0], whole[:, rows, columns], atol=1e-5)


@pytest.mark.parametrize("bit_depth", [12, 14])
def test_saturation_comes_from_the_bit_depth_and_is_judged_before_averaging(tmp_path, bit_depth):
    rig = Rig(bit_depth=bit_depth)
    first = next(iter(rig.frames))
    rig.frames[first._replace(repeat=1)] = second = rig.frames[first].copy()
    second[5:8, 5:8] = rig.top
    mask = rig.correct(tmp_path)[1]
    assert (mask[5:8, 5:8] == Mask.SATURATED).all() and np.count_nonzero(mask) == 9


def test_a_weak_or_clipped_flat_and_an_unlit_object_are_masked(tmp_path):
    rig = Rig()
    rig.of(Role.FLAT)[0][:4] = rig.expose(0.001, 1)[:4]
    rig.of(Role.FLAT)[0][-4:] = rig.top
    rig.of(Role.OBJECT)[0][30:33] = rig.expose(0, 0.5)[30:33]
    mask = rig.correct(tmp_path)[1]
    assert (mask[:4] == Mask.WEAK).all() and (mask[30:33] == Mask.WEAK).all()
    assert (mask[-4:] == Mask.SATURATED).all() and not mask[4:30].any()


def test_a_saturated_white_is_refused(tmp_path):
    rig = Rig()
    rig.of(Role.WHITE)[0][20:40, 20:40] = rig.top
    with pytest.raises(InputError, match=r"white in band 'g'.* is saturated"):
        rig.correct(tmp_path)


def test_a_stuck_pixel_is_repaired(tmp_path):
    rig = Rig()
    for frame in rig.frames.values():
        frame[[0, 30], [0, 50]] = rig.top
    response, mask = rig.correct(tmp_path)
    np.testing.assert_allclose(response, rig.truth, atol=0.01)
    assert not mask.any()


def test_the_boards_grain_is_not_printed_on_the_painting(tmp_path):
    rig = Rig((100, 1601))
    grain = np.random.default_rng(0).normal(1, 0.02, rig.shape)
    rig.of(Role.FLAT)[0][:] = rig.expose(0.7 * grain, 1)
    assert np.std(rig.correct(tmp_path)[0] / rig.truth) < 0.004


@pytest.mark.parametrize(("drift", "reason"), [(0.04, 0), (-0.3, Mask.DRIFT)])
def test_modest_drift_is_corrected_and_gross_drift_masked(tmp_path, drift, reason):
    rig = Rig()
    rig.of(Role.OBJECT)[0][:] = rig.expose(rig.truth * (1 + drift / 2), 0.5)
    rig.frames[Reading(Role.CLOSING_WHITE, "", Position("g"), time_s=100)] = rig.expose(
        rig.tile * (1 + drift), 1
    )
    response, mask = rig.correct(tmp_path)
    assert (mask == reason).all()
    assert reason or np.abs(response - rig.truth).max() < 1.5e-3
