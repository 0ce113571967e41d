import json

import h5py
import numpy as np
import pytest

from spectrarig.base import InputError, StorageError
from spectrarig.storage.model import StoredModel, read_model, write_model
from spectrarig.storage.records import Record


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


class Fitted(Record):
    instrument: str = "camera"
    simulated: bool = False
    mean_rmse: float

    @classmethod
    def from_format_1(cls, details):
        return {"mean_rmse": details["rmse"]}


def test_a_record_round_trips_and_an_old_one_is_upgraded(tmp_path):
    write_model(tmp_path / "new.h5", StoredModel.of(Fitted(mean_rmse=np.inf), {}))
    assert read_model(tmp_path / "new.h5").record(Fitted).mean_rmse == np.inf
    write_model(
        tmp_path / "old.h5", StoredModel({"instrument": "camera", "simulated": False, "rmse": 2}, {}, 1)
    )
    assert read_model(tmp_path / "old.h5").record(Fitted) == Fitted(mean_rmse=2)


def test_changed_details_are_damage(tmp_path):
    write_model(tmp_path / "m.h5", StoredModel.of(Fitted(mean_rmse=0.2), {}))
    with h5py.File(tmp_path / "m.h5", "r+") as file:
        file.attrs["details"] = json.dumps(Fitted(mean_rmse=0.02).model_dump())
    with pytest.raises(StorageError, match="checksum"):
        read_model(tmp_path / "m.h5")
