"""The Bench page, in headless Chromium."""

import re
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from spectrarig.storage import Role, open_scan

from ...instruments.wires import SkippingClock, needs_terminals, on_terminal
from ...instruments.workshop import Workshop
from .tab import MARKUP, eventually

pytestmark = pytest.mark.slow

BENCH = "?plan=plan.toml"
NO_CHART = {"chart": None, "references": {"dark_frames": 1, "flat_frames": 0}}


def missing_wheel(server):
    return {"wheel": {"driver": "thorlabs-fw102c", "port": str(server.folder / "no-such-port")}}


def test_a_dry_run_stays_one_and_a_held_key_answers_one_prompt(server, visit, write_plan):
    write_plan(server.folder, rig=missing_wheel(server), objects=[MARKUP])
    tab = visit(BENCH)
    tab.switch("Dry run").click()
    tab.go("Process").go("Bench")
    expect(tab.switch("Dry run")).to_be_checked()
    tab.press("Start")

    expect(tab(".prompt:visible")).to_contain_text("white tile")
    expect(tab.button("Continue")).to_be_focused()
    for _ in range(25):
        tab.page.keyboard.down("Enter")
        time.sleep(0.05)
    tab.page.keyboard.up("Enter")
    tab.answer("flat board", "calibration chart", MARKUP)

    expect(tab(".caption")).to_have_text(f"{MARKUP} at 670nm (simulated)")
    expect(tab(".band")).to_have_text(["430nm", "490nm", "550nm", "610nm", "670nm"])
    tab.answer("white tile again")
    expect(tab(".outcome")).to_contain_text("Wrote plan-scan.h5")
    expect(tab(".verdict .status")).to_have_text("Pass")
    expect(tab("#made")).to_have_count(0)
    (server.folder / "plan-scan.h5").touch()
    expect(tab(".verdict")).to_have_count(0)
    tab.press("Process it")
    expect(tab.choice("Scan")).to_have_text("plan-scan.h5")


def test_the_page_follows_a_plan_as_it_is_edited(server, visit, write_plan):
    plan = write_plan(server.folder)
    plan.write_text(plan.read_text().replace("rig =", "rigg ="))
    tab = visit(BENCH)
    expect(tab(".complaint")).to_contain_text("rigg")
    expect(tab.button("Start")).to_be_disabled()

    write_plan(server.folder)
    expect(tab.button("Start")).to_be_enabled()
    expect(tab(".complaint")).to_have_count(0)
    expect(tab(".badge")).to_be_visible()

    wheel = missing_wheel(server)["wheel"]
    write_plan(server.folder, "goniometer", rig={
        "stage": wheel | {"driver": "newport-smc100"},
        "shutter": {"driver": "manual"},
        "spectrometer": wheel | {"driver": "photo-research-pr655", "port": wheel["port"] + "-2"},
    })  # fmt: skip
    expect(tab(".badge")).to_be_hidden()
    expect(tab.field("Angle, then Enter")).to_be_visible()


def test_a_shutter_left_open_is_announced_on_every_page(server, visit, write_plan):
    write_plan(server.folder, rig={"shutter": {"driver": "manual"}})
    tab = visit(f"{BENCH}&exposure_ms=20")
    tab.press("Start live view")
    tab.answer("Open")
    expect(tab(".caption")).to_contain_text("Live view at")
    for page in ("Painting", "Coatings"):
        expect(tab.go(page).news(re.compile("shutter.*by hand", re.S))).to_be_visible()


def test_warnings_stand_beside_the_outcome_and_a_retake_is_not_repeated(server, visit, write_plan):
    write_plan(server.folder, exposure={"fixed_s": {"550nm": 0.001}}, **NO_CHART)
    tab = visit(f"{BENCH}&skip_prompts=true")
    tab.press("Start")
    expect(tab(".outcome")).to_contain_text("Wrote plan-scan.h5")
    expect(tab(".ending .warnings")).to_be_in_viewport(ratio=1)
    expect(tab(".ending")).not_to_have_class(re.compile("done"))

    tab.type("Retake", "430nm")
    tab.press("Resume")
    expect(tab(".outcome")).to_contain_text("Added")
    expect(tab.field("Retake").locator("input")).to_have_value("")


@pytest.mark.slow
def test_a_cancelled_capture_is_offered_after_a_restart_and_resumed(server, visit, write_plan):
    write_plan(server.folder, **NO_CHART)
    scan, tab = server.folder / "plan-scan.h5", visit(BENCH)
    tab.press("Start")
    tab.answer("white tile")
    expect(tab(".prompt")).to_contain_text("canvas")
    tab.page.close()

    tab = visit(BENCH)
    expect(tab(".prompt:visible")).to_contain_text("canvas")
    expect(tab.button("Start live view")).to_be_disabled()
    tab.press("Cancel")
    expect(tab(".outcome")).to_contain_text("The readings in plan-scan.h5 are safe")
    with open_scan(scan) as stopped:
        kept = [stopped.read(each) for each in stopped.readings]
        assert kept and not stopped.complete

    tab.press("Start live view")
    eventually(lambda: server.shutter.read_text() == "open")
    tab.page.evaluate("window.socket.io.reconnection(false)")
    server.stop()
    assert server.shutter.read_text() == "closed"
    tab.page.close()
    server.start()

    tab = visit(BENCH)
    expect(tab.choice("Scan to continue")).to_have_text("plan-scan.h5")
    tab.type("New scan file", "plan-scan.h5")
    tab.press("Start")
    expect(tab(".complaint")).to_contain_text("nothing is ever overwritten")
    tab.press("Resume")
    tab.answer("canvas", "white tile again")
    expect(tab(".outcome")).to_contain_text("readings to plan-scan.h5")
    with open_scan(scan) as finished:
        assert finished.complete
        assert all(map(np.array_equal, kept, map(finished.read, finished.readings)))
    tab.press("Resume")
    expect(tab(".outcome")).to_contain_text("already complete")


