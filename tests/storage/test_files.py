"""What every stored file withstands: other people's files, damage, a full disk and a killed writer."""

import json
import os
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest

from spectrarig.base import InputError, SpectrarigError, files, new_file
from spectrarig.storage import StoredModel, describe, write_model
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

NM = np.array([400.0, 550, 700])
POSIX_ONLY = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def write_result(path, shape=(6, 7)):
    with create_layers(path, shape, [LayerSpec.reflectance(NM)], simulated=False) as writer:
        writer.write(0, 0, reflectance=np.full((3, *shape), 0.5), mask=np.zeros(shape))
        writer.details = {"object": {"name": "icon"}}
        writer.extras = {"preview": np.zeros((*shape, 3), np.uint8)}
    return path


def write_a_model(path, size=10):
    details = {"instrument": "camera", "simulated": False, "method": "we"}
    write_model(path, StoredModel(details, {"estimator/weights": np.ones(size), "names": np.array(["a"])}))
    return path


def test_a_picture_results_layout_is_as_documented(tmp_path):
    """Users' files have this layout. A change here needs a new format version."""
    layers = [LayerSpec.reflectance(NM), LayerSpec.uncertainty(), LayerSpec.bands(["IR"], [940])]
    with create_layers(tmp_path / "r.h5", (2, 5), layers, simulated=False) as writer:
        zeros = np.zeros((2, 5))
        writer.write(0, 0, reflectance=np.zeros((3, 2, 5)), uncertainty=zeros, bands=zeros, mask=zeros)
    with h5py.File(tmp_path / "r.h5") as file:
        names = []
        file.visit(names.append)
        layout = {
            name: (file[name].dtype.str, file[name].shape) for name in names if hasattr(file[name], "shape")
        }
        attributes = dict(file.attrs)
    assert layout == {
        "reflectance": ("<f4", (2, 5, 3)),
        "uncertainty": ("<f4", (2, 5)),
        "bands": ("<f4", (2, 5, 1)),
        "mask": ("|u1", (2, 5)),
        "y": ("<i8", (2,)),
        "x": ("<i8", (5,)),
        "wavelength_nm": ("<f8", (3,)),
        "band": ("|O", (1,)),
        "band_wavelength_nm": ("<f8", (1,)),
        "checksums/reflectance": ("<u8", (1, 1, 3)),
        **dict.fromkeys(["checksums/uncertainty", "checksums/bands", "checksums/mask"], ("<u8", (1, 1, 1))),
    }
    assert set(attributes) == {
        *("kind", "format_version", "software", "simulated", "details", "parents", "layers", "checksum"),
        *("NX_class", "signal", "axes"),
    }
    assert (attributes["format_version"], attributes["signal"]) == (2, "reflectance")
    assert json.loads(attributes["layers"])[2] == {
        "name": "bands",
        "axis": "band",
        "title": "Measured bands",
        "units": "",
    }


@pytest.mark.parametrize("kind", ["external storage", "external link", "virtual dataset"])
def test_data_from_other_files_is_refused(cli, tmp_path, unchanged, kind):
    other, path = write_result(tmp_path / "other.h5"), write_result(tmp_path / "r.h5")
    with h5py.File(path, "r+") as file:
        del file["reflectance"]
        if kind == "external storage":
            file.create_dataset("reflectance", (6, 7, 3), "f4", external=[(str(other), 0, 504)])
        elif kind == "external link":
            file["extras/hidden"] = h5py.ExternalLink(str(other), "/reflectance")
            file["reflectance"] = h5py.SoftLink("/extras/hidden")
        else:
            layout = h5py.VirtualLayout((6, 7, 3), "f4")
            layout[:] = h5py.VirtualSource(str(other), "reflectance", (6, 7, 3))
            file.create_virtual_dataset("reflectance", layout)
    with unchanged(tmp_path):
        assert kind in cli("export", path, "-o", tmp_path / "out.hdr", status=2)
        assert kind in cli("info", path, status=2)


