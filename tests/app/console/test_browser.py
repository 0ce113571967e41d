"""The console as a person uses it, in headless Chromium."""

import csv
import re
import time
from base64 import b64decode
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.processing import process, reflectance_factors, select_angles
from spectrarig.simulators import PAINTS, chart_corners, coating_named
from spectrarig.spectra import to_lab, write_csv
from spectrarig.storage import open_image_result, open_scan, read_model, write_model

MARKUP = '<b id="made">x</b> & {{ 1 }} `${a}`'
SHAPE = (128, 192)


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def choose(tab, label, option):
    field = tab.locator(".q-select", has=tab.get_by_label(label, exact=True))
    field.click()
    tab.get_by_role("option", name=option, exact=True).click()
    expect(tab.get_by_role("option")).to_have_count(0)


def answer(tab, *prompts):
    for prompt in prompts:
        expect(tab.locator(".prompt:visible")).to_contain_text(prompt)
        press(tab, "Continue")


def on_screen(tab, x, y):
    """Where the centre of a pixel of the picture is."""
    expect(tab.locator("img.whole")).to_have_attribute("src", re.compile("^data:image/png"))
    tab.wait_for_function("document.querySelector('img.whole').width > 300")
    area = tab.locator("img.whole").bounding_box()
    return area["x"] + (x + 0.5) * area["width"] / SHAPE[1], area["y"] + (y + 0.5) * area["height"] / SHAPE[0]


def shown_picture(tab, matches):
    """Wait until the picture of the whole result is as expected."""

    def pixels():
        content = b64decode(tab.locator("img.whole").get_attribute("src").partition(",")[2])
        return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)

    eventually(lambda: matches(pixels()))


def plotted(tab, name):
    script = "chart => getElement(chart).chart.getOption().series.map(each => [each.name, each.data])"
    return {label: np.array(data, float) for label, data in tab.get_by_label(name).evaluate(script) if label}


def downloaded(tab):
    with tab.expect_download() as download:
        press(tab, "Download CSV")
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def eventually(condition):
    end_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < end_s
        time.sleep(0.05)


def test_a_dry_run_from_the_start_to_a_clicked_spectrum(server, visit, write_plan):
    wheel = {"driver": "thorlabs-fw102c", "port": str(server.folder / "no-such-port")}
    write_plan(server.folder, rig={"wheel": wheel}, objects=[MARKUP])
    tab = visit()
    tab.get_by_role("switch", name="Dry run").click()
    press(tab, "Start")
    answer(tab, "white tile", "flat board", "calibration chart", MARKUP)
    expect(tab.locator(".caption")).to_have_text(f"{MARKUP} at 670nm (simulated)")
    expect(tab.locator(".band")).to_have_text(["430nm", "490nm", "550nm", "610nm", "670nm"])
    expect(tab.locator("#made")).to_have_count(0)
    expect(tab.get_by_role("button", name="Continue")).to_be_focused()
    tab.keyboard.press("Enter")
    press(tab, "Process it")

    corners = chart_corners(SHAPE, (6, 4))
    for corner in corners:
        tab.mouse.click(*on_screen(tab, *corner))
    expect(tab.locator(".corners")).to_have_text("4 of 4 corners clicked")
    choose(tab, "Method", "we")
    press(tab, "Calibrate")
    expect(tab.locator(".caption")).to_contain_text("Wrote plan-model.h5")
    assert read_model(server.folder / "plan-model.h5").details["corners"] == pytest.approx(corners, abs=1.5)
    press(tab, "Process")

    expect(tab.locator(".title")).to_have_text(MARKUP)
    expect(tab.get_by_text("Simulated data")).to_be_visible()
    tab.mouse.click(*on_screen(tab, 100, 60))
    with open_image_result(server.folder / "plan-result.h5") as result:
        nm, stored = result.wavelengths_nm, result.reflectance[60, 100]
    cells = tab.locator(".pick").nth(1).locator("div")
    expect(cells.nth(2)).to_have_text("100, 60")
    assert list(map(float, cells.all_inner_texts()[3:6])) == pytest.approx(to_lab(stored, nm), abs=0.06)
    eventually(lambda: "1" in plotted(tab, "Reflectance of the picked"))
    assert plotted(tab, "Reflectance of the picked")["1"] == pytest.approx(
        np.column_stack([nm, stored]), abs=1e-4
    )
    assert tab.locator("#made").count() == 0
    written = {"plan.toml", "rig.toml", "plan-scan.h5", "plan-model.h5", "plan-result.h5"}
    assert {each.name for each in server.folder.iterdir()} == written


