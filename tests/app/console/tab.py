"""A browser tab, worked as a person would: by the words on the page."""

import csv
import re
import time
from base64 import b64decode

import cv2
import numpy as np
from playwright.sync_api import expect

MARKUP = '<b id="made">x</b> & {{ 1 }} `${a}`'
SHAPE = (128, 192)


def eventually(condition):
    end_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < end_s
        time.sleep(0.05)


class Tab:
    def __init__(self, page, home):
        self.page, self.home = page, home

    def __call__(self, selector):
        return self.page.locator(selector)

    def open(self, address):
        self.page.goto(self.home + address)
        return self.settled()

    def news(self, words):
        """The notice of a job that has ended."""
        return self(".news").filter(has_text=words)

    def reload(self):
        self.page.reload()
        return self.settled()

    def go(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()
        expect(self.page).to_have_title(re.compile(f"^{name}"))
        return self.settled()

    def settled(self):
        self("body[data-ready] .panes[aria-busy=false]").wait_for()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def switch(self, name):
        return self.page.get_by_role("switch", name=name)

    def field(self, label):
        return self(".q-field:visible").filter(has=self.page.get_by_label(label, exact=True))

    def choice(self, label):
        """What a list shows as chosen."""
        return self.field(label).locator(".q-field__native > span")

    def options(self, label):
        self.field(label).click()
        self.page.get_by_role("option").first.wait_for()
        listed = self.page.get_by_role("option").all_inner_texts()
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_role("option")).to_have_count(0)
        return listed

    def choose(self, label, option, *, then_close=False):
        self.field(label).click()
        if self.field(label).locator("input[type=search]:not([readonly])").count():
            self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        if then_close:  # A list of which several can be chosen stays open.
            self.page.keyboard.press("Escape")
        expect(self.page.get_by_role("option")).to_have_count(0)

    def type(self, label, text):
        self.field(label).locator("input").fill(text)
        self.page.keyboard.press("Enter")

    def answer(self, *prompts):
        for prompt in prompts:
            expect(self(".prompt:visible")).to_contain_text(prompt)
            self.press("Continue")

    def on_screen(self, x, y, shape=SHAPE):
        """Where the centre of a pixel of the picture is."""
        expect(self("img.whole")).to_have_attribute("src", re.compile("^data:image/png"))
        self.page.wait_for_function("document.querySelector('img.whole').width > 300")
        area = self("img.whole").bounding_box()
        return area["x"] + (x + 0.5) * area["width"] / shape[1], area["y"] + (y + 0.5) * area[
            "height"
        ] / shape[0]

    def click_pixel(self, x, y, shape=SHAPE):
        self.page.mouse.click(*self.on_screen(x, y, shape))

    def shows_picture(self, matches):
        """Wait until the picture of the whole result is as expected."""

        def is_shown():
            kind, _, content = self("img.whole").get_attribute("src").partition(",")
            if "png" not in kind:
                return False
            pixels = cv2.imdecode(np.frombuffer(b64decode(content), np.uint8), cv2.IMREAD_COLOR_RGB)
            return matches(pixels.astype(int))

        eventually(is_shown)

    def plotted(self, name):
        script = (
            "chart => getElement(chart).chart?.getOption().series.map(each => [each.name, each.data]) ?? []"
        )
        series = self.page.get_by_label(name).evaluate(script)
        return {label: np.array(data, float) for label, data in series if label}

    def downloaded(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path().read_text("utf-8-sig")

    def fits_narrow_screens(self, report):
        page = self.page.context.new_page()
        page.set_content(report)
        widths = []
        for width in (390, 768):
            page.set_viewport_size({"width": width, "height": 800})
            widths.append(page.evaluate("document.documentElement.scrollWidth"))
        page.close()
        return widths == [390, 768]

    def downloaded_rows(self):
        return list(csv.DictReader(self.downloaded("Download CSV").splitlines()))
