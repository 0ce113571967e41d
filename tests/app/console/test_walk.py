"""A seeded random walk through the pages, which compares what is shown with the files after every step."""

import random
import re
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

from spectrarig.processing import open_angles, open_masters, render, verify, verify_lots, verify_panels
from spectrarig.processing.coatings.tolerances import Tolerances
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
        self.plan, self.is_dry, self.master_shown = "arm/plan.toml", False, "Silver"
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

    def bench_moves(self):
        scan = self.folder / "plan-scan.h5"

        def plan():
            self.plan = self.other("Plan", self.plan, ["arm/plan.toml", "easel/plan.toml"])

        def dry_run():
            self.tab.switch("Dry run").click()
            self.is_dry = not self.is_dry

        def start():
            self.tab.press("Start")
            expect(self.tab(".outcome")).to_contain_text(f"Wrote {scan.name}")

        if scan.exists():
            return [plan, dry_run, scan.unlink]
        return [plan, dry_run, start, start] if self.plan.startswith("arm") else [plan, dry_run]

    def check_bench(self):
        is_arm, is_taken = self.plan.startswith("arm"), (self.folder / "plan-scan.h5").exists()
        expect(self.tab.choice("Plan")).to_have_text(self.plan)
        expect(self.tab.field("Angle, then Enter")).to_have_count(int(is_arm))
        expect(self.tab.switch("Dry run")).to_be_checked(checked=self.is_dry)
        unused = "plan-scan-2.h5" if is_taken else "plan-scan.h5"
        expect(self.tab.field("New scan file").locator("input")).to_have_attribute("placeholder", unused)
        if not is_taken:
            expect(self.tab(".unfinished:visible")).to_have_count(0)

    def masters_moves(self):
        def master():
            self.master_shown = self.other("Master", self.master_shown, ["Silver", "Grey"])

        def add_here():
            count = len(self.versions("Silver"))
            self.tab.press("Add the master")
            self.tab.news(f"Added Silver, version {count + 1}").get_by_label("Dismiss").click()

        def record_elsewhere():
            lot = f"L{self.random.randrange(1000)}"
            verify_lots(self.folder / "batch.h5", self.folder / "kept.db", self.master_shown, lot=lot)

        return [master, add_here, record_elsewhere]

    def versions(self, name):
        with open_masters(self.folder / "kept.db") as database:
            return database.versions(name)

    def check_masters(self):
        with open_masters(self.folder / "kept.db") as database:
            statuses = [lot.status for lot in reversed(database.history(self.master_shown).lots)]
        expect(self.tab(".history .title")).to_have_text(self.master_shown)
        expect(self.tab(".versions td:first-child")).to_have_count(len(self.versions(self.master_shown)))
        expect(self.tab(".lots:visible .toned")).to_have_text(statuses)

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
def test_what_is_shown_matches_the_files(server, visit, paintings, coatings, write_plan):
    folder = server.serve(paintings, coatings)
    for name, instrument in (("arm", "goniometer"), ("easel", "camera")):
        (folder / name).mkdir()
        write_plan(folder / name, instrument)
    with open_masters(folder / "kept.db", create=True) as database:
        for row, name in enumerate(["Silver", "Grey"]):
            database.add(
                open_angles(folder / "batch.h5").take([row]), name, Tolerances(limits={"delta_e": 1})
            )
    tab = visit("?plan=arm/plan.toml&skip_prompts=true")
    for address in (
        "process?scan=a-scan.h5",
        "coatings?file=batch.h5&tolerances=tight.toml",
        "masters?master=Silver&scan=batch.h5&name=Silver",
        "painting?file=a.h5",
    ):
        tab.open(address)
    walk = Walk(tab, folder, seed=0)
    for page in walk.random.sample(["bench", "process", "masters", *["painting", "coatings"] * 2], 7):
        walk.visit(page)