def test_a_deleted_scan_is_not_called_safe_and_faults_are_in_plain_words(server, visit, write_plan):
    write_plan(server.folder, **NO_CHART)
    tab = visit(BENCH)
    tab.press("Start")
    tab.answer("white tile")
    expect(tab(".prompt")).to_contain_text("canvas")
    (server.folder / "plan-scan.h5").unlink()
    tab.press("Continue")
    expect(tab(".outcome")).to_contain_text("is gone")
    expect(tab(".outcome")).not_to_contain_text("safe")

    write_plan(server.folder, rig=missing_wheel(server))
    expect(tab.switch("Answer the prompts")).to_be_hidden()
    tab.type("New scan file", "../outside.h5")
    tab.press("Start")
    expect(tab(".complaint")).to_contain_text("leads outside the folder")
    tab.type("New scan file", "scan.h5")
    tab.press("Start")
    expect(tab(".outcome")).to_contain_text(re.compile(r"1 of the rig's 3 devices failed.\s+The wheel "))
    expect(tab(".state")).to_have_text("Stopped by a fault")


def test_live_view_goes_on_obeying_after_a_refusal(server, visit, write_plan):
    write_plan(server.folder)
    tab = visit(BENCH)
    tab.press("Start live view")
    expect(tab('[data-readout="Brightest"]')).to_have_text(re.compile(r"^[78]\d%"))
    tab.type("Exposure (ms)", "99000")
    expect(tab(".complaint")).to_contain_text("99 s is not allowed")
    expect(tab.field("Exposure (ms)").locator("input")).to_have_value("")
    tab.choose("Filter or light", "610nm")
    expect(tab(".caption")).to_have_text("Live view at 610nm (simulated)")
    tab.type("Exposure (ms)", "20000")
    expect(tab('[data-readout="Saturated"]')).to_have_text("100.000%")
    tab.go("Masters").go("Bench")
    expect(tab.button("Start live view")).to_be_enabled()
    expect(tab(".news:not(.failed)")).to_have_count(0)

    write_plan(server.folder, "goniometer")
    expect(tab.field("Angle, then Enter")).to_be_visible()
    tab.press("Start live view")
    arm = tab('[data-readout="Stage reads"]')
    expect(arm).to_have_text("25.00°")
    tab.type("Angle, then Enter", "135")
    expect(tab(".complaint")).to_contain_text("in the blocked range")
    tab.type("Angle, then Enter", "45as15")
    expect(arm).to_have_text("120.00°")
    assert server.shutter.read_text() == "open"
    tab.page.close()
    eventually(lambda: server.shutter.read_text() == "closed")


def test_a_mosaic_grows_and_its_end_is_announced_on_another_page(server, visit, write_plan):
    simulated = {"driver": "simulated"}
    rig = {
        "easel": simulated | {"x_limits_mm": [0, 400], "y_limits_mm": [0, 400]},
        "optics": {"field_mm": [96, 64]},
        "filters": [{"name": "green", "slot": 1, "wavelength_nm": 550}],
    }
    write_plan(server.folder, rig=rig, objects=[{"name": "canvas", "size_mm": [160, 105]}], **NO_CHART)
    tab = visit(BENCH)
    tab.press("Start")
    tab.answer("white tile", "canvas")
    expect(tab(".prompt:visible")).to_contain_text("white tile again")
    expect(tab(".mosaic")).to_be_visible()
    expect(tab.button("Continue")).to_be_enabled()
    tab.page.evaluate(
        "document.querySelector('.waiting button').click(); setTimeout(() => socket.disconnect())"
    )
    expect(tab.open("coatings?model=").news("Wrote plan-scan.h5")).to_be_visible()


@pytest.mark.slow
@needs_terminals
def test_a_capture_over_serial_ports_survives_a_pulled_cable(server, visit):
    drivers = ("spectrometer.photo-research-pr655", "stage.newport-smc100", "shutter.thorlabs-sc10")
    plan = {"angles": [60, 61, 62], "references": {"dark_frames": 1}}
    with Workshop(server.folder, *drivers, plan=plan, clock=SkippingClock(), cable=on_terminal) as shop:

        def place(prompt, role, target=""):
            expect(tab(".prompt:visible")).to_contain_text(prompt)
            shop.bench.place(role, target)
            tab.press("Continue")

        shop.bench.arm.speed_per_s = 200
        tab = visit(f"{BENCH}&new_scan=scan.h5")
        expect(tab(".badge")).to_be_hidden()
        tab.press("Start")
        tab.answer("home position")
        place("white tile", Role.WHITE)
        expect(tab(".prompt:visible")).to_contain_text("metallic-01")
        shop.emulators["stage"].unplugged = True
        place("metallic-01", Role.OBJECT, "metallic-01")
        expect(tab(".outcome")).to_contain_text(re.compile(r"The stage .*cable.*scan.h5 are safe", re.S))
        assert not shop.bench.shutter_open

        shop.switch_on()
        tab.press("Resume")
        place("metallic-01", Role.OBJECT, "metallic-01")
        place("white tile again", Role.CLOSING_WHITE)
        expect(tab(".outcome")).to_contain_text("readings to scan.h5")
        with open_scan(shop.scan) as scan:
            assert scan.complete and not scan.header.simulated
        assert not shop.wrong_readings()
