"""One real server and one real browser for all the console's tests."""

import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.processing import process, select_angles
from spectrarig.simulators import PAINTS, coating_named
from spectrarig.spectra.datasets import cie_illuminant
from spectrarig.spectra.formats import write_csv
from spectrarig.storage import write_model
from spectrarig.storage.coatings_records import AngleModelRecord

from .tab import MARKUP, Tab

# The real command, with the simulated shutter's every move written where a test can see it.
LAUNCH = """
import pathlib, sys
from spectrarig.app.cli import main
from spectrarig.simulators.devices import SimulatedShutter

def move(self, is_open, move=SimulatedShutter._move):
    move(self, is_open)
    pathlib.Path(sys.argv[1]).write_text("open" if self.is_open() else "closed")

SimulatedShutter._move = move
main(["console"])
"""


class Server:
    def __init__(self, base):
        self.folder, self.shutter, self.errors = base / "lab", base / "shutter", base / "errors"
        self.folder.mkdir()
        self.process = None

    def start(self):
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-c", LAUNCH, self.shutter],
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        line = self.process.stdout.readline()
        assert line.startswith("Open "), self.errors.read_text()
        self.address = line.split()[-1]
        parts = urlsplit(self.address)
        self.host, self.token = parts.netloc, parts.query.removeprefix("token=")

    def serve(self, *folders):
        """Put copies of these folders' files before the console."""
        for folder in folders:
            shutil.copytree(folder, self.folder, dirs_exist_ok=True)
        return self.folder

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=30)


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    made = Server(tmp_path_factory.mktemp("console"))
    yield made
    if made.process and made.process.poll() is None:
        made.stop()


@pytest.fixture
def server(_server, request):
    """Running, in an empty folder. Nothing may go wrong in it unannounced."""
    for each in _server.folder.iterdir():
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    if _server.process is None or _server.process.poll() is not None:
        _server.start()
    _server.errors.write_text("")
    failures = request.session.testsfailed
    yield _server
    if request.session.testsfailed > failures:
        _server.stop()  # It may be in the middle of a capture.
    assert "Traceback" not in (printed := _server.errors.read_text()), printed


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no `chromium` on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(
            viewport={"width": 1280, "height": 720}
        )


@pytest.fixture
def visit(browser, server):
    """Opens a page. Afterwards, no tab may have had an error or asked another host for anything."""
    errors, urls, hosts = [], [], set()
    listeners = {
        "weberror": lambda error: errors.append(error.error),
        "console": lambda message: message.type == "error" and errors.append(message.text),
        "request": lambda request: urls.append(request.url),
    }

    def open_tab(address):
        hosts.add(server.host)
        # A new tab costs more than most tests do.
        page = browser.pages[0] if browser.pages else browser.new_page()
        return Tab(page, f"http://{server.host}/{server.token}/").open(address)

    for event, listener in listeners.items():
        browser.on(event, listener)
    yield open_tab
    for page in browser.pages:
        page.evaluate("document.querySelectorAll('.news .close').forEach(each => each.click())")
        page.goto("about:blank")
    for event, listener in listeners.items():
        browser.remove_listener(event, listener)
    assert errors == []
    assert {urlsplit(url).netloc for url in urls if not url.startswith(("data:", "blob:"))} == hosts


@pytest.fixture(scope="session")
def _paintings(tmp_path_factory, write_plan):
    folder = tmp_path_factory.mktemp("paintings")
    for name, shown in (("a", MARKUP), ("b", "second")):
        capture(write_plan(folder, objects=[shown]), folder / f"{name}-scan.h5")
        process(folder / f"{name}-scan.h5", folder / f"{name}.h5", method="we")
    write_csv(
        folder / "paints.csv",
        ["name", *PAINTS.wavelengths_nm],
        zip(PAINTS.names, *PAINTS.values.T, strict=True),
    )
    lamp = cie_illuminant("A")
    write_csv(
        folder / "gallery-lamp.csv", ["nm", "power"], zip(lamp.wavelengths_nm, lamp.values[0], strict=True)
    )
    (folder / "frames.csv").write_text("file,band,exposure_s\na.tif,450,0.1\nb.tif,550,0.2\nc.tif,650,0.1\n")
    return folder


@pytest.fixture
def paintings(_paintings, tmp_path):
    """Two scans and their results, a palette, a lamp and a frames list."""
    return shutil.copytree(_paintings, tmp_path / "paintings")


@pytest.fixture(scope="session")
def scan_panels(write_plan):
    def scan(path, angles, panels):
        plan = write_plan(path.parent, "goniometer", angles=angles, panels=list(panels))
        bench = make_bench(load_session(plan))
        bench.panels = panels
        return capture(plan, path, bench=bench).path

    return scan


@pytest.fixture(scope="session")
def _coatings(tmp_path_factory, scan_panels):
    folder, paint = tmp_path_factory.mktemp("coatings"), coating_named("metallic-01")
    angles = [20, 25, 30, *range(60, 125, 4)]
    dense = scan_panels(folder / "dense.h5", angles, {f"trial {n}": paint.batch(n, 12) for n in range(12)})
    write_model(folder / "model.h5", model := select_angles([dense], 4, "pca", folds=2))
    scan_panels(folder / "again.h5", angles, {"trial 0": paint.batch(40, 12), "trial 1": paint})
    batch = {"master": paint, "good": paint.batch(20, 0.2), MARKUP: paint.batch(21, 10)}
    scan_panels(folder / "short.h5", [each.label for each in model.record(AngleModelRecord).plan], batch)
    scan_panels(folder / "batch.h5", ["45as15", "45as45", "45as110"], batch)
    (folder / "tight.toml").write_text("[limits]\ndelta_e = 1.0")
    (folder / "loose.toml").write_text("[limits]\ndelta_e = 90")
    return folder


@pytest.fixture
def coatings(_coatings, tmp_path):
    """Dense and short scans, an angle model, a batch with its master, and two sets of tolerances."""
    return shutil.copytree(_coatings, tmp_path / "coatings")
