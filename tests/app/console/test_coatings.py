"""The Coatings page, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from spectrarig.processing import colour_travel, open_angles, predict_angles, verify_panels
from spectrarig.processing.masters import open_masters
from spectrarig.spectra import wavelength_grid
from spectrarig.storage import write_angle_result

from .tab import MARKUP, eventually

pytestmark = pytest.mark.slow


def test_verdicts_stand_only_beside_what_gave_them(server, visit, coatings):
    folder, tab = server.serve(coatings), visit("coatings?file=batch.h5")
    tab.press("Judge the batch")
    expect(tab(".complaint")).to_contain_text("Choose the “Master”")
    tab.choose("Master", "master")
    expect(tab.choice("Tolerances")).to_have_text("Choose them")
    tab.choose("Tolerances", "tight.toml")
    tab.press("Judge the batch")
    expect(tab(".batch .toned")).to_have_text(["master", "pass", "fail"])
    tab.page.get_by_role("cell", name=MARKUP).click()
    expect(tab(".verdict .status")).to_have_text(f"{MARKUP}: fail")
    expect(tab(".angles thead")).to_contain_text("ΔH*")
    flop = colour_travel(folder / "batch.h5", "D65", 10).flop_index
    expect(tab(".batch td:last-child")).to_have_text([f"{each:.1f}" for each in flop])
    rows = tab.downloaded_rows()
    assert {(row["panel"], row["verdict"]) for row in rows} == {("good", "pass"), (MARKUP, "fail")}
    assert {(row["scan"], row["master"], row["tolerances_source"]) for row in rows} == {
        ("batch.h5", "master", "tight.toml")
    }
    report = tab.downloaded("Save the report")
    assert "1 pass, 1 fail" in report and tab.fits_narrow_screens(report)
    assert tab("#made").count() == 0

    expect(tab.reload()(".verdict .status")).to_have_text(f"{MARKUP}: fail")
    (folder / "tight.toml").write_text("[limit]\ndelta_e = 1.0")
    expect(tab(".complaint")).to_contain_text("limits")
    expect(tab(".batch .toned")).to_have_text(["–"] * 3)
    expect(tab.button("Download CSV")).to_be_hidden()
    assert "tight.toml" in tab.options("Tolerances")

    tab.choose("Scan or result", "short.h5")
    expect(tab.choice("Master")).to_have_text("Choose one")


def test_a_new_scan_is_never_shown_with_a_training_panels_values(server, visit, coatings):
    folder, tab = server.serve(coatings), visit("coatings?file=dense.h5&model=model.h5")
    expect(tab(".sheet")).to_contain_text("with this panel left out")
    expect(tab(".strips .name")).to_have_text(["Measured", "Predicted"])
    tab.choose("Scan or result", "again.h5")
    expect(tab(".sheet")).to_contain_text("flatters")
    lightness = colour_travel(folder / "again.h5").lab[0, :, 0]

    def plotted():
        return sorted(y for y in tab.plotted("Lightness by angle")["Measured"][:, 1] if y == y)

    eventually(lambda: plotted() == pytest.approx(sorted(lightness), abs=0.1))


def test_other_files_are_judged_as_the_command_judges_them(server, visit, coatings):
    folder = server.serve(coatings)
    write_angle_result(folder / "predicted", predict_angles(folder / "short.h5", folder / "model.h5"))
    expected = verify_panels(folder / "predicted", "master", folder / "tight.toml")
    tab = visit("coatings?file=batch.h5&tolerances=tight.toml")
    tab.choose("Scan or result", "predicted")
    tab.choose("Master", "master")
    tab.press("Judge the batch")
    expect(tab(".batch .toned")).to_have_text(["master", *(each.status for each in expected.verdicts)])

    narrow = open_angles(folder / "batch.h5", wavelength_grid(500, 600, 10))
    write_angle_result(folder / "narrow.h5", narrow.take([0]))
    tab.open("coatings?file=batch.h5&master_file=narrow.h5&tolerances=tight.toml&judged=true")
    expect(tab(".complaint")).to_contain_text("narrow.h5")


def test_a_master_is_kept_and_its_lots_are_recorded_only_when_asked(server, visit, coatings):
    folder, tab = server.serve(coatings), visit("masters?scan=batch.h5&name=Silver&tolerances=tight.toml")
    tab.press("Add the master")
    expect(tab.news("Added Silver, version 1")).to_be_visible()
    expect(tab(".matches tbody td").first).to_contain_text("Silver")
    tab.page.wait_for_timeout(2100)

    tab.open("coatings?file=batch.h5&master_file=masters.db&lot=L7").press("Judge the batch")
    expect(tab.news("Added Silver")).to_have_count(0)
    expect(tab(".batch .toned")).to_have_text(["master", "pass", "pass", "fail"])
    with open_masters(folder / "masters.db") as database:
        assert not database.history("Silver").lots
    tab.press("Record these verdicts")
    tab.news("Recorded").get_by_role("button", name="Open it").click()
    expect(tab(".lots .toned")).to_have_count(3)
    certificate = tab.downloaded("Save its certificate")
    assert "L7" in certificate and "Silver" in certificate
