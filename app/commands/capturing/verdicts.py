"""Judging a painting's capture in the terminal: its references before the painting goes up, and all at the end."""

from collections.abc import Iterable
from pathlib import Path

from ....base import InputError
from ....processing.imaging.model import CameraModel
from ....processing.verdicts import ScanVerdicts, check_references
from ....storage import open_scan
from ...progress_line import progress_line
from ...terminal import say
from ..paintings.verify import print_verdict


class CaptureVerdicts:
    """Keeps the model that was fitted to the chart, so that the last frame's verdict need not wait for one."""

    def __init__(self, scan: Path) -> None:
        self._scan = scan
        self._model: CameraModel | None = None

    def judge_references(self) -> None:
        self._model = None
        progress_line.titled("Judging the chart")
        try:
            checked = check_references(self._scan)
        except InputError as error:
            problems = [str(error)]
        else:
            if checked is None:
                return
            self._model, verdict = checked
            if verdict.status == "pass":
                say(f"The chart and references pass. {verdict.summary}")
                return
            problems = list(verdict.problems)
        say("THE CHART OR REFERENCES DO NOT PASS:")
        for problem in problems:
            say(f"  - {problem}")
        say(
            "To put that right before the painting goes up, press Ctrl-C, and then retake the chart or start anew."
        )

    def judge_objects(self, names: Iterable[str]) -> None:
        """The scan is safe by now, so what stops a verdict is said, and is no fault of the capture."""
        with open_scan(self._scan) as scan:
            verdicts = ScanVerdicts(scan, self._model, progress_line.titled("Judging"))
            for name in names:
                say(f"\nThe verdict on '{name}':")
                try:
                    print_verdict(verdicts.verdict(name))
                except InputError as error:
                    say(f"NO VERDICT. {error}")
