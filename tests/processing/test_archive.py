import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import h5py
import numpy as np
import pytest

from spectrarig.acquisition import capture
from spectrarig.processing import Recipe, calibrate, pipeline, process, process_archive
from spectrarig.storage import open_result


@pytest.fixture(scope="module")
def archive(tmp_path_factory, write_plan):
    folder = tmp_path_factory.mktemp("archive")
    capture(write_plan(folder), folder / "one.h5")
    capture(write_plan(folder, objects=["recto", "../verso"]), folder / "two.h5")
    calibrate(folder / "one.h5", folder / "model.h5", method="we")
    (folder / "bad.h5").write_text("not a scan")
    return folder


def test_it_carries_on_past_a_bad_scan_and_skips_what_is_done(archive, tmp_path, cli, unchanged):
    scans = [archive / name for name in ("bad.h5", "one.h5", "two.h5")]
    command = ["process", *scans, "--model", archive / "model.h5", "-o", tmp_path]
    printed = cli(*command, status=2)
    assert "2 done, 0 skipped, 1 failed" in printed and "bad.h5 is not a spectrarig scan" in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "one.h5",
        "two-1-recto.h5",
        "two-2-___verso.h5",
    ]
    with unchanged(tmp_path):
        assert "0 done, 2 skipped, 1 failed" in cli(*command, status=2)
        assert "another scan, model or settings" in cli(*command, "--align", "off", status=2)


def test_one_output_for_several_objects_needs_a_choice(archive, tmp_path, cli):
    command = ["process", archive / "two.h5", "--model", archive / "model.h5", "-o", tmp_path / "r.h5"]
    assert "--object" in cli(*command, status=2)
    cli(*command, "--object", "recto")


def test_a_scans_own_folder_is_no_place_for_its_result(archive, cli, unchanged):
    with unchanged(archive):
        assert "Choose another folder" in cli("process", archive / "one.h5", "-o", archive, status=2)


# Each worker stops for good with its first result half written, until the file `go` appears.
PRELOAD = """
import os, pathlib, time
from spectrarig.storage.result.writer import LayerWriter
here = pathlib.Path({folder!r})
def stalling(*arguments, write=LayerWriter.write, **blocks):
    write(*arguments, **blocks)
    (here / f"{{os.getpid()}}.writing").touch()
    while not (here / "go").exists():
        time.sleep(0.02)
LayerWriter.write = stalling
"""


def test_a_cluster_survives_a_worker_killed_mid_write(archive, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    from distributed import LocalCluster

    scans = [shutil.copy(archive / "one.h5", tmp_path / f"scan{n}.h5") for n in range(5)]
    process(scans[0], tmp_path / "local.h5", model=archive / "model.h5")
    (tmp_path / "stall.py").write_text(PRELOAD.format(folder=str(tmp_path)))
    with ExitStack() as stack:
        options = {
            "n_workers": 0,
            "host": "127.0.0.1",
            "dashboard_address": None,
            "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        }
        address = stack.enter_context(LocalCluster(**options)).scheduler_address
        pool = ThreadPoolExecutor(1)
        stack.callback(pool.shutdown, wait=False)  # If the test fails, the run may never end.
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--no-nanny",
        ]
        command += [
            "--nthreads",
            "1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--preload",
            str(tmp_path / "stall.py"),
        ]
        workers = [
            stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)) for _ in range(2)
        ]
        for worker in workers:
            stack.callback(worker.kill)
        run = pool.submit(
            lambda: list(
                process_archive(scans, tmp_path / "out", Recipe(archive / "model.h5"), scheduler=address)
            )
        )
        while not (stalled := [each for each in workers if (tmp_path / f"{each.pid}.writing").exists()]):
            assert not run.done(), run.result()
            assert all(each.poll() is None for each in workers)
            time.sleep(0.02)
        stalled[0].kill()
        stalled[0].wait()
        (tmp_path / "go").touch()
        assert [outcome.status for outcome in run.result()] == ["done"] * 5
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [scan.name for scan in scans]
    for scan in scans:
        with open_result(tmp_path / "out" / scan.name) as remote, open_result(tmp_path / "local.h5") as local:
            np.testing.assert_array_equal(remote.reflectance.planes(), local.reflectance.planes())


def test_a_damaged_result_is_neither_skipped_nor_passed(archive, tmp_path, cli):
    command = ["process", archive / "one.h5", "--model", archive / "model.h5", "-o", tmp_path]
    cli(*command)
    with h5py.File(tmp_path / "one.h5", "r+") as file:
        file["reflectance"][:64] = 0
    assert "0 done, 0 skipped, 1 failed" in cli(*command, status=3)
    assert "damaged" in cli("verify", tmp_path / "one.h5", status=3)


def test_a_scan_of_several_objects_is_calibrated_once(archive, tmp_path, monkeypatch):
    fits, fit = [], pipeline.fit_model
    monkeypatch.setattr(pipeline, "fit_model", lambda *given, **named: fits.append(1) or fit(*given, **named))
    (outcome,) = process_archive([archive / "two.h5"], tmp_path, Recipe(method="we"))
    assert (len(outcome.results), len(fits)) == (2, 1)
