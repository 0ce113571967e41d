"""The console stays in its folder, and one job drives the instruments at a time."""

import asyncio

import numpy as np
import pytest
import tifffile

from spectrarig.acquisition import capture, init, load_session
from spectrarig.app.console.bench.job import leave_bench, start_capture, start_live_view, stop_bench
from spectrarig.app.console.bench.state import BenchState, load_bench
from spectrarig.app.console.catalogue import Catalogue
from spectrarig.app.console.folder import Folder
from spectrarig.app.console.jobs import Console
from spectrarig.app.console.process.importing import start_import
from spectrarig.app.console.process.state import ProcessState
from spectrarig.app.console.process.view import ProcessView
from spectrarig.base import InputError
from spectrarig.instruments import Request

from .tab import eventually


@pytest.fixture
def folder(tmp_path):
    for name in ("lab", "lab-other"):
        (tmp_path / name).mkdir()
    (tmp_path / "lab" / "link").symlink_to(tmp_path / "lab-other")
    return Folder(tmp_path / "lab")


@pytest.fixture
def console(folder):
    made = Console(folder)
    yield made
    stop_bench(made)


def bench(console, **choices):
    return load_bench(Catalogue(console.folder), BenchState(plan="plan.toml", **{"dry_run": True} | choices))


def start(console, **choices):
    return start_capture(console, bench(console, **choices), resume=False)


@pytest.mark.parametrize("name", ["../x.h5", "../lab-other/x.h5", "link/x.h5", "a/../../x.h5", "", "."])
def test_names_cannot_leave_the_folder(folder, name):
    with pytest.raises(InputError):
        folder.path(name)


def test_only_what_is_inside_is_listed(folder, write_plan):
    outside = write_plan(folder.root.with_name("lab-other"), "goniometer")
    scan = capture(outside, outside.with_name("scan.h5")).path
    (folder.root / "linked.toml").symlink_to(outside)
    (folder.root / "linked.h5").symlink_to(scan)
    (folder.root / "circle.h5").symlink_to("circle.h5")
    (folder.root / "broken.toml").write_text("rig = ")
    (folder.root / "text.h5").write_text("not a scan")
    (folder.root / "day").mkdir()
    (folder.root / "day" / "scan.h5").write_bytes(scan.read_bytes())
    write_plan(folder.root)
    (folder.root / "day" / "no suffix").write_bytes(scan.read_bytes())
    (folder.root / "misspelt.toml").write_text('rigg = "rig.toml"\nobjects = ["canvas"]')
    catalogue = Catalogue(folder)
    assert catalogue.settings("plan") == ["misspelt.toml", "plan.toml", "broken.toml"]
    assert catalogue.settings("tolerances") == ["broken.toml"]
    assert {*catalogue.stored("goniometer scan")} == {"day/scan.h5", "day/no suffix", "text.h5"}
    assert catalogue.stored("camera scan") == ["text.h5"]
    with pytest.raises(InputError, match="outside"):
        folder.path(str(scan))


@pytest.mark.parametrize(
    "settings",
    [
        {"references": {"white": "link/white.csv"}},
        {"chart": {"reference": "../chart.csv"}},
        {"rig": {"optics": {"lamp": "../lamp.csv"}}},
        {"rig": {"wheel": {"driver": "thorlabs-fw102c", "port": "none", "transcript": "../wheel.log"}}},
        {
            "rig": {
                "camera": {
                    "driver": "watched-folder",
                    "folder": "link",
                    "width_px": 64,
                    "height_px": 64,
                    "bit_depth": 12,
                }
            }
        },
    ],
)
def test_a_plan_cannot_name_what_is_outside(console, write_plan, unchanged, tmp_path, settings):
    write_plan(console.folder.root)
    shown = bench(console)
    plan = write_plan(console.folder.root, **settings)
    with unchanged(tmp_path):
        with pytest.raises(InputError, match="outside the folder"):
            asyncio.run(console.folder.run(load_session, plan))
        job = start_capture(console, shown, resume=False)
        eventually(lambda: job.status == "failed")
        assert "outside the folder" in job.outcome


