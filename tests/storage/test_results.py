import shutil
import sys

import h5py
import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal

from spectrarig.base import InputError, StorageError
from spectrarig.storage import disk, open_result
from spectrarig.storage.records import Parent
from spectrarig.storage.result import levels
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

NM = np.array([450.0, 550, 650])


def write(path, cube, mask=None):
    mask = (cube[..., 1] > 0.5).astype(np.uint8) if mask is None else mask
    with create_layers(path, cube.shape[:2], [LayerSpec.reflectance(NM)], simulated=True) as writer:
        for rows in writer.strips():
            writer.write(rows.start, 0, reflectance=cube[rows].transpose(2, 0, 1), mask=mask[rows])
    return path


def random_cube(*shape):
    return np.random.default_rng(0).random((*shape, 3), np.float32)


@pytest.mark.parametrize("shape", [(1, 1), (131, 515), (260, 1030)])
def test_tiles_assemble_into_the_cube(tmp_path, shape):
    cube = random_cube(*shape)
    write(tmp_path / "r.h5", cube)
    with h5py.File(tmp_path / "r.h5") as file:
        assert_array_equal(file["reflectance"], cube)
        assert_array_equal(file["mask"], cube[..., 1] > 0.5)
    with open_result(tmp_path / "r.h5") as result:
        for window in (np.s_[70:250, 300:800], np.s_[::7, 3::5], np.s_[:, :], np.s_[5::200, ::600]):
            assert_array_equal(result.reflectance.planes(*window), cube[window].transpose(2, 0, 1))
            assert_array_equal(result.mask[window], cube[window][..., 1] > 0.5)
        backwards = slice(None, None, -3)
        for key in np.s_[..., (), 0, (0, -1), (..., 1), (-1, 0, -1), 5:2, (backwards, 0), ([0, -1], [-1, 0])]:
            assert_array_equal(result.reflectance[key], cube[key], strict=True)
        weights = np.array([[1.0, 0], [2, 1], [0, 3]])
        for rows in (*result.strips(), np.s_[40:200]):
            projected = np.moveaxis(result.reflectance.project(rows, weights), 0, -1)
            assert_allclose(projected, cube[rows] @ weights, rtol=1e-5)


def test_a_repacked_result_reads_and_verifies(tmp_path):
    cube = random_cube(131, 515)
    with h5py.File(write(tmp_path / "r.h5", cube), "r+") as file:
        tile = file["reflectance"].attrs["tiled"]
        del file["reflectance"]
        file.create_dataset("reflectance", data=cube, compression="lzf").attrs["tiled"] = tile
    with open_result(tmp_path / "r.h5") as result:
        result.verify()
        assert_array_equal(result.reflectance[100:, 250:], cube[100:, 250:])


def test_a_result_needs_no_reflectance_and_names_its_parents(tmp_path):
    cube = random_cube(20, 30)
    with open_result(write(tmp_path / "r.h5", cube)) as first:
        parents = [first.as_parent, Parent(kind="scan", name="s.h5", fingerprint="12")]
    layers = [LayerSpec.bands(["blue", "IR", "ÜV"], [450, 940, None]), LayerSpec("delta_e", units="ΔE00")]
    with create_layers(tmp_path / "b.h5", (20, 30), layers, parents=parents, simulated=False) as writer:
        writer.write(0, 0, bands=cube.transpose(2, 0, 1), delta_e=cube[..., 0], mask=np.zeros((20, 30), bool))
    with open_result(tmp_path / "b.h5") as result, h5py.File(tmp_path / "b.h5") as file:
        assert result.parents == parents
        assert list(file["band"].asstr()) == result.layer().labels == ["blue", "IR", "ÜV"]
        assert_array_equal(result.layer().wavelengths_nm, [450, 940, np.nan])
        assert_array_equal(file["delta_e"], cube[..., 0])
        assert result.preview.shape == (20, 30, 3)
        with pytest.raises(InputError, match="no reflectance"):
            result.reflectance[0, 0]
        with xarray.open_dataset(tmp_path / "b.h5", engine="h5netcdf") as theirs:
            xarray.testing.assert_equal(result.to_xarray(), theirs)


