"""One real server and one real browser for all the console's tests."""

import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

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
        with self.errors.open("w") as errors:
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
def server(_server):
    """Running, in an empty folder. Nothing may go wrong in it unannounced."""
    for each in _server.folder.iterdir():
        each.unlink()
    if _server.process is None or _server.process.poll() is not None:
        _server.start()
    yield _server
    assert _server.errors.read_text() == ""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no `chromium` on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(
            viewport={"width": 1280, "height": 800}
        )


@pytest.fixture
def visit(browser, server):
    """Opens a page in a new tab. Afterwards, no tab may have had an error or asked another host for anything."""
    errors, urls = [], []

    def open_tab(path=None):
        tab = browser.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("request", lambda request: urls.append(request.url))
        tab.on("websocket", lambda socket: urls.append(socket.url))
        tab.goto(server.address if path is None else f"http://{server.host}/{server.token}/{path}")
        return tab

    yield open_tab
    for tab in browser.pages:
        tab.close()
    assert errors == []
    assert {urlsplit(url).netloc for url in urls if not url.startswith(("data:", "blob:"))} == {server.host}
