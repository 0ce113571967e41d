"""What docs/commands.md promises of every command, held over the whole parser."""

import inspect
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import get_args

import pytest
import typer
from typer.core import TyperArgument

from spectrarig import estimation, processing
from spectrarig.app.cli import app
from spectrarig.app.commands.options import load_reflectances
from spectrarig.app.commands.paintings.calibrate import Method
from spectrarig.app.commands.parser import all_commands
from spectrarig.app.terminal import for_terminal

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/commands.md").read_text("utf-8")
COMMANDS = dict(all_commands(typer.main.get_command(app)))
OPTIONS = defaultdict(dict)
"""Each long option, by the commands that have it."""
for name, command in COMMANDS.items():
    for parameter in command.params:
        if not isinstance(parameter, TyperArgument):
            OPTIONS[parameter.opts[0]][name] = parameter


@pytest.mark.parametrize("name", COMMANDS)
def test_everything_is_explained(name, cli):
    assert f"`{name}`" in PAGE
    printed = cli(*name.split(), "--help")
    assert not re.search(r"<(str|path|int|float|list)|\[default|if not given", printed)
    for parameter in COMMANDS[name].params:
        assert re.fullmatch(r"[^a-z].*\.|infrared.*", parameter.help), parameter.name
        assert parameter.default is None or "Default" not in parameter.help, parameter.name
        assert not parameter.secondary_opts


def test_a_short_option_has_one_meaning():
    pairs = {tuple(option.opts) for holders in OPTIONS.values() for option in holders.values()}
    assert {pair for pair in pairs if len(pair) > 1} == {
        ("--output", "-o"),
        ("--count", "-n"),
        # As release 0.1.0 named them.
        ("--count", "-k"),
        ("--n-angles", "-n"),
    }


@pytest.mark.parametrize(
    "flag", ["--json", "--scale", "--layout", "--object", "--panel", "--observer", "--align", "--instrument"]
)
def test_a_shared_option_is_the_same_everywhere(flag):
    assert len(OPTIONS[flag]) > 1
    assert len({(each.name, each.help, each.default, each.metavar) for each in OPTIONS[flag].values()}) == 1


def test_whatever_reads_spectra_takes_their_scale_and_layout():
    readers = {
        name
        for flag in ("--paints", "--palette", "--pigments", "--white", "--spot-spectra")
        for name in OPTIONS[flag]
    }
    assert OPTIONS["--scale"].keys() == OPTIONS["--layout"].keys() >= readers


def test_whatever_answers_without_a_file_answers_in_json():
    writers = {name for name, option in OPTIONS["--output"].items() if option.required}
    assert COMMANDS.keys() - writers - OPTIONS["--json"].keys() == {
        "demo",
        "init",
        "console",
        "check",
        "masters add",
    }
    row = next(line for line in PAGE.splitlines() if line.startswith("| `--json`"))
    assert set(re.findall(r"`([a-z ]+)`", row)) == OPTIONS["--json"].keys()


def test_the_page_names_only_options_that_exist():
    assert set(re.findall(r"--[a-z]+", PAGE)) - OPTIONS.keys() == {"--help", "--seed"}


def test_every_argument_that_an_error_advises_is_an_option():
    python_only = {"geometries", "weigh_lightness"}
    sources = (
        path
        for folder in ("acquisition", "processing", "spectra", "storage")
        for path in (ROOT / folder).rglob("*.py")
    )
    advised = {name for path in sources for name in re.findall(r"`([a-z_]+)=", path.read_text("utf-8"))}
    assert {name for name in advised - python_only if for_terminal(f"`{name}=`") not in OPTIONS} == set()


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("calibrate", processing.calibrate),
        ("process", processing.process),
        ("export", processing.export),
        ("spots", processing.suggest_spots),
        ("analyse components", processing.map_components),
        ("analyse similar", processing.map_similarity),
        ("angles select", processing.select_angles),
        ("angles check", processing.check_instrument),
        ("filters", estimation.choose_filters),
        ("filters", estimation.ExposureLimits),
    ],
)
def test_defaults_are_the_librarys(name, function):
    library = {key: each.default for key, each in inspect.signature(function).parameters.items()}
    ours = {each.name.removesuffix("_exposure"): each.default for each in COMMANDS[name].params}
    shared = [
        key
        for key in ours
        if ours[key] is not None and library.get(key, inspect.Parameter.empty) is not inspect.Parameter.empty
    ]
    assert shared
    assert [ours[key] for key in shared] == [library[key] for key in shared]


