"""Taking one step: move, light, expose, check, and add the darks that its exposure needs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...instruments import InstrumentError
from ...storage import Reading, Role
from ...storage.scan.readings import Step
from ...storage.scan.writer import Entry
from ..config.session import Session
from ..connect import OpenRig
from .darks import DarkSampler
from .exposure import Meter, Metered, brightest
from .focus import Autofocus
from .overlap import OverlapCheck

_DIM_WHITE = 0.3
"""Of the level that was aimed at. Noise is then about twice what it need be."""
_NO_LIGHT = 0.005
"""Of the detector's range. The blackest paint gives several times this."""
_STILL_LIT = 0.2
"""Of the light in the frame before. Less than this after switching off is the room's, and darks judge it."""
_REFERENCE_NAMES = {Role.WHITE: "white tile", Role.FLAT: "flat board", Role.CLOSING_WHITE: "white tile"}


class Sampler:
    """Turns steps into readings, and remembers the exposure and focus that suit each setup."""

    def __init__(
        self,
        session: Session,
        rig: OpenRig,
        taken: Sequence[Reading],
        overlap: OverlapCheck,
        warn: Callable[[str], None],
    ) -> None:
        self._session, self._policy, self._warn = session, session.plan.exposure, warn
        self._rig, self._detector, self._light = rig, rig.detector, rig.illumination
        self._meter = Meter(rig.detector, self._policy)
        self._darks = DarkSampler(rig, session.plan.references, taken)
        self._overlap = overlap
        self.autofocus = Autofocus(session, rig, taken, self._look, warn)
        self._exposures_s = {
            self._exposure_key(each): each.exposure_s for each in taken if each.position.setup
        }
        self._last_s = self._policy.start_s
        self._light.count_earlier(taken, rig.detector.readout_s)

    def darks_ahead(self, round_: int) -> int:
        """Darks that setups with no exposure yet will need. Those of an angle scan cannot be foreseen."""
        if not self._session.setups:
            return 0
        exposed = {setup for each_round, setup, _ in self._exposures_s if each_round == round_}
        return self._session.plan.references.dark_frames * len(self._session.setups.keys() - exposed)

    def check_ahead(self, steps: Iterable[Reading]) -> None:
        """Refuse an object that would get too much ultraviolet, before it is asked for."""
        needed_s = 0.0
        for step in filter(self._light.is_ultraviolet, steps):
            needed_s += (self._known_exposure_s(step) or self._policy.start_s) + self._detector.readout_s
            self._light.require_allowance(step.step, needed_s)

    def take(self, step: Reading) -> list[Entry]:
        """Darks come first, so that no stored reading ever lacks them. Safe to call again after a fault."""
        position = self.autofocus.focused(step.position)
        commanded = self._rig.positioner.go_to(position)
        values, exposure_s, level = self._lit_exposure(step)
        time_s = self._rig.lab.clock.now_s()
        # Asked again afterwards: a button or an interlock may have acted during the exposure.
        read_back = self._rig.positioner.confirm(position)
        reading = Reading(
            step.role,
            step.target,
            position,
            step.spot,
            step.repeat,
            step.round,
            exposure_s,
            self._detector.gain,
            time_s,
            commanded,
            read_back,
        )
        self._light.confirm()
        if self._detector.signal != "counts":
            self._check_radiance(reading, values)
            return [(reading, values)]

        self._switch_off_if_needed(reading, level)
        darks = self._darks.take_for(reading)
        self._check_level(reading, level, brightest(darks[0][1]) if darks else self._darks.offset())
        self._overlap.check(reading, values)
        self._darks.keep(darks)
        self._last_s = exposure_s
        if position.setup:
            self._exposures_s[self._exposure_key(reading)] = exposure_s
        return [*darks, (reading, values)]

    def look(self, step: Reading) -> NDArray[Any]:
        """A frame that is not stored, taken as `step` would be. The light goes off after it."""
        focused = step.step._replace(position=self.autofocus.focused(step.position))
        frame = self._look(focused, self._known_exposure_s(step)).values
        self._light.switch_off()
        return frame

    def _look(self, step: Step, exposure_s: float | None) -> Metered:
        """A reading that is not stored, at a good exposure unless one is given."""
        self._rig.positioner.go_to(step.position)
        offset = self._switch_on(step)
        seen = (
            self._meter.expose(exposure_s) if exposure_s else self._meter.find(self._policy.start_s, offset)
        )
        if self._light.is_ultraviolet(step):
            self._light.switch_off()
        return seen

    def _switch_on(self, step: Step) -> float:
        """Returns the detector's offset, which has to be known first."""
        offset = self._darks.offset() if self._detector.signal == "counts" else 0.0
        readout_s = self._detector.readout_s
        self._meter.allow = lambda exposure_s: self._light.require_allowance(step, exposure_s + readout_s)
        self._light.switch_on(step)
        return offset

    def _lit_exposure(self, step: Reading) -> Metered:
        offset, start_s = self._switch_on(step.step), self._policy.start_s
        if self._detector.signal != "counts":
            return self._meter.expose(self._detector.nearest_exposure_s(start_s))
        if self._session.adapts_each_reading:
            return self._meter.find(self._last_s, offset, coarse=True)
        if exposure_s := self._known_exposure_s(step):
            return self._meter.expose(exposure_s)
        if self._is_fluorescence(step) and step.role is not Role.OBJECT:
            return self._meter.expose(self._detector.nearest_exposure_s(start_s))
        earlier = self._exposure_key(step._replace(round=step.round - 1))
        return self._meter.find(self._exposures_s.get(earlier, start_s), offset)

    def _known_exposure_s(self, step: Reading) -> float | None:
        fixed_s = self._policy.fixed_s.get(step.position.setup or "")
        return self._exposures_s.get(self._exposure_key(step), fixed_s)

    def _exposure_key(self, step: Reading) -> tuple[int, str | None, str]:
        """A setup's exposure suits the white, but fluorescence can be metered only on each object."""
        return step.round, step.position.setup, step.target if self._is_fluorescence(step) else ""

    def _is_fluorescence(self, step: Reading) -> bool:
        setup = self._session.setups.get(step.position.setup or "")
        return setup is not None and setup.is_fluorescence

    def _switch_off_if_needed(self, reading: Reading, level: float) -> None:
        """Ultraviolet is on for no longer than it must be. A light that reads nothing back is seen to go off.

        A dark frame and then a lit one prove that the next light is the one commanded, and not this one still.
        """
        if self._light.reads_back:
            if self._light.is_ultraviolet(reading):
                self._light.switch_off()
            return
        self._light.switch_off(keep_shutter_open=True)
        after, offset = brightest(self._detector.expose(reading.exposure_s).values), self._darks.offset()
        if after > max(self._darks.highest_level(reading.exposure_s), offset + _STILL_LIT * (level - offset)):
            raise InstrumentError(
                f"The light of '{reading.position.setup}' did not go off when told to. Check its cable, and "
                "that the room is dark. THE LIGHTS MAY BE ON: cover the subject.",
                retryable=True,
            )

    def _reference_name(self, reading: Reading) -> str | None:
        """What messages call a reference that must be well exposed. Under fluorescence or in glare, none must."""
        name = _REFERENCE_NAMES.get(reading.role)
        if name is None or self._is_fluorescence(reading) or reading.position in self._session.in_glare:
            return None
        return name

    def _check_radiance(self, reading: Reading, values: NDArray[Any]) -> None:
        if self._reference_name(reading) and np.isnan(values).all():
            raise InstrumentError(
                f"The {self._detector.kind} found too much or too little light on the white tile at "
                f"{reading.position.label}. Check the lamp and the aim."
            )

    def _check_level(self, reading: Reading, level: float, dark_level: float) -> None:
        kind, saturation = self._detector.kind, self._meter.saturation
        name = self._reference_name(reading)
        if level >= saturation:
            if name:
                raise InstrumentError(
                    f"The {name} saturates the {kind} {_where(reading)}. Dim the lamp or stop down, shorten a "
                    "fixed exposure, or use a board no brighter than the tile."
                )
            self._warn(
                f"The {reading.describe()} is partly saturated, and will be masked there. Look for glare."
            )
            return
        must_be_lit = name or not (self._light.reads_back or self._is_fluorescence(reading))
        if must_be_lit and level - dark_level < _NO_LIGHT * saturation:
            raise InstrumentError(
                f"No light from the {name or 'target'} reaches the {kind} {_where(reading)}. Check the lamp, "
                "the lens cap and the filter.",
                retryable=not self._light.reads_back,
            )
        is_first_white = name and reading.role is Role.WHITE and not reading.repeat
        if is_first_white and level < _DIM_WHITE * self._policy.target * saturation:
            self._warn(
                f"The white fills only {level / saturation:.0%} of the range {_where(reading)}, so it will be "
                "noisy. Add light, or allow a longer exposure."
            )


def _where(reading: Reading) -> str:
    return f"at {reading.position.label} in {reading.exposure_s:g} s"
