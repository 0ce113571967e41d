"""A seeded random walk through the pages, which compares what is shown with the files after every step."""

import random
import re
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

from spectrarig.processing import render, verify, verify_panels
from spectrarig.spectra import to_lab
from spectrarig.storage import open_image_result, open_scan

MOVES_A_VISIT = 4


class Walk:
    """It keeps its own account of what was chosen, and each page must agree with that and with the files."""

    def __init__(self, tab, folder, seed):
        self.tab, self.folder, self.random = tab, folder, random.Random(seed)
        self.result, self.lamp, self.picks = "a.h5", "D65", []
        self.scan, self.corners = "a-scan.h5", 0
        self.batch, self.master, self.limit, self.is_judged = "batch.h5", "", 1.0, False
        self.verdict = cache(verify)

    def visit(self, page):
        self.tab.go(page.capitalize())
        for _ in range(MOVES_A_VISIT):
            getattr(self, f"check_{page}")()
            self.random.choice([self.tab.reload, *getattr(self, f"{page}_moves")() * 2])()
        getattr(self, f"check_{page}")()
        expect(self.tab(".complaint")).to_have_count(0)

    def other(self, label, current, options):
        chosen = self.random.choice([each for each in options if each != current])
        self.tab.choose(label, chosen)
        return chosen

    def painting_moves(self):
        def result():
            self.result, self.picks = self.other("Result", self.result, ["a.h5", "b.h5"]), []

        def lamp():
            self.lamp = self.other("Illuminant", self.lamp, ["D65", "D50", "A"])

        def pick():
            self.picks.append((self.random.randrange(20, 170), self.random.randrange(20, 110)))
            self.tab.click_pixel(*self.picks[-1])
            del self.picks[:-8]

        return [result, lamp, pick, pick]

    def check_painting(self):
        with open_image_result(self.folder / self.result) as result:
            expect(self.tab(".title")).to_have_text(result.caption.object.name)
            expect(self.tab(".verdict .status")).to_have_text(self.verdict(result.path).status.capitalize())
            labs = [to_lab(result.reflectance[y, x], result.wavelengths_nm, self.lamp) for x, y in self.picks]
            rows = [
                rf"{x}, {y}\s*{lab[0]:.1f}\s*{lab[1]:.1f}"
                for (x, y), lab in zip(self.picks, labs, strict=True)
            ]
            expect(self.tab(".pick:not(.heads)")).to_have_text(list(map(re.compile, rows)))
            expected = render(result, self.lamp)
        self.tab.shows_picture(lambda picture: np.abs(picture - expected).max() <= 1)

    def process_moves(self):
        def scan():
            self.scan, self.corners = self.other("Scan", self.scan, ["a-scan.h5", "b-scan.h5", "batch.h5"]), 0

        def corner():
            self.tab.click_pixel(20 + 30 * self.corners, self.random.randrange(20, 110))
            self.corners = self.corners % 4 + 1

        return [scan] if self.scan == "batch.h5" else [scan, corner]

    def check_process(self):
        with open_scan(self.folder / self.scan) as scan:
            expect(self.tab(".controls")).to_contain_text(
                f"{scan.frames_done} of {scan.frames_planned} readings"
            )
        expect(self.tab.choice("Scan")).to_have_text(self.scan)
        expect(self.tab(".leaflet-tooltip")).to_have_count(self.corners)

    def coatings_moves(self):
        def batch():
            self.batch = self.other("Scan or result", self.batch, ["batch.h5", "short.h5"])
            self.master, self.is_judged = "", False

        def master():
            self.master, self.is_judged = self.other("Master", self.master, ["master", "good"]), False

        def edit_limits():
            self.limit = self.random.choice([0.01, 1.0, 90.0])
            (self.folder / "tight.toml").write_text(f"[limits]\ndelta_e = {self.limit}")

        def judge():
            self.tab.press("Judge the batch")
            self.is_judged = True

        return [batch, master, edit_limits, judge, judge] if self.master else [master] * 4

    def check_coatings(self):
        statuses = ["–"] * 3
        if self.is_judged:
            judged = verify_panels(self.folder / self.batch, self.master, self.folder / "tight.toml")
            statuses = ["master", *(each.status for each in judged.verdicts)]
        expect(self.tab.choice("Master")).to_have_text(self.master or "Choose one")
        expect(self.tab(".batch .toned")).to_have_text(statuses)


@pytest.mark.slow
def test_what_is_shown_matches_the_files(server, visit, paintings, coatings):
    server.serve(paintings, coatings)
    tab = visit("process?scan=a-scan.h5").open("coatings?file=batch.h5&tolerances=tight.toml")
    walk = Walk(tab.open("painting?file=a.h5"), server.folder, seed=0)
    for page in walk.random.sample(["painting", "process", "coatings"] * 2, 6):
        walk.visit(page)