def test_looking_at_a_painting(server, visit, write_plan, unchanged):
    capture(write_plan(server.folder), server.folder / "scan.h5", dry_run=True)
    process(server.folder / "scan.h5", server.folder / "result.h5", method="we")
    with open_image_result(server.folder / "result.h5") as result:
        nm, cube, mask = result.wavelengths_nm, result.reflectance[()], result.mask[()]
    paints = PAINTS.resampled(nm)
    rows = [[MARKUP, *cube[40, 50].clip(0.01, 1)], *zip(paints.names, *paints.values.T, strict=True)]
    write_csv(server.folder / "paints.csv", ["name", *nm], rows)

    with unchanged(server.folder):
        tab = visit("painting")
        start, end = on_screen(tab, 60, 70), on_screen(tab, 69, 74)
        tab.get_by_title("Draw a rectangle").click()
        tab.mouse.move(*start)
        tab.mouse.down()
        tab.mouse.move(*end, steps=2)
        tab.mouse.up()
        expect(tab.locator(".picks")).to_contain_text("60, 70 (10 × 5)")
        tab.get_by_label("x, y or").fill("50, 40")
        tab.keyboard.press("Enter")
        choose(tab, "Library of paints", "paints.csv")
        expect(tab.locator("tbody tr").first).to_contain_text([MARKUP])
        table = np.array([list(row.values()) for row in downloaded(tab)], float)
        assert table.shape == (len(nm), 5)
        assert table[:, 1] == pytest.approx(
            cube[70:75, 60:70][mask[70:75, 60:70] == 0].mean(axis=0), abs=1e-5
        )

        choose(tab, "Illuminant", "A")
        expect(tab.locator(".pick").nth(2)).to_contain_text(f"{to_lab(cube[40, 50], nm, 'A')[1]:.1f}")
        tab.get_by_role("switch", name="One wavelength").click()
        expect(tab.locator(".caption")).to_contain_text("550 nm")
        tab.get_by_role("slider").press("ArrowRight")
        grey = 255 * (1.055 * cube[..., list(nm).index(560)].clip(0.01, 1) ** (1 / 2.4) - 0.055)
        shown_picture(tab, lambda picture: np.median(np.abs(picture - grey[..., None])) < 0.5)
        tab.get_by_role("switch", name="Show the mask").click()
        assert mask[0, 0]
        shown_picture(tab, lambda picture: len({*picture[mask == mask[0, 0]].ravel()}) <= 3)

        tab.locator(".nicegui-leaflet").press("+")
        expect(tab.locator("img.detail")).to_have_attribute("src", re.compile("^data:image/png"))
        tab.keyboard.press("Enter")
        expect(tab.locator(".pick")).to_have_count(4)


def test_a_capture_outlives_its_tab_and_can_be_cancelled_and_resumed(server, visit, write_plan):
    write_plan(server.folder, chart=None, references={"dark_frames": 1, "flat_frames": 0})
    scan, tab = server.folder / "plan-scan.h5", visit()
    press(tab, "Start")
    answer(tab, "white tile")
    expect(tab.locator(".prompt")).to_contain_text("canvas")
    tab.close()

    tab = visit()
    expect(tab.locator(".prompt:visible")).to_contain_text("canvas")
    expect(tab.get_by_role("button", name="Start live view")).to_be_disabled()
    press(tab, "Cancel")
    expect(tab.locator(".outcome")).to_contain_text("The readings in plan-scan.h5 are safe")
    with open_scan(scan) as stopped:
        kept = [stopped.read(each) for each in stopped.readings]
        assert kept and not stopped.complete

    press(tab, "Start")
    expect(tab.get_by_role("alert")).to_contain_text("nothing is ever overwritten")
    press(tab, "Resume")
    answer(tab, "canvas", "white tile again")
    expect(tab.locator(".outcome")).to_contain_text("Wrote plan-scan.h5")
    with open_scan(scan) as finished:
        assert finished.complete
        assert all(map(np.array_equal, kept, map(finished.read, finished.readings)))


def test_faults_are_shown_in_plain_words(server, visit, write_plan):
    write_plan(
        server.folder, rig={"wheel": {"driver": "thorlabs-fw102c", "port": str(server.folder / "none")}}
    )
    tab = visit()
    tab.get_by_label("Scan file").fill("../outside.h5")
    press(tab, "Start")
    expect(tab.get_by_role("alert")).to_contain_text("leads outside the folder")
    tab.get_by_label("Scan file").fill("scan.h5")
    press(tab, "Start")
    expect(tab.locator(".outcome")).to_contain_text(
        re.compile(r"1 of the rig's 3 devices failed.\s+The wheel ")
    )
    expect(tab.locator(".state")).to_have_text("Stopped by a fault")


def test_the_arm_keeps_to_its_limits_and_closing_the_tab_closes_the_shutter(server, visit, write_plan):
    write_plan(server.folder, "goniometer")
    tab = visit()
    press(tab, "Start live view")
    arm = tab.locator('[data-readout="Stage reads"]')
    expect(arm).to_have_text("25.00°")
    tab.get_by_label("Viewing angle").fill("135")
    press(tab, "Move")
    expect(tab.get_by_role("alert")).to_contain_text("135° is in the blocked range")
    tab.get_by_label("Viewing angle").fill("45as15")
    press(tab, "Move")
    expect(arm).to_have_text("120.00°")
    assert server.shutter.read_text() == "open"
    tab.close()
    eventually(lambda: server.shutter.read_text() == "closed")


