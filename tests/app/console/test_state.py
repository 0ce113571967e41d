"""Pages' states and messages, with no browser."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from spectrarig.app.console.bench.state import BenchState
from spectrarig.app.console.painting.state import PaintingState
from spectrarig.app.console.process.state import ProcessState
from spectrarig.app.console.wording import for_console
from spectrarig.base import InputError
from spectrarig.processing import Region

regions = st.builds(Region, st.integers(0, 12), st.integers(0, 3), st.just(1), st.just(1))


@given(st.text(st.characters(codec="utf-8")), st.booleans(), st.lists(regions, max_size=20))
def test_a_state_comes_back_from_its_address(name, mask, picked):
    state = PaintingState(file=name, mask=mask)
    for region in picked:
        state = state.changed(picks=state.picks_with(region))
    assert PaintingState.from_query(state.query) == state
    assert len({pick.number for pick in state.picked}) == len({pick.region for pick in state.picked}) <= 8


def test_what_cannot_be_read_in_an_address_is_left_out():
    assert PaintingState.from_query("file=a.h5&opacity=900&picks=1:2,&mask=perhaps&x=1") == PaintingState(
        file="a.h5"
    )


def test_a_choice_clears_those_that_were_made_for_the_old_one():
    assert BenchState(dry_run=True, old_scan="a.h5").changed(plan="b.toml") == BenchState(
        plan="b.toml", dry_run=True
    )
    fitted = ProcessState(scan="a.h5", method="we", corners=("1,2",)).with_own_model("m.h5")
    assert fitted.changed(scan="a.h5") == fitted
    assert fitted.changed(scan="b.h5") == ProcessState(scan="b.h5")
    assert fitted.changed(model="other.h5") == ProcessState(scan="a.h5", model="other.h5")
    assert fitted.changed(method="pce") == ProcessState(scan="a.h5", method="pce", corners=("1,2",))


def test_messages_name_controls_and_files_as_the_page_does():
    root = Path("lab").resolve()
    error = InputError(f'{root / "a.h5"} is plain. Use `align="off"`, `resume=True` or `layout=`.')
    assert for_console(error, root) == (
        "a.h5 is plain. Use “Alignment: off”, “Resume” or --layout (on the command line only)."
    )
