"""The console on a simulated 100-megapixel result, timed in headless Chromium.

It writes 13 GB in the temporary folder. Give a folder of your own to keep the result for the next run.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from common import print_table
from playwright.sync_api import sync_playwright

from spectrarig.acquisition import capture, init
from spectrarig.processing import process
from spectrarig.simulators import PAINTS
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import open_image_result
from spectrarig.storage.painting_records import ImageRecord
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

SHAPE = (8660, 11548)
CLICKS = 40

# From the mouse button's release until the new row is in the page and the chart has drawn the new curve.
TIME_NEXT_CLICK = """() => {
    const chart = getElement(document.querySelector(".chart")).chart;
    const clicked = new Promise(done => addEventListener("mouseup", done, {once: true, capture: true}));
    const listed = new Promise(done => {
        new MutationObserver(done).observe(document.querySelector(".picks"), {childList: true});
    });
    const drawn = new Promise(done => chart.one("rendered", done));
    window.took = Promise.all([clicked, listed, drawn]).then(([click]) => performance.now() - click.timeStamp);
}"""
PICTURE_CHANGED = """([layer, before]) => {
    const picture = document.querySelector(`img.${layer}`);
    const isNew = picture?.src.startsWith("data:image/png") && picture.src != before;
    return isNew && picture.complete && !document.querySelector(".drawing:not(.hidden)");
}"""


def make_result(path):
    """The example painting's result, enlarged."""
    with TemporaryDirectory() as scratch:
        init(scratch)
        scan = capture(Path(scratch, "painting.toml"), Path(scratch, "scan.h5")).path
        process(scan, Path(scratch, "small.h5"))
        with open_image_result(Path(scratch, "small.h5")) as small:
            planes, nm = small.reflectance.planes(), small.wavelengths_nm
            record, extras = small.record(ImageRecord), small.extras
    layers = [LayerSpec.reflectance(nm), LayerSpec.uncertainty()]
    with create_layers(path, SHAPE, layers, simulated=True) as writer:
        uncertainty, mask = np.full(writer.tile, 0.01, np.float32), np.zeros(writer.tile, np.uint8)

        def source(start, axis):
            return (start + np.arange(writer.tile[axis])) * planes.shape[1 + axis] // SHAPE[axis]

        for top in range(0, SHAPE[0], writer.tile[0]):
            rows = planes.take(source(top, 0), axis=1, mode="clip")
            for left in range(0, SHAPE[1], writer.tile[1]):
                tile = rows.take(source(left, 1), axis=2, mode="clip")
                writer.write(top, left, reflectance=tile, uncertainty=uncertainty, mask=mask)
        writer.details, writer.extras = record, extras
    paints = zip(PAINTS.names, *PAINTS.values.T, strict=True)
    write_csv(path.with_name("paints.csv"), ["name", *PAINTS.wavelengths_nm], paints)


def forget(path):
    """Drop the file from the system's cache, where it can be done, so that every first read is from the disk."""
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def choose(page, label, option):
    page.locator(".q-select", has=page.get_by_label(label, exact=True)).click()
    page.get_by_role("option", name=option, exact=True).click()


def time_picture_s(page, layer, action):
    before = page.evaluate("layer => document.querySelector(`img.${layer}`)?.src", layer)
    start = time.perf_counter()
    action()
    page.wait_for_function(PICTURE_CHANGED, arg=[layer, before], polling=20, timeout=120_000)
    return f"{time.perf_counter() - start:.2f} s"


def time_clicks_ms(page):
    area, times_ms = page.locator("img.whole").bounding_box(), []
    for across, down in np.random.default_rng(0).uniform(0.05, 0.95, (CLICKS, 2)):
        page.mouse.move(area["x"] + across * area["width"], area["y"] + down * area["height"])
        page.wait_for_timeout(250)
        page.evaluate(TIME_NEXT_CLICK)
        page.mouse.down()
        page.mouse.up()
        times_ms.append(page.evaluate("window.took"))
    return f"median {np.median(times_ms):.0f} ms, 90th percentile {np.percentile(times_ms, 90):.0f} ms"


def use(page, address, path):
    painting_page = page.request.get(address, max_redirects=0).headers["location"] + "painting"
    url = address.partition("/?")[0] + painting_page
    yield "First view, in a new browser", time_picture_s(page, "whole", lambda: page.goto(url))
    choose(page, "Palette", "paints.csv")
    page.locator("img.whole").click(force=True)
    page.locator(".candidates").wait_for()
    yield "Click to spectrum, Lab and pigments", time_clicks_ms(page)
    yield (
        "Whole picture under another lamp",
        time_picture_s(page, "whole", lambda: choose(page, "Illuminant", "A")),
    )
    yield (
        "Whole picture at one wavelength",
        time_picture_s(page, "whole", lambda: choose(page, "Show", "One wavelength")),
    )
    time_picture_s(page, "whole", lambda: choose(page, "Show", "Colour"))
    page.mouse.move(650, 450)
    forget(path)
    yield "Zooming in with the wheel", time_picture_s(page, "detail", lambda: page.mouse.wheel(0, -600))
    page.get_by_label("Fit to window").click()
    page.locator("img.detail[src^='data:image/svg']").wait_for(state="attached")
    page.locator(".nicegui-leaflet").focus()
    for times in (2, 4, 8, 16):
        forget(path)
        yield f"Zooming in to {times} times", time_picture_s(page, "detail", lambda: page.keyboard.press("+"))


def main(folder):
    path = folder / "result.h5"
    if not path.exists():
        make_result(path)
    forget(path)
    start = time.perf_counter()
    command = [sys.executable, "-c", "from spectrarig.app.cli import main; main()", "console"]
    server = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    resident, finished = [0], threading.Event()

    def watch():
        while not finished.wait(0.02):
            resident.append(server.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        address = server.stdout.readline().split()[-1]
        rows = [("Server starts", f"{time.perf_counter() - start:.2f} s")]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            rows += use(browser.new_page(viewport={"width": 1440, "height": 900}), address, path)
    finally:
        finished.set()
        watcher.join()
        server.terminate()
        server.wait()
    rows.append(("Server's peak memory", f"{max(resident) / 1e6:.0f} MB"))
    print(f"{SHAPE[1]} × {SHAPE[0]}, {path.stat().st_size / 1e9:.1f} GB")
    print_table(["", "measured"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