@pytest.mark.parametrize("write", [write_result, write_a_model])
@pytest.mark.parametrize(
    ("attribute", "value"),
    [
        ("format_version", "1"),
        ("format_version", [1, 2]),
        ("details", "{"),
        ("details", "[]"),
        ("details", 7),
        ("details", '{"instrument": "camera", "simulated": true}'),
        ("checksum", None),
        ("software", None),
    ],
)
def test_damaged_metadata_is_reported(cli, tmp_path, write, attribute, value):
    with h5py.File(write(tmp_path / "f.h5"), "r+") as file:
        del file.attrs[attribute]
        if value is not None:
            file.attrs[attribute] = value
    assert "is damaged" in cli("info", tmp_path / "f.h5", status=3)


def test_zeroed_blocks_are_noticed_or_harmless(tmp_path):
    whole = write_result(tmp_path / "whole.h5", (20, 20))
    wanted, content = describe(whole, verify=True), whole.read_bytes()
    for start in range(0, len(content), 1024):
        (tmp_path / "r.h5").write_bytes(content[:start] + bytes(512) + content[start + 512 :])
        try:
            facts = describe(tmp_path / "r.h5", verify=True)
        except SpectrarigError:
            continue
        if not facts["damaged"]:
            assert facts == wanted
            with h5py.File(tmp_path / "r.h5") as file:
                assert (file["reflectance"][()] == 0.5).all()


def test_info_names_the_damaged_layer(cli, tmp_path):
    assert "all good" in cli("info", write_result(tmp_path / "r.h5"), "--verify")
    with h5py.File(tmp_path / "r.h5", "r+") as file:
        file["reflectance"][3:] = 0
    assert "damaged at /reflectance" in cli("info", tmp_path / "r.h5", "--verify", status=3)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_latin_1_file_name(cli, tmp_path, caplog):
    caplog.set_level("ERROR", "filelock")  # pytest-xdist cannot pass on a log that holds such a name.
    path = write_result(tmp_path / os.fsdecode(b"caf\xe9.h5"))
    assert "icon" in cli("info", path)
    for suffix in ("tif", "png", "hdr"):
        cli("export", path, "-o", path.with_suffix(f".{suffix}"))


@POSIX_ONLY
def test_a_full_disk_gives_one_error_and_leaves_nothing(tmp_path):
    script = f"""
import resource, runpy
from spectrarig.base import StorageError
tests = runpy.run_path({__file__!r})
for limit in (0, 100, 3000, 20_000, 300_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
    for write, size in ((tests["write_result"], (200, 200)), (tests["write_a_model"], 50_000)):
        try:
            write("out.h5", size)
        except StorageError as error:
            print(error)
"""
    run = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert (run.stdout.count("Free some space"), run.stderr) == (10, "")
    assert not list(tmp_path.iterdir())


def test_two_runs_on_one_output_say_so(tmp_path):
    with new_file(tmp_path / "out") as partial:
        partial.write_text("first")
        with pytest.raises(InputError, match="Another run is writing"), new_file(tmp_path / "out"):
            pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_killed_writers_leftovers_are_removed(tmp_path):
    script = """
import os
from spectrarig.base import new_file
with new_file("a") as a, new_file("b") as b, new_file(b) as nested:
    a.touch(), nested.touch(), os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with new_file(tmp_path / "b") as partial:
        partial.touch()
    assert sorted(path.name[:2] for path in tmp_path.iterdir()) == [".a", ".a", "b"]
    for path in tmp_path.iterdir():
        os.utime(path, (time.time() - 7200,) * 2)
    with new_file(tmp_path / "c") as partial:
        partial.touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "c"]


def test_a_file_is_synced_before_it_takes_its_name(tmp_path, monkeypatch):
    named_when_synced = []
    monkeypatch.setattr(
        files, "_sync_descriptor", lambda _: named_when_synced.append((tmp_path / "r.h5").exists())
    )
    write_result(tmp_path / "r.h5")
    assert named_when_synced[0] is False


def test_windows_refusing_an_open_file_blames_the_viewer(monkeypatch):
    error = PermissionError(13, "Access is denied")
    error.winerror = 5
    monkeypatch.setattr(sys, "platform", "win32")
    assert "Close any viewer" in files.write_remedy(error)


def test_a_result_left_open_does_not_crash_python_at_exit(tmp_path):
    write_result(tmp_path / "r.h5")
    script = """
import threading, time
from spectrarig.storage import open_result
threading.Thread(target=lambda result: time.sleep(60), args=[open_result("r.h5")], daemon=True).start()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 0
