"""The console stays in its folder, and one job drives the instruments at a time."""

import asyncio
import time

import pytest

from spectrarig.acquisition import capture, load_session
from spectrarig.app.console.desk import Controls, Desk
from spectrarig.app.console.folder import Folder
from spectrarig.instruments import Request
from spectrarig.spectra import InputError
from spectrarig.storage import Position


@pytest.fixture
def folder(tmp_path):
    for name in ("lab", "lab-other"):
        (tmp_path / name).mkdir()
    (tmp_path / "lab" / "link").symlink_to(tmp_path / "lab-other")
    return Folder(tmp_path / "lab")


@pytest.fixture
def desk(folder):
    made = Desk(folder)
    yield made
    made.close()


def wait_until(condition):
    end_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < end_s
        time.sleep(0.01)


def start(desk, output="scan.h5"):
    desk.start_capture("plan.toml", output, dry_run=True, resume=False, skip_prompts=False)
    return desk.job


@pytest.mark.parametrize("name", ["../x.h5", "../lab-other/x.h5", "link/x.h5", "a/../../x.h5", "", ".", None])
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
    assert folder.settings("rig") == ["plan.toml", "broken.toml"]
    assert folder.stored("scan", "goniometer") == ["day/scan.h5"]
    assert folder.stored("scan", "camera") == folder.stored("result") == []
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
def test_a_plan_cannot_name_what_is_outside(desk, write_plan, unchanged, tmp_path, settings):
    plan = write_plan(desk.folder.root, **settings)
    with unchanged(tmp_path):
        with pytest.raises(InputError, match="outside the folder"):
            asyncio.run(desk.folder.run(load_session, plan))
        job = start(desk)
        wait_until(lambda: job.state == "failed")
        assert "outside the folder" in job.outcome


def test_a_rig_outside_is_refused_only_by_the_console(folder, write_plan):
    outside = write_plan(folder.root.with_name("lab-other"))
    plan = folder.root / "plan.toml"
    plan.write_text(outside.read_text().replace("rig.toml", "link/rig.toml"))
    with pytest.raises(InputError, match="outside the folder"):
        asyncio.run(folder.run(load_session, plan))
    assert load_session(plan).subjects


def test_one_job_at_a_time(desk, write_plan):
    write_plan(desk.folder.root)
    controls = Controls(Position("550nm"))
    desk.start_live("plan.toml", controls, dry_run=True)
    with pytest.raises(InputError, match="Live view is using"):
        start(desk)
    desk.close()
    start(desk)
    with pytest.raises(InputError, match="A capture is using"):
        desk.start_live("plan.toml", controls, dry_run=True)


def test_live_view_lasts_while_any_tab_watches(desk, write_plan):
    write_plan(desk.folder.root)
    desk.watcher_came("first")
    desk.watcher_came("second")
    desk.start_live("plan.toml", Controls(Position("550nm")), dry_run=True)
    desk.watcher_left("first")
    assert not desk.job.cancelled
    desk.watcher_left("second")
    wait_until(lambda: desk.running is None)


def test_an_answer_counts_only_for_the_prompt_that_was_shown(desk, write_plan):
    write_plan(desk.folder.root)
    job = start(desk)
    wait_until(lambda: job.prompt)
    shown = job.prompt
    job.answer(Request(*shown))
    assert job.prompt is shown
    job.answer(shown)
    wait_until(lambda: job.prompt)
    assert "flat board" in job.prompt.text


def test_prompts_are_never_skipped_for_a_real_device(desk, write_plan):
    write_plan(desk.folder.root, rig={"wheel": {"driver": "manual"}})
    desk.start_capture("plan.toml", "scan.h5", dry_run=False, resume=False, skip_prompts=True)
    wait_until(lambda: desk.job.prompt)
    assert "white tile" in desk.job.prompt.text
