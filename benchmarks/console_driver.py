"""What the console's benchmarks share: a server whose memory is watched, a browser tab, and timing a click."""

import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.app.console.tab import Tab

PATIENCE_MS = 200_000

# From the mouse button's release until the new row is in the page and the chart has drawn the new curve.
TIME_NEXT_CLICK = """() => {
    const chart = getElement(document.querySelector(".chart")).chart;
    const clicked = new Promise(done => addEventListener("mouseup", done, {once: true, capture: true}));
    const listed = new Promise(done => {
        const changes = {childList: true, characterData: true, subtree: true};
        new MutationObserver(done).observe(document.querySelector(".picks"), changes);
    });
    const drawn = new Promise(done => chart.one("rendered", done));
    window.took = Promise.all([clicked, listed, drawn]).then(([click]) => performance.now() - click.timeStamp);
}"""


class Server:
    """The console of any release, running in `folder` for the length of a block."""

    def __init__(self, python, folder, environment=None):
        command = [python, "-c", "from spectrarig.app.cli import main; main()", "console"]
        self._process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
        address = urlsplit(self._process.stdout.readline().split()[-1])
        self.home = f"http://{address.netloc}/{address.query.removeprefix('token=')}/"
        self.peak_mb = 0
        self._finished = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self):
        self._watcher.start()
        return self

    def __exit__(self, *_):
        self._finished.set()
        self._watcher.join()
        self._process.terminate()
        self._process.communicate()

    @property
    def cpu_s(self):
        return sum(self._process.cpu_times()[:2])

    def _watch(self):
        while not self._finished.wait(0.02):
            self.peak_mb = max(self.peak_mb, self._process.memory_info().rss / 1e6)


@contextmanager
def new_tab(server):
    """In a new browser, with nothing in its cache."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        yield Tab(page, server.home)


def median_click_s(page, clicks):
    """From a click on the picture to its spectrum, CIELAB and paints."""
    area, times_ms = page.locator("img.whole").bounding_box(), []
    for across, down in np.random.default_rng(0).uniform(0.1, 0.9, (clicks, 2)):
        page.mouse.move(area["x"] + across * area["width"], area["y"] + down * area["height"])
        page.wait_for_timeout(150)
        page.evaluate(TIME_NEXT_CLICK)
        page.mouse.down()
        page.mouse.up()
        times_ms.append(page.evaluate("window.took"))
    return np.median(times_ms) / 1000


PICTURE_CHANGED = """([layer, before]) => {
    const picture = document.querySelector(`img.${layer}`);
    const isNew = picture?.src.startsWith("data:image/png") && picture.src != before;
    return isNew && picture.complete && !document.querySelector(".drawing:not(.hidden)");
}"""


@contextmanager
def new_picture(page, layer="whole"):
    """The block ends when the viewer shows another picture of the "whole" or of the "detail"."""
    before = page.evaluate("layer => document.querySelector(`img.${layer}`)?.src", layer)
    yield
    page.wait_for_function(PICTURE_CHANGED, arg=[layer, before], polling=20)
