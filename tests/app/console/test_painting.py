"""The Painting page, in headless Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from spectrarig.app.console.catalogue import Catalogue
from spectrarig.app.console.folder import Folder
from spectrarig.app.console.painting.state import PaintingState
from spectrarig.app.console.painting.view import load_painting
from spectrarig.app.console.wording import for_console
from spectrarig.processing import render, verify
from spectrarig.processing.analysis.spots import read_spots
from spectrarig.simulators import PAINTS
from spectrarig.spectra import to_lab
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import open_image_result

from .tab import MARKUP, eventually

pytestmark = pytest.mark.slow


def contents(path):
    with open_image_result(path) as result:
        return result.wavelengths_nm, result.reflectance[()], result.mask[()], render(result, "A").astype(int)


def test_looking_at_a_painting(server, visit, paintings, unchanged):
    nm, cube, mask, _ = contents(server.serve(paintings) / "a.h5")
    with unchanged(server.folder):
        tab = visit("painting?file=a.h5")
        expect(tab(".title")).to_have_text(MARKUP)
        expect(tab(".badge")).to_be_visible()
        expect(tab(".check .name")).to_have_count(len(verify(server.folder / "a.h5").checks))
        tab.page.mouse.dblclick(*tab.on_screen(100, 60))
        cells = tab(".pick").nth(1).locator("> div")
        expect(cells.nth(1)).to_have_text("100, 60")
        assert list(map(float, cells.all_inner_texts()[2:5])) == pytest.approx(
            to_lab(cube[60, 100], nm), abs=0.06
        )
        eventually(lambda: "1" in tab.plotted("Reflectance of the picked"))
        curve = tab.plotted("Reflectance of the picked")["1"]
        assert curve == pytest.approx(np.column_stack([nm, cube[60, 100]]), abs=1e-4)

        start, end, mouse = tab.on_screen(60, 70), tab.on_screen(69, 74), tab.page.mouse
        tab.press("Area")
        expect(tab(".mount")).to_have_attribute("data-tool", "area")
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=2)
        mouse.up()
        expect(tab(".picks")).to_contain_text("60, 70 (10 × 5)")
        tab.press("Pixel")
        expect(tab(".mount")).to_have_attribute("data-tool", "pixel")
        table = np.array([list(row.values()) for row in tab.downloaded_rows()], float)
        assert table.shape == (len(nm), 5)
        assert table[:, 3] == pytest.approx(
            cube[70:75, 60:70][mask[70:75, 60:70] == 0].mean(axis=0), abs=1e-5
        )

        tab.choose("Show", "One wavelength")
        expect(tab(".caption")).to_contain_text("550 nm")
        tab.page.get_by_role("slider", name="Wavelength").press("ArrowRight")
        grey = 255 * (1.055 * cube[..., list(nm).index(560)].clip(0.01, 1) ** (1 / 2.4) - 0.055)
        tab.shows_picture(lambda picture: np.median(np.abs(picture - grey[..., None])) < 0.5)
        tab.switch("Show the mask").click()
        assert mask[0, 0]
        tab.shows_picture(lambda picture: len({*picture[mask == mask[0, 0]].ravel()}) <= 3)

        tab(".nicegui-leaflet").press("+")
        expect(tab("img.detail")).to_have_attribute("src", re.compile("^data:image/png"))
        tab.page.keyboard.press("Enter")
        expect(tab(".pick")).to_have_count(4)
        assert (
            tab(".nicegui-leaflet").evaluate("e => getComputedStyle(e).outline")
            == "rgb(255, 255, 255) solid 2px"
        )
        assert tab("#made").count() == 0


def test_choices_survive_reloading_and_refusals(server, visit, paintings):
    folder = server.serve(paintings)
    (folder / "empty.csv").touch()
    under_a = contents(folder / "a.h5")[3]
    picks = "&".join(f"picks={n}:{20 * n},50,3,3" for n in range(1, 9))
    tab = visit(f"painting?file=a.h5&{picks}&palette=paints.csv")
    lamps = tab.options("Illuminant")
    assert "gallery-lamp.csv" in lamps and not {"frames.csv", "paints.csv"} & {*lamps}
    tab.choose("Illuminant", "gallery-lamp.csv")
    expect(tab(".figures")).to_contain_text("gallery-lamp.csv, 2°")
    tab.press("Candidates for 3")
    expect(tab(".figures")).to_contain_text("Spectrum 3")
    for part in (".candidates", ".caution"):
        expect(tab(part)).to_be_in_viewport(ratio=1)

    before = tab(".figures").inner_text()
    assert tab.reload()(".figures").inner_text() == before
    tab.go("Coatings").page.go_back()
    assert tab.settled()(".figures").inner_text() == before

    tab.choose("Palette", "empty.csv")
    expect(tab(".complaint")).to_contain_text("empty.csv")
    expect(tab(".candidates")).to_be_hidden()
    tab.choose("Palette", "None")
    tab.press("Remove 3")
    expect(tab(".pick")).to_have_count(8)
    tab.shows_picture(lambda picture: np.abs(picture - under_a).max() <= 2)
    tab.choose("Observer", "10°")
    report = tab.downloaded("Save the report")
    assert "D50, 10° observer" in report and tab.fits_narrow_screens(report)

    tab.choose("Result", "b.h5")
    expect(tab(".title")).to_have_text("second")
    expect(tab(".pick:visible")).to_have_count(0)
    (folder / "b.h5").unlink()
    expect(tab(".complaint")).to_contain_text("b.h5 does not exist")
    expect(tab(".verdict")).to_have_count(0)


def test_maps_and_spots(server, visit, paintings):
    folder, tab = (
        server.serve(paintings),
        visit("painting?file=a.h5&analysis=similar&picks=1:90,60,1,1&opacity=100"),
    )
    tab.page.get_by_text("Make a map").click()
    tab.press("Make the map")
    expect(tab.choice("Map")).to_have_text("a-similar.h5")
    with open_image_result(folder / "a-similar.h5") as result:
        title, similar = result.layer("similar").title, result.layer("similar")[()] > 0
    tab.choose("Layer", title)
    expect(tab(".legend")).to_have_text(title)
    tab.shows_picture(lambda picture: np.array_equal((picture == (255, 0, 255)).all(axis=-1), similar))

    tab.press("Spot")
    for place in ((40, 30), (150, 90), (100, 100), (40, 31)):
        tab.click_pixel(*place)
    expect(tab(".leaflet-tooltip")).to_have_text(["1", "S1", "S2"])
    tab.press("Save these spots")
    expect(tab.choice("List of spots")).to_have_text("a-spots.csv")
    spots = read_spots(folder / "a-spots.csv")
    assert [(spot.x, spot.y) for spot in spots] == [(150, 90), (100, 100)]

    tab.choose("Result", "b.h5")
    expect(tab.choice("Map")).to_have_text("None")
    assert tab.options("Map") == ["None"]


def test_a_palette_whose_scale_is_open_can_be_given_one(paintings):
    dark = 2 + PAINTS.values  # As blacks are in percent, and metallics as fractions.
    write_csv(
        paintings / "dark.csv", ["name", *PAINTS.wavelengths_nm], zip(PAINTS.names, *dark.T, strict=True)
    )
    catalogue, state = Catalogue(Folder(paintings)), PaintingState(file="a.h5", palette="dark.csv")
    (problem,) = load_painting(catalogue, state).problems
    assert "“Scale" in for_console(problem, paintings)
    assert load_painting(catalogue, state.changed(palette_scale="percent")).problems == []


def test_a_verdict_is_by_the_chosen_limits_or_is_not_given(paintings):
    (paintings / "strict.toml").write_text("[require]\nmax_drift = 1e-9")
    (paintings / "misspelt.toml").write_text("[require]\nmax_drft = 1e-9")
    catalogue = Catalogue(Folder(paintings))
    usual, strict, misspelt = (
        load_painting(catalogue, PaintingState(file="a.h5", limits=name))
        for name in ("", "strict.toml", "misspelt.toml")
    )
    assert usual.limits_files == ["misspelt.toml", "strict.toml"]
    assert (usual.verdict.status, strict.verdict.status, misspelt.verdict) == ("pass", "fail", None)
    assert "max_drft" in str(misspelt.problems[0])