def test_the_methods_are_the_librarys():
    assert set(get_args(Method)) == set(estimation.METHODS)


def required(name, output):
    """A command line with a missing file for everything that the command cannot do without."""
    words = name.split()
    for each in COMMANDS[name].params:
        if each.required and "-o" not in each.opts:
            value = "1,1" if each.name == "region" else "absent.h5"
            words += [value] if isinstance(each, TyperArgument) else [each.opts[0], value]
    return [*words, "-o", output]


@pytest.mark.parametrize("name", sorted(OPTIONS["--output"].keys() - {"capture", "process"}))
def test_an_output_is_checked_first(name, cli, tmp_path, monkeypatch, unchanged):
    monkeypatch.chdir(tmp_path)
    Path("mine").write_text("kept")
    with unchanged(tmp_path):
        assert "already exists" in cli(*required(name, "mine"), status=2)
        assert "folder nowhere does not exist" in cli(*required(name, "nowhere/new"), status=2)


@pytest.mark.parametrize("name", sorted(OPTIONS["--output"].keys() - {"export"}))
def test_an_output_is_never_named_as_another_format(name, cli, tmp_path, monkeypatch, unchanged):
    monkeypatch.chdir(tmp_path)
    with unchanged(tmp_path):
        assert "cannot write out.TIF" in cli(*required(name, "out.TIF"), status=2)


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("spectrum painting-result.h5 --region 300,380,12,12", "reflectance"),
        (
            "angles verify coatings-result.h5 --master batch-1 --tolerances tolerances.toml "
            "-o {out}/v.csv --plan {out}/p.toml",
            "status",
        ),
        ("filters paints.csv -k 2 -o {out}/plot.png", 1),
        ("compare paint-chart.csv paints.csv --filters paints.csv --method WE", 0),
    ],
)
def test_json_is_alone_on_standard_output(line, key, demo_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(demo_folder)
    app([*(word.format(out=tmp_path) for word in line.split()), "--json"], standalone_mode=False)
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)[key]


def test_a_layout_picks_the_columns_of_one_file(demo_folder, tmp_path, cli):
    table = tmp_path / "probe.txt"
    table.write_text("".join(f"{nm} 0.01 0.9 {nm / 1000}\n" for nm in range(380, 790, 10)))
    scan, chart = demo_folder / "painting-scan.h5", demo_folder / "paint-chart.csv"
    calibrate = ("calibrate", scan, "-o", tmp_path / "m.h5", "--layout", "columns:1,4")
    assert "from both" in cli(*calibrate, "--chart", chart, "--paints", table, status=2)
    assert "none is given" in cli(*calibrate, status=2)
    _, picked = load_reflectances([None, table], None, "columns:1,4")
    assert picked.values[0] == pytest.approx(picked.wavelengths_nm / 1000)


def test_one_scale_cannot_serve_files_in_different_units(demo_folder, tmp_path, cli):
    (tmp_path / "percent.csv").write_text("name,400,550,700\nred,5,20,60\n")
    files = (
        "--chart",
        tmp_path / "percent.csv",
        "--paints",
        demo_folder / "paints.csv",
        "--scale",
        "percent",
    )
    assert "cannot suit both" in cli("calibrate", "scan.h5", "-o", tmp_path / "m.h5", *files, status=2)


def test_no_value_is_silently_dropped(cli):
    assert "--region is given 2 times" in cli("spectrum", "r.h5", "--region", "1,1", "--region=5,5", status=2)
    assert "--output is given 2 times" in cli("export", "r.h5", "-o", "a.tif", "--output", "b.png", status=2)


def test_a_bad_path_is_bad_input(demo_folder, cli):
    assert "Check the path" in cli("init", demo_folder / "paints.csv" / "lab", status=2)
    assert "not a TOML file" in cli("check", demo_folder / "paints.csv", status=2)


def test_advice_names_the_command_that_has_the_option(write_plan, tmp_path, cli):
    plan = write_plan(tmp_path, chart=None, frames=1)
    cli("capture", plan, "-o", tmp_path / "scan.h5", "--no-verdict")
    assert "`process --bands-only`" in cli(
        "report", tmp_path / "scan.h5", "-o", tmp_path / "r.html", status=2
    )


def test_every_command_line_in_the_released_docs_is_still_understood(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in Path(__file__).with_name("commands-0.1.0.txt").read_text("utf-8").splitlines():
        words = line.split()[1:]
        length = 2 if words[0] == "angles" else 1
        name = " ".join(words[:length])
        assert COMMANDS[name].make_context(name, words[length:]).args == []
