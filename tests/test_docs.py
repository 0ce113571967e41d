"""Every example in the docs runs: each page's Python blocks and `spectrarig` commands, in order."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("spectrarig ")]


def has_examples(page):
    return any(language == "python" or commands(block) for language, block in blocks(page))


@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, demo_folder, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_folder, "spectrarig-demo")
    namespace = {}
    for language, block in blocks(page):
        if language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        for command in commands(block) if language == "sh" else ():
            status = re.search(r"# exits with (\d)", command)
            cli(*shlex.split(command, comments=True)[1:], status=int(status[1]) if status else 0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "package", ["acquisition", "processing", "estimation", "spectra", "storage", "instruments", "simulators"]
)
def test_the_reference_lists_exactly_the_public_names(package):
    section = (
        (ROOT / "docs/api.md").read_text("utf-8").split(f"## spectrarig.{package}\n")[1].split("\n## ")[0]
    )
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)))
    assert sorted(listed) == sorted(import_module(f"spectrarig.{package}").__all__)