def test_a_frames_list_cannot_name_what_is_outside(console):
    root = console.folder.root
    tifffile.imwrite(root.with_name("lab-other") / "a.tif", np.ones((8, 8), np.uint8))
    (root / "frames.csv").write_text("file,role,band\nlink/a.tif,object,550nm")
    job = start_import(console, ProcessView(ProcessState(sources=("frames.csv",))))
    job.thread.join()
    assert "outside the folder" in job.outcome


def test_a_crowded_folder_is_read_in_steps_and_each_file_once(folder, monkeypatch):
    monkeypatch.setattr("spectrarig.app.console.catalogue._READING_S", 0)
    (folder.root / "archive").mkdir()
    for number in range(70):
        (folder.root / "archive" / f"{number}.csv").write_text("name,x,y\nspot,1,2")
    (folder.root / "paints.csv").write_text("name,400,500\nred,0.1,0.2")
    catalogue = Catalogue(folder)
    assert catalogue.unread and catalogue.tables[0] == "paints.csv"
    catalogue = catalogue.updated().updated()
    assert (catalogue.tables, len(catalogue.names("spot list"))) == (["paints.csv"], 70)
    assert catalogue.updated() is catalogue

    (folder.root / "archive" / "0.csv").write_text("no longer a list of spots")
    catalogue = catalogue.updated()
    assert (catalogue.tables, catalogue.unread) == (["paints.csv", "archive/0.csv"], 0)


def test_a_rig_outside_is_refused_only_by_the_console(folder, write_plan):
    outside = write_plan(folder.root.with_name("lab-other"))
    plan = folder.root / "plan.toml"
    plan.write_text(outside.read_text().replace("rig.toml", "link/rig.toml"))
    with pytest.raises(InputError, match="outside the folder"):
        asyncio.run(folder.run(load_session, plan))
    assert load_session(plan).samples


def test_one_job_at_a_time(console, write_plan):
    write_plan(console.folder.root)
    start_live_view(console, bench(console))
    with pytest.raises(InputError, match="Live view is under way"):
        start(console)
    stop_bench(console)
    start(console)
    with pytest.raises(InputError, match="Capture is under way"):
        start_live_view(console, bench(console))


def test_live_view_lasts_while_any_tab_watches(console, write_plan):
    write_plan(console.folder.root)
    console.bench_tabs |= {"first", "second"}
    job = start_live_view(console, bench(console))
    leave_bench(console, "first")
    assert not job.cancelled
    leave_bench(console, "second")
    eventually(lambda: job.status != "running")


def test_a_plan_edited_to_real_devices_is_not_started_as_it_was_shown(console, write_plan):
    write_plan(console.folder.root)
    shown = bench(console, dry_run=False)
    write_plan(console.folder.root, rig={"wheel": {"driver": "manual"}})
    job = start_capture(console, shown, resume=False)
    eventually(lambda: job.status == "failed")
    assert "have just changed" in job.outcome


def test_live_view_does_not_start_under_ultraviolet(folder):
    init(folder.root)
    view = load_bench(Catalogue(folder), BenchState(plan="led-painting.toml"))
    assert (view.session.positions[0].label, view.state.position) == ("365nm", "420nm")


def test_an_answer_counts_only_for_the_prompt_that_was_shown(console, write_plan):
    write_plan(console.folder.root)
    job = start(console)
    eventually(lambda: job.prompt)
    shown = job.prompt
    job.answer(Request(*shown))
    assert job.prompt is shown
    job.answer(shown)
    eventually(lambda: job.prompt)
    assert "flat board" in job.prompt.text


def test_prompts_are_never_skipped_for_a_real_device(console, write_plan):
    write_plan(console.folder.root, rig={"wheel": {"driver": "manual"}})
    job = start(console, dry_run=False, skip_prompts=True)
    eventually(lambda: job.prompt)
    assert "white tile" in job.prompt.text
