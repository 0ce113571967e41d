"""The Python tutorial of release 0.1.0 still runs. Its copy here is frozen: users' scripts look like it."""

import re
import shutil
from pathlib import Path

PAGE = Path(__file__).with_name("python-0.1.0.md")


def test_the_python_tutorial_runs(demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_folder, "spectrarig-demo")
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert len(blocks) == 4
    namespace = {}
    for block in blocks:
        exec(compile(block, str(PAGE), "exec"), namespace)
    assert not namespace["outcome"].error
