import h5py
import numpy as np
import pytest

from spectrarig.spectra import InputError
from spectrarig.storage import (
    StorageError,
    StoredModel,
    create_image_result,
    open_result,
    read_model,
    write_model,
)


@pytest.mark.parametrize("shape", [(1, 1), (131, 515), (260, 1030)])
def test_tiles_assemble_into_the_cube(tmp_path, shape):
    cube = np.random.default_rng(0).random((*shape, 3), np.float32)
    with create_image_result(tmp_path / "r.h5", shape, np.array([450.0, 550, 650]), simulated=True) as writer:
        rows, columns = writer.tile
        padded = np.pad(cube, ((0, rows), (0, columns), (0, 0)))
        for top in range(0, shape[0], rows):
            for left in range(0, shape[1], columns):
                planes = padded[top : top + rows, left : left + columns].transpose(2, 0, 1).copy()
                writer.write_tile(top, left, planes, planes[0], (planes[1] > 0.5).astype(np.uint8))
    with h5py.File(tmp_path / "r.h5") as file:
        np.testing.assert_array_equal(file["reflectance"], cube)
        np.testing.assert_array_equal(file["mask"], cube[..., 1] > 0.5)
    with open_result(tmp_path / "r.h5") as result:
        for window in (np.s_[:, :], np.s_[70:250, 300:800], np.s_[::7, 3::5]):
            np.testing.assert_array_equal(result.reflectance.planes(*window), cube[window].transpose(2, 0, 1))
        for key in np.s_[
            ...,
            (),
            0,
            (0, -1),
            (..., 1),
            (0, ..., 2),
            (-1, 0, -1),
            5:2,
            (slice(None, None, -3), 0),
            ([0, -1], [-1, 0]),
        ]:
            np.testing.assert_array_equal(result.reflectance[key], cube[key], strict=True)
        weights = np.array([[1.0, 0], [2, 1], [0, 3]])
        for rows in (*result.strips(), np.s_[40:200]):
            projected = np.moveaxis(result.reflectance.project(rows, weights), 0, -1)
            np.testing.assert_allclose(projected, cube[rows] @ weights, rtol=1e-5)
    with h5py.File(tmp_path / "r.h5", "r+") as file:
        del file["reflectance"]
        file.create_dataset("reflectance", data=cube, compression="lzf")
    with open_result(tmp_path / "r.h5") as repacked:
        np.testing.assert_allclose(
            repacked.reflectance.project(np.s_[:], weights)[1], cube @ weights[:, 1], rtol=1e-5
        )


def test_a_result_that_fails_half_way_leaves_nothing(tmp_path, unchanged):
    with unchanged(tmp_path), pytest.raises(KeyboardInterrupt):  # noqa: SIM117
        with create_image_result(tmp_path / "r.h5", (4, 4), np.array([450.0, 550]), simulated=False):
            raise KeyboardInterrupt


def test_a_model_round_trips_and_notices_damage(tmp_path):
    arrays = {
        "a/weights": np.eye(2, dtype=np.float32),
        "a/kind": np.array("linear"),
        "names": np.array(["ü", "bc"]),
    }
    write_model(tmp_path / "m.h5", StoredModel({"instrument": "camera", "simulated": False}, arrays))
    model = read_model(tmp_path / "m.h5")
    assert str(model.under("a")["kind"]) == "linear"
    assert model.arrays["names"].tolist() == ["ü", "bc"]
    with pytest.raises(InputError, match="not the goniometer"):
        read_model(tmp_path / "m.h5", "goniometer")
    with h5py.File(tmp_path / "m.h5", "r+") as file:
        file["a/weights"][0, 1] = 5
    with pytest.raises(StorageError, match="damaged"):
        read_model(tmp_path / "m.h5")