def test_coatings_are_predicted_and_judged(server, visit, write_plan, tmp_path):
    def scan(folder, name, angles, panels):
        plan = write_plan(folder, "goniometer", angles=angles, panels=list(panels))
        bench = make_bench(load_session(plan))
        bench.panels = panels
        return capture(plan, folder / name, bench=bench).path

    paint = coating_named("metallic-01")
    family = {f"trial {seed}": paint.batch(seed, 12) for seed in range(12)}
    dense = scan(server.folder, "dense.h5", list(range(60, 125, 4)), family)
    model = select_angles([dense], 4, "pca", folds=2)
    write_model(server.folder / "model.h5", model)
    batch = {"master": paint, "good": paint.batch(20, 0.2), MARKUP: paint.batch(21, 10)}
    scan(server.folder, "batch.h5", model.details["plan_deg"], batch)
    (server.folder / "tolerances.toml").write_text("[limits]\ndelta_e = 1.0")

    tab = visit("coatings?file=batch.h5")
    expect(tab.locator(".title")).to_have_text("master")
    press(tab, "Judge the batch")
    expect(tab.locator(".batch .toned")).to_have_text(["master", "pass", "fail"])
    tab.get_by_role("cell", name=MARKUP).click()
    expect(tab.locator(".status")).to_have_text(f"{MARKUP}: fail")
    assert {(row["panel"], row["verdict"]) for row in downloaded(tab)} == {("good", "pass"), (MARKUP, "fail")}
    assert tab.locator("#made").count() == 0

    choose(tab, "Angle model", "model.h5")
    expect(tab.locator(".strip")).to_have_text(["Measured", "Predicted"])
    expect(tab.locator(".batch .toned")).to_have_text(["–"] * 3)
    choose(tab, "Scan or result", "dense.h5")
    expect(tab.locator(".sheet")).to_contain_text("with this panel left out")
    with open_scan(dense) as opened:
        measured = reflectance_factors(opened)
    lightness = to_lab(measured.reflectance[0], measured.wavelengths_nm)[:, 0]
    eventually(lambda: len(plotted(tab, "Lightness by angle")["Measured"]) == len(lightness))
    assert plotted(tab, "Lightness by angle")["Measured"][:, 1] == pytest.approx(lightness, abs=0.1)


def test_requests_need_the_token_and_our_own_host_and_origin(server):
    from nicegui import __version__

    def status(path, **headers):
        connection = HTTPConnection(server.host)
        connection.request(
            "GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()}
        )
        return connection.getresponse().status

    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Version": "13"}
    upgrade["Sec_WebSocket_Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    assert server.host.startswith("127.0.0.1:")
    assert status(f"/?token={server.token}") == 307
    assert status(f"/?token={server.token[:-1]}") == status("/?token=%C3%A9") == 403
    for path, headers, allowed in (
        ("/", {}, 200),
        (f"/_nicegui/{__version__}/static/nicegui.js", {}, 200),
        ("/_nicegui_ws/socket.io/?EIO=4&transport=polling", {}, 200),
        ("/_nicegui_ws/socket.io/?EIO=4&transport=websocket", upgrade, 101),
    ):
        ours = f"/{server.token}{path}"
        assert status(ours, Origin=f"http://{server.host}", **headers) == allowed
        assert status(path, **headers) == 403
        assert status(f"/{server.token}x{path}", **headers) == 403
        assert status(ours, Host="example.invalid", **headers) == 403
        for origin in ("http://example.invalid", "http://127.0.0.1", "null"):
            assert status(ours, Origin=origin, **headers) == 403


def test_a_port_in_use_is_refused(server, cli):
    assert "is in use" in cli("console", "--port", server.host.partition(":")[2], status=2)


def test_live_view_shows_saturation_and_stopping_the_server_closes_the_shutter(server, visit, write_plan):
    write_plan(server.folder)
    tab = visit()
    press(tab, "Start live view")
    choose(tab, "Filter", "550nm")
    expect(tab.locator(".caption")).to_have_text("Live at 550nm (simulated)")
    expect(tab.locator('[data-readout="Brightest"]')).to_have_text(re.compile(r"^[78]\d%"))
    tab.get_by_role("switch", name="Auto").click()
    tab.get_by_label("Exposure (ms)").fill("20000")
    tab.keyboard.press("Enter")
    expect(tab.locator('[data-readout="Saturated"]')).to_have_text("100.000%")
    assert server.shutter.read_text() == "open"
    tab.evaluate("window.socket.io.reconnection(false)")
    server.stop()
    assert server.shutter.read_text() == "closed"
