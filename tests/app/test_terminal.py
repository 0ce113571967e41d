import io
import os
import subprocess
import sys
import threading
import time

import pytest

from spectrarig.app import progress_line as module
from spectrarig.app.progress_line import progress_line
from spectrarig.app.terminal import note, print_json


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        while text not in self.getvalue():
            time.sleep(0.01)


@pytest.mark.timeout(30)
def test_silent_work_shows_progress_apart_from_the_answer(monkeypatch, capsys):
    monkeypatch.setattr(module, "DELAY_S", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress_line.shown():
        terminal.wait_for("Working")
        progress_line.titled("Reading [red]")(1, 4)
        terminal.wait_for("25% Reading [red]")
        print_json([])
    assert capsys.readouterr().out == "[]\n"
    assert terminal.getvalue().rfind("\x1b[?25h") > terminal.getvalue().rfind("\x1b[?25l"), (
        "the cursor is hidden"
    )


def test_a_waiting_prompt_holds_up_no_other_thread(capsys):
    with progress_line.hidden():
        warner = threading.Thread(target=note, args=[["The lamp drifts."]], daemon=True)
        warner.start()
        warner.join(10)
        assert capsys.readouterr().err == "Note: The lamp drifts.\n"


def test_a_log_file_gets_no_progress(monkeypatch, capsys):
    monkeypatch.setattr(module, "DELAY_S", 0)
    with progress_line.shown():
        time.sleep(0.15)
    assert capsys.readouterr() == ("", "")


def test_a_closed_pipe_loses_no_output_and_is_no_failed_verdict(demo_folder, tmp_path):
    command = [sys.executable, "-c", "from spectrarig.app.cli import main; main()", "angles", "verify"]
    (tmp_path / "wide.toml").write_text("[limits]\ndelta_e = 50")
    command += [demo_folder / "coatings-short-scan.h5", "--model", demo_folder / "coatings-model.h5"]
    command += ["--master", "master", "--tolerances", "wide.toml", "-o", "v.csv"]
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert subprocess.run(command, stdout=pipe, cwd=tmp_path).returncode == 0
    assert (tmp_path / "v.csv").exists()
