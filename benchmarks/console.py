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

from spectrarig.simulators import painting
from spectrarig.spectra import encode_srgb, rgb_weights, wavelength_grid, write_csv
from spectrarig.storage import create_image_result

SHAPE = (8660, 11548)
CELL_PX = 16
NM = wavelength_grid(400, 700, 10)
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
    small = painting(tuple(-(-size // CELL_PX) for size in SHAPE), 0).reflectance(NM).astype(np.float32)
    planes = np.ascontiguousarray(np.moveaxis(small, -1, 0))
    with create_image_result(path, SHAPE, NM, simulated=True) as writer:
        uncertainty, mask = np.full(writer.tile, 0.01, np.float32), np.zeros(writer.tile, np.uint8)
        for top in range(0, SHAPE[0], writer.tile[0]):
            rows = planes.take((top + np.arange(writer.tile[0])) // CELL_PX, axis=1, mode="clip")
            for left in range(0, SHAPE[1], writer.tile[1]):
                tile = rows.take((left + np.arange(writer.tile[1])) // CELL_PX, axis=2, mode="clip")
                writer.write_tile(top, left, tile, uncertainty, mask)
        writer.extras = {
            "preview": encode_srgb(small @ rgb_weights(NM)),
            "half_width_90": np.full(len(NM), 1.6),
        }
        writer.extras["overview"] = planes.astype(np.float16)
        capture = {"drift": [], "unevenness": [], "alignment": None, "notes": []}
        writer.details = {"model": {"notes": []}, "capture": capture}
    paints = small.reshape(-1, len(NM))[:: small[..., 0].size // 100]
    write_csv(
        path.with_name("paints.csv"), ["name", *NM], [[f"paint {n}", *row] for n, row in enumerate(paints)]
    )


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


def use(page, address):
    painting_page = page.request.get(address, max_redirects=0).headers["location"] + "painting"
    url = address.partition("/?")[0] + painting_page
    yield "First view, in a new browser", time_picture_s(page, "whole", lambda: page.goto(url)), "2 s"
    choose(page, "Library of paints", "paints.csv")
    yield "Click to spectrum, Lab and pigments", time_clicks_ms(page), "50 ms"
    yield "The same pixels again, now in the system's cache", time_clicks_ms(page), ""
    yield (
        "Whole picture under another lamp",
        time_picture_s(page, "whole", lambda: choose(page, "Illuminant", "A")),
        "",
    )
    single = page.get_by_text("One wavelength")
    yield "Whole picture at one wavelength", time_picture_s(page, "whole", single.click), ""
    time_picture_s(page, "whole", single.click)
    page.mouse.move(650, 450)
    yield "Zooming in", time_picture_s(page, "detail", lambda: page.mouse.wheel(0, -600)), ""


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
        rows = [("Server starts", f"{time.perf_counter() - start:.2f} s", "")]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            rows += use(browser.new_page(viewport={"width": 1440, "height": 900}), address)
    finally:
        finished.set()
        watcher.join()
        server.terminate()
        server.wait()
    rows.append(("Server's peak memory", f"{max(resident) / 1e6:.0f} MB", "400 MB"))
    print(f"{SHAPE[1]} × {SHAPE[0]} × {len(NM)}, {path.stat().st_size / 1e9:.1f} GB")
    print_table(["", "measured", "target"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