def test_h5py_and_xarray_share_a_file_with_us_in_either_order(tmp_path):
    cube = random_cube(4, 5)
    path = write(tmp_path / "r.h5", cube)
    for opener in (h5py.File, lambda path: xarray.open_dataset(path, engine="h5netcdf")):
        with opener(path) as theirs, open_result(path) as ours:
            assert_array_equal(theirs["reflectance"], ours.reflectance)
        with open_result(path) as ours, opener(path) as theirs:
            assert_array_equal(theirs["reflectance"], ours.to_xarray().reflectance)


@pytest.mark.parametrize("step", [1, 2, 3, 4, 6, 8, 32])
def test_a_reduced_view_is_the_mean_of_each_block_and_loses_no_flag(tmp_path, monkeypatch, step):
    monkeypatch.setattr(levels, "_REDUCED_FROM_PIXELS", 1)
    y, x = np.mgrid[:203, :1100]
    cube = np.dstack([y / 2000, x / 2000, 0 * x + 0.5]).astype(np.float32)
    mask = np.zeros((203, 1100), np.uint8)
    mask[100, 700], mask[-1, -1] = 1, 16
    with open_result(write(tmp_path / "r.h5", cube, mask)) as result:
        result.verify()
        view = result.reflectance.reduced(np.s_[32:], np.s_[96:], step, np.s_[:2])
        flags = result.mask.reduced(np.s_[32:], np.s_[96:], step)[0]
        summed = result.reflectance.reduced(np.s_[32:], np.s_[96:], step, np.s_[:2], np.ones((2, 1)))
    centres = np.mgrid[32:203:step, 96:1100:step] + (step - 1) / 2
    assert view.shape == centres.shape
    assert_allclose(2000 * view[:, :-1, :-1], centres[:, :-1, :-1], atol=2 if step == 6 else 0.7)
    assert_allclose(summed[0], view.sum(axis=0), rtol=1e-5)
    assert sorted(flags[flags > 0]) == [1, 16]


def test_damage_anywhere_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(levels, "_REDUCED_FROM_PIXELS", 1)
    monkeypatch.setattr(disk, "_BULKY_BYTES", 1)
    whole = write(tmp_path / "whole.h5", random_cube(70, 600))
    for name in ("reflectance", "mask", "wavelength_nm", "levels/8/reflectance", "checksums/mask"):
        with h5py.File(shutil.copy(whole, tmp_path / "r.h5"), "r+") as file:
            file[name][(0,) * file[name].ndim] = 7
        with pytest.raises(StorageError, match="checksum"), open_result(tmp_path / "r.h5") as result:
            result.verify()


def test_a_damaged_pixel_is_never_returned(tmp_path):
    cube = random_cube(70, 600)
    with h5py.File(write(tmp_path / "r.h5", cube), "r+") as file:
        file["reflectance"][:, 300:] = 0
    with open_result(tmp_path / "r.h5") as result:
        assert_array_equal(result.reflectance[3, 10], cube[3, 10])
        with pytest.raises(StorageError, match="from x = 300, y = 0"):
            result.reflectance[3, 400]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be replaced there")
def test_a_result_never_reads_from_a_file_that_took_its_name(tmp_path):
    cube = random_cube(4, 5)
    with open_result(write(tmp_path / "r.h5", cube)) as result:
        result.verify()
        write(tmp_path / "other.h5", 2 * cube).replace(tmp_path / "r.h5")
        with pytest.raises(InputError, match="replaced"):
            result.reflectance[0, 0]
    with pytest.raises(InputError, match="closed"):
        result.reflectance[0, 0]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, None])
def test_a_result_that_is_not_finished_leaves_nothing(tmp_path, unchanged, failure):
    with (
        unchanged(tmp_path),
        pytest.raises(failure or RuntimeError),
        create_layers(tmp_path / "r.h5", (4, 4), [LayerSpec.reflectance(NM)], simulated=False),
    ):
        if failure:
            raise failure
