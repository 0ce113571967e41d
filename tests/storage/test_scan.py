import errno
import os
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.spectra import Geometry, InputError
from spectrarig.storage import (
    Band,
    Position,
    Reading,
    Role,
    ScanHeader,
    StorageError,
    Tile,
    describe,
    open_scan,
)
from spectrarig.storage.scan import room
from spectrarig.storage.scan.writer import ScanWriter, claim_scan, write_scan

HEADER = ScanHeader(
    instrument="camera",
    shape=(36, 48),
    dtype="uint16",
    saturation=16383,
    axes=("wheel",),
    bands=(Band("green", 550),),
)


def entry(number, target="canvas"):
    counts = np.random.default_rng(number).integers(0, 16384, HEADER.shape, dtype=np.uint16)
    return Reading(
        Role.OBJECT, target, Position("green"), repeat=number, commanded={"wheel": 3}, read_back={"wheel": 3}
    ), counts


@pytest.fixture
def scan_path(tmp_path):
    write_scan(tmp_path / "scan.h5", HEADER, map(entry, range(3)), 3)
    return tmp_path / "scan.h5"


@given(
    st.lists(st.integers(1, 4), max_size=5),
    st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=25),
)
def test_what_is_appended_reads_back_however_far_the_file_must_grow(tmp_path_factory, batches, name):
    path = tmp_path_factory.mktemp("scan") / "scan.h5"
    writer, written = ScanWriter.create(path, HEADER, planned=2), []
    for size in batches:
        batch = [entry(len(written) + n, name) for n in range(size)]
        writer.append(batch, remaining=0)
        written += batch
    with open_scan(path) as scan:
        assert [reading._replace(row=-1) for reading in scan.readings] == [reading for reading, _ in written]
        assert scan.read_all(scan.readings).tolist() == [counts.tolist() for _, counts in written]
    assert [each.name for each in path.parent.iterdir()] == ["scan.h5"]


def test_h5py_alone_can_read_it(scan_path):
    with h5py.File(scan_path) as file:
        assert (file.attrs["kind"], file.attrs["format_version"]) == ("scan", 2)
        assert file["progress"][()].tolist() == [3, 3]
        np.testing.assert_array_equal(file["counts"][2], entry(2)[1])
        assert file["readings"]["band"][2] == b"green"


def test_a_retake_supersedes_and_never_erases(scan_path):
    ScanWriter(scan_path).append([(entry(1)[0], entry(9)[1])], 0)
    with open_scan(scan_path) as scan:
        assert [reading.row for reading in scan.current(Role.OBJECT)] == [0, 3, 2]
        np.testing.assert_array_equal(scan.read(scan.readings[1]), entry(1)[1])


@pytest.mark.parametrize("dataset", ["counts", "readings"])
def test_damage_to_a_frame_or_its_description_is_reported(scan_path, dataset):
    with h5py.File(scan_path, "r+") as file:
        value = file[dataset][1]
        value[(0, 0) if dataset == "counts" else "exposure_s"] += 1
        file[dataset][1] = value
    assert describe(scan_path, verify=True)["damaged"] == ["reading 1 (canvas at green)"]
    with open_scan(scan_path) as scan, pytest.raises(StorageError, match="checksum"):
        scan.read_all(scan.readings)


@pytest.mark.parametrize("failing_sync", [0, 1])
def test_a_full_disk_keeps_the_earlier_readings(scan_path, monkeypatch, failing_sync):
    writer, syncs = ScanWriter(scan_path), iter(range(9))
    writer.append([entry(3)], 2)

    def sync(handle):
        if next(syncs) == failing_sync:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(StorageError, match="No space left"):
        writer.append([entry(4)], 1)
    facts = describe(scan_path, verify=True)
    assert facts["frames_done"] == 4 + failing_sync
    assert facts["damaged"] == []


def test_too_little_space_is_refused_beforehand(tmp_path, unchanged):
    frames = shutil.disk_usage(tmp_path).total // HEADER.reading_bytes
    with unchanged(tmp_path), pytest.raises(StorageError, match="Free some space"):
        ScanWriter.create(tmp_path / "scan.h5", HEADER, frames)


def test_a_second_writer_is_turned_away_while_readers_are_not(scan_path):
    with claim_scan(scan_path):
        with pytest.raises(InputError, match="Another capture"), claim_scan(scan_path):
            pass
        assert describe(scan_path)["frames_done"] == 3
    assert [each.name for each in scan_path.parent.iterdir()] == ["scan.h5"]


def test_reading_changes_nothing_and_needs_no_write_permission(scan_path, unchanged):
    scan_path.chmod(0o444)
    with unchanged(scan_path.parent), open_scan(scan_path) as scan:
        assert scan._file.mode == "r"
        assert describe(scan_path, verify=True)["damaged"] == []


def test_files_that_are_not_scans_are_named_as_such(tmp_path, scan_path):
    (tmp_path / "notes.h5").write_text("notes")
    h5py.File(tmp_path / "other.h5", "x").close()
    for name in ("notes.h5", "other.h5"):
        with pytest.raises(InputError, match=f"{name} is not a spectrarig scan"):
            open_scan(tmp_path / name)
    (tmp_path / "cut.h5").write_bytes(scan_path.read_bytes()[:-100])
    with pytest.raises(StorageError, match="truncated"):
        open_scan(tmp_path / "cut.h5")
    with h5py.File(scan_path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="Upgrade"):
        open_scan(scan_path)


def test_a_writer_clears_away_the_copy_that_a_killed_one_left(scan_path):
    scan_path.with_name(".scan.h5.0123abcd.part").write_bytes(b"half a larger copy")
    scan_path.with_name(".scan.h5.part-lock").touch()
    ScanWriter(scan_path)
    assert list(scan_path.parent.iterdir()) == [scan_path]


def test_a_row_holds_a_position_over_any_devices(tmp_path):
    tile, geometry = Tile(1, 2, 30.5, 12.0), Geometry(110, 15, 90)
    header = HEADER.model_copy(update={"tiles": (Tile(0, 0), tile), "axes": ("lights", "focus")})
    reading = Reading(
        Role.OBJECT,
        "Étude",
        Position("365nm", tile, 0.25, geometry),
        gain=2,
        commanded={"lights": 365, "focus": 0.25},
        read_back={"focus": 0.251},
        row=0,
    )
    write_scan(tmp_path / "scan.h5", header, [(reading, entry(0)[1])], 1)
    with open_scan(tmp_path / "scan.h5") as scan:
        assert (scan.readings, scan.header) == ([reading], header)


def test_growing_needs_no_copy_and_is_whole_at_every_step(scan_path, tmp_path_factory, monkeypatch):
    states, identity = [], scan_path.stat().st_ino

    def keep_state(file):
        file.flush()
        states.append(shutil.copy(scan_path, tmp_path_factory.mktemp("state")))

    monkeypatch.setattr(room, "sync", keep_state)
    ScanWriter(scan_path).append([entry(3), entry(4)], 0)
    monkeypatch.undo()
    assert (scan_path.stat().st_ino, len(states)) == (identity, 5)
    for state in [*states, scan_path]:
        ScanWriter(state).append([entry(5)], 2)
        assert describe(state, verify=True)["damaged"] == []
        with h5py.File(state) as file:
            np.testing.assert_array_equal(file["counts"][file["progress"][0] - 1], entry(5)[1])


def test_what_another_program_added_is_not_grown_over(scan_path):
    with h5py.File(scan_path, "r+") as file:
        file["remarks"] = np.arange(5000)
    ScanWriter(scan_path).append([entry(3)], 0)
    assert describe(scan_path, verify=True)["damaged"] == []
