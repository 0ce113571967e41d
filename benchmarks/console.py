"""Every feature of the console, timed in headless Chromium, on the demo's files and on far larger ones.

Usage: python console.py [--folder FOLDER] [--size usual|large] [PAGE ...]

It needs 10 GB of disk. Give a FOLDER to keep the inputs for the next run. Each page gets a new server.
"""

import argparse
import os
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from common import print_table
from console_driver import Server, median_click_s, new_picture, new_tab
from console_inputs import make_large, make_usual

# Playwright's own waits look only every half second, after their first.
HAS_TEXT_OR_FAILED = """([selector, text]) => document.querySelector(".notice.failed")
    || [...document.querySelectorAll(selector)].some(each => each.textContent.includes(text))"""


class Timer:
    """`with timed(name):` times a block until the page has settled. Its selector and text must then be there."""

    def __init__(self, server, tab, figures, with_cpu):
        self._server, self._tab, self.figures, self._with_cpu = server, tab, figures, with_cpu

    @contextmanager
    def __call__(self, name, selector="body", text=""):
        start_s, cpu_s = time.perf_counter(), self._server.cpu_s
        yield
        self._tab.page.wait_for_function(HAS_TEXT_OR_FAILED, arg=[selector, text], polling=20)
        self.figures[name] = f"{time.perf_counter() - start_s:.1f} s"
        if self._with_cpu:
            self.figures[name] += f" ({self._server.cpu_s - cpu_s:.2f} CPU, {self._server.peak_mb:.0f} MB)"
        print(name, self.figures[name], file=sys.stderr)
        assert not (complaints := self._tab.settled()(".notice.failed").all_inner_texts()), complaints


def bench(tab, timed):
    with timed("Bench: opening it", "body[data-ready]"):
        tab.page.goto(f"{tab.home}?plan=painting.toml&skip_prompts=true&new_scan=new.h5")
    with timed("Live view's first frame", ".caption", "Live view at"):
        tab.press("Start live view")
    tab.press("Stop live view")
    with timed("A dry run of the painting, to its verdict", ".outcome", "Wrote"):
        tab.press("Start")
    tab.type("Retake", "green")
    with timed("Retaking a band", ".outcome", "Added"):
        tab.press("Resume")
    tab.open("?plan=coatings-short.toml&skip_prompts=true&new_scan=panels.h5")
    with timed("A dry run of the batch", ".outcome", "Wrote panels.h5"):
        tab.press("Start")


def mosaic(tab, timed):
    tab.open("?plan=large-painting.toml&skip_prompts=true")
    with timed("Mosaic: a dry run, to its verdict", ".outcome", "Wrote"):
        tab.press("Start")
    tab.open("process?scan=large-painting-scan.h5")
    with timed("Stitching and processing it", ".title", "Wheat field"):
        tab.press("Process")


def process(tab, timed):
    with timed("Process: opening a scan"), new_picture(tab.page):
        tab.page.goto(f"{tab.home}process?scan=painting-scan.h5")
    with timed("Calibrating", ".model", "was fitted to this scan"):
        tab.press("Calibrate")
    with timed("Processing, until the result opens", ".title", "Wheat field"):
        tab.press("Process")
    tab.open("process?scan=painting-scan.h5&sources=cube.hdr").page.get_by_text("Import a scan").click()
    with timed("Importing a cube of 31 bands", ".assumed", "cube.hdr"):
        tab.press("Import")


