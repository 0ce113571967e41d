"""The Process page, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from spectrarig.acquisition import import_scan
from spectrarig.processing import export, verify
from spectrarig.processing.imaging.model import CameraModel
from spectrarig.simulators.scenes import chart_corners
from spectrarig.storage import open_image_result
from spectrarig.storage.painting_records import ImageRecord

from .tab import MARKUP, SHAPE, eventually

pytestmark = pytest.mark.slow

CORNERS = chart_corners(SHAPE, (6, 4))


def record_of(path):
    with open_image_result(path) as result:
        return result.record(ImageRecord)


def test_corners_and_method_are_kept_and_used(server, visit, paintings):
    folder, tab = server.serve(paintings), visit("process?scan=a-scan.h5")
    tab.click_pixel(*CORNERS[0])
    expect(tab(".corners")).to_have_text("1 of 4 corners clicked")
    tab.press("Process")
    expect(tab(".complaint")).to_contain_text("“Clear corners”")
    for corner in CORNERS[1:]:
        tab.click_pixel(*corner)
    tab.choose("Method", "Wiener (WE)")
    for name in ("a-model.h5", "a-model-2.h5"):
        tab.press("Calibrate")
        expect(tab.choice("Model")).to_have_text(name)
        expect(tab(".corners")).to_have_text("4 of 4 corners clicked")
        assert CameraModel.load(folder / name).record.corners == pytest.approx(CORNERS, abs=1.5)
    expect(tab(".verdict .status")).to_have_text(verify(folder / name).status.capitalize())

    tab.choose("Method", "Principal components (PCE)")
    expect(tab.choice("Model")).to_have_text("Fit one to this scan")
    expect(tab(".verdict")).to_have_count(0)
    tab.press("Process")
    expect(tab(".title")).to_have_text(MARKUP)
    model = record_of(folder / "a-result.h5").model
    assert model.method == "pce" and model.corners == CameraModel.load(folder / name).record.corners


def test_another_scan_is_a_clean_slate_even_while_calibrating(server, visit, paintings):
    server.serve(paintings)
    tab = visit("process?scan=a-scan.h5&grid=6x4")
    tab.field("Scan").click()
    tab.button("Calibrate").dispatch_event("click")
    tab.page.get_by_role("option", name="b-scan.h5").dispatch_event("click")
    expect(tab.news("Wrote a-model.h5")).to_be_visible()
    expect(tab.choice("Model")).to_have_text("Fit one to this scan")
    expect(tab.field("Grid").locator("input")).to_have_value("")
    expect(tab(".verdict")).to_have_count(0)

    tab.choose("Model", "a-model.h5")
    expect(tab(".model")).to_contain_text("fitted to other readings, in a-scan.h5")
    expect(tab(".verdict")).to_have_count(0)
    tab.news("Wrote a-model.h5").get_by_role("button", name="Open it").click()
    expect(tab.choice("Scan")).to_have_text("a-scan.h5")
    expect(tab(".verdict")).to_be_visible()


def test_a_cube_and_a_table_of_colours_are_imported(server, visit, paintings):
    folder = server.serve(paintings)
    export(folder / "a.h5", folder / "cube.hdr")
    (folder / "lots.csv").write_text("name,angle,L*,a*,b*\nSilver,15,130.2,-1,-1.4\nSilver,75,33.1,-0.8,-2.2")
    tab = visit("process?sources=cube.hdr")
    tab.page.get_by_text("Import a scan").click()
    tab.press("Import")
    expect(tab.choice("Scan")).to_have_text("cube-scan.h5")
    expect(tab(".assumed")).to_contain_text("read as reflectance")
    expect(tab.choice("Model")).to_have_text("None needed")

    tab.choose("Files", "lots.csv", then_close=True)
    tab.press("Import")
    expect(tab.news("“Angles")).to_be_visible()
    tab.choose("Angles", "From specular")
    tab.press("Import")
    expect(tab.choice("Scan")).to_have_text("lots-scan.h5")
    tab.press("Process")
    expect(tab(".sheet .title")).to_have_text("Silver")
    eventually(lambda: "Measured" in tab.plotted("Lightness by angle"))
    expect(tab(".news")).to_have_count(0)
    assert sorted(tab.plotted("Lightness by angle")["Measured"].tolist()) == [[15, 130.2], [75, 33.1]]


@pytest.mark.slow
def test_the_real_captures_go_through(server, visit, reference_data):
    source, folder = reference_data / "capture", server.folder
    import_scan(source / "frames.csv", folder / "real.h5", 10)
    import_scan(reference_data / "led-capture" / "frames.csv", folder / "led.h5")
    (folder / "reference.csv").write_bytes((source / "reference.csv").read_bytes())
    tab = visit("process?scan=real.h5&grid=6x4")
    tab.choose("Chart's reference", "reference.csv")
    for corner in ((29.5, 28.5), (175.5, 29), (168, 111), (37, 108.5)):
        tab.click_pixel(*corner, (171, 204))
    expect(tab(".corners")).to_have_text("4 of 4 corners clicked")
    tab.press("Process")
    expect(tab(".verdict")).to_contain_text("Accuracy is poor")
    assert verify(folder / "real-result.h5").accuracy.mean_rmse < 0.065

    tab.open("process?scan=led.h5&method=we").press("Process")
    expect(tab.news(re.compile("Processing failed.*“Bands only”"))).to_be_visible()
    tab.switch("Bands only").click()
    tab.press("Process")
    expect(tab(".caption")).to_contain_text("960nm")
    tab.choose("Show", "False colour, infrared")
    expect(tab(".caption")).to_contain_text("False colour")
    expect(tab(".verdict .status")).not_to_have_text("Pass")