def painting(tab, timed):
    with timed("Painting: opening a result"), new_picture(tab.page):
        tab.page.goto(
            f"{tab.home}painting?file=painting-result.h5&picks=1:300,300,1,1&later=painting-guided.h5"
        )
    with timed("Learning a palette", ".mixture", "Spectrum 1"):
        tab.choose("Palette", "paints.csv")
    timed.figures["From a click to its spectrum and paints"] = f"{1000 * median_click_s(tab.page, 15):.0f} ms"
    with timed("Another lamp"), new_picture(tab.page):
        tab.choose("Illuminant", "A")
    tab.page.get_by_text("Make a map").click()
    for name, analysis, written in (
        ("A paint map", "Paints of the palette", "pigments"),
        ("Principal components", "Principal components", "pca"),
        ("A map of like paint", "Paint like the chosen pick", "similar"),
        ("A map of change", "Change since this result", "change"),
    ):
        tab.choose("Analysis", analysis)
        with timed(name, ".controls", f"painting-{written}.h5"):
            tab.press("Make the map")
    tab.page.get_by_text("Make a list").click()
    with timed("Suggesting 16 spots", ".controls", "painting-spots.csv"):
        tab.press("Suggest spots")
    with timed("The painting's report"):
        tab.downloaded("Save the report")


def coatings(tab, timed):
    with timed("Coatings: opening a dense scan", "body[data-ready] .batch"):
        tab.page.goto(f"{tab.home}coatings?file=coatings-scan.h5")
    third = tab(".batch tbody tr:has(.toned)").nth(2).locator("td").first
    with timed("Showing another panel", ".sheet .title", third.inner_text()):
        third.click()
    with timed("Testing a model on that scan", ".strips", "Predicted"):
        tab.choose("Model", "coatings-model.h5")
    choices = "file=coatings-short-scan.h5&model=coatings-model.h5&tolerances=tolerances.toml&master=master"
    with timed("Predicting a batch's other angles", "body[data-ready] .batch"):
        tab.page.goto(f"{tab.home}coatings?{choices}")
    with timed("Judging the batch", ".batch .toned", "master"):
        tab.press("Judge the batch")
    with timed("Its CSV"):
        tab.downloaded("Download CSV")
    with timed("Its report"):
        tab.downloaded("Save the report")
    tab.open(f"coatings?{choices}&master_file=masters.db&master=1&judged=true")
    with timed("Recording its verdicts", ".news", "Recorded"):
        tab.press("Record these verdicts")


def masters(tab, timed):
    with timed("Masters: opening a history", "body[data-ready] .lots"):
        tab.page.goto(f"{tab.home}masters?master=0")
    with timed("Finding the nearest masters", ".matches td"):
        tab.page.goto(f"{tab.home}masters?master=0&scan=coatings-short-scan.h5&name=New")
    with timed("Saving the history"):
        tab.downloaded("Save the history")
    with timed("Adding a master", ".news", "Added New"):
        tab.press("Add the master")


PAGES = {each.__name__: each for each in (bench, mosaic, process, painting, coatings, masters)}


def link(source, target):
    """The console changes no file that was there before, except a database."""
    return shutil.copy2(source, target) if source.endswith(".db") else os.link(source, target)


def measure(inputs, pages, with_cpu):
    figures = {}
    for page in pages:
        with TemporaryDirectory(dir=inputs.parent) as scratch:
            folder = shutil.copytree(inputs, Path(scratch, "lab"), copy_function=link)
            start_s = time.perf_counter()
            with Server(sys.executable, folder) as server:
                figures.setdefault("Starting the server", f"{time.perf_counter() - start_s:.1f} s")
                with new_tab(server) as tab:
                    PAGES[page](tab, Timer(server, tab, figures, with_cpu))
                figures[f"*The server's peak memory ({page})*"] = f"{server.peak_mb:.0f} MB"
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=list(PAGES), help=", ".join(PAGES))
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--size", choices=["usual", "large"])
    parser.add_argument("--cpu", action="store_true", help="Add the server's processor time and peak so far.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        if not (folder / "usual").exists():
            make_usual(folder / "usual")
        if options.size != "usual" and not (folder / "large").exists():
            make_large(folder / "large", folder / "usual")
        sizes = [options.size] if options.size else ["usual", "large"]
        columns = [measure(folder / size, options.pages, options.cpu) for size in sizes]
    print_table(["", *sizes], [[name, *(column[name] for column in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
