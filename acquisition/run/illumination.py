"""Letting light onto the target and keeping it off, and counting how long each object has had it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...base import InputError
from ...instruments import Clock, Device, Selector, Shutter
from ...storage import Reading, Role
from ...storage.scan.readings import Step
from ..config.session import Session


class Illumination:
    """A rig's shutter, and its light sources: the selectors that can go dark. It needs at least one.

    `lit_s` and `ultraviolet_s` are each object's time under any light and under ultraviolet, by its name.
    """

    def __init__(self, session: Session, devices: Mapping[str, Device], clock: Clock) -> None:
        self._setups, self._clock = session.setups, clock
        self._limit_s = session.plan.exposure.max_ultraviolet_s
        self._shutter = next((each for each in devices.values() if isinstance(each, Shutter)), None)
        self._sources = {
            name: each
            for name, each in devices.items()
            if isinstance(each, Selector) and each.dark is not None
        }
        if not self._shutter and not self._sources:
            raise InputError(
                "Nothing in the rig can keep the light out for darks. Add a [shutter], or name a `dark` preset."
            )
        self.reads_back = all(each.reads_back for each in self._sources.values())
        """If not, only a frame can tell whether a light obeyed."""
        self.switch_s = sum(each.move_s for each in self._sources.values())
        self.lit_s: dict[str, float] = defaultdict(float)
        self.ultraviolet_s: dict[str, float] = defaultdict(float)
        # None where it is not known: at the start, and after a fault.
        self._is_open: bool | None = None
        self._are_sources_on: bool | None = None
        self._lit: Step | None = None
        self._counted_s = 0.0

    def switch_on(self, step: Step) -> None:
        self._count()
        if not self._are_sources_on or self._lit is None or self._lit.position.setup != step.position.setup:
            self._lit, self._are_sources_on = None, None
            for name, source in self._sources.items():
                source.select(self._setups[step.position.setup or ""].settings[name])
            self._are_sources_on = True
        self._set_shutter(True)
        self._lit, self._counted_s = step, self._clock.now_s()

    def switch_off(self, *, keep_shutter_open: bool = False) -> None:
        self._count()
        self._lit = None
        if not keep_shutter_open:
            self._set_shutter(False)
        if self._are_sources_on is not False:
            self._are_sources_on = None
            for source in self._sources.values():
                assert source.dark is not None
                source.select(source.dark)
            self._are_sources_on = False

    def confirm(self) -> None:
        """Raise if a button or an interlock has changed the light since it was switched."""
        if self._shutter:
            self._shutter.confirm(self._lit is not None)
        if self._lit:
            for name, source in self._sources.items():
                source.confirm(self._setups[self._lit.position.setup or ""].settings[name])

    def make_safe(self) -> None:
        """Go dark as far as the devices allow. Never raises; they try again, and report, when let go."""
        self._count()
        self._lit, self._is_open, self._are_sources_on = None, None, None
        for device in (self._shutter, *self._sources.values()):
            if device:
                device.make_safe()

    def forget(self) -> None:
        """After a fault, trust nothing that was commanded before it."""
        self._is_open = self._are_sources_on = None

    def is_ultraviolet(self, step: Step | Reading) -> bool:
        setup = self._setups.get(step.position.setup or "")
        return setup is not None and setup.is_ultraviolet

    def count_earlier(self, readings: Iterable[Reading], readout_s: float) -> None:
        """A resumed or retaken scan's objects have had some ultraviolet already."""
        for each in readings:
            if each.role is Role.OBJECT and self.is_ultraviolet(each):
                self.ultraviolet_s[each.target] += each.exposure_s + readout_s

    def require_allowance(self, step: Step, more_s: float) -> None:
        """Refuse to give an object more ultraviolet than the plan allows."""
        if self._limit_s is None or step.role is not Role.OBJECT or not self.is_ultraviolet(step):
            return
        self._count()
        if (spent_s := self.ultraviolet_s[step.target]) + more_s > self._limit_s:
            raise InputError(
                f"'{step.target}' would spend {spent_s + more_s:.3g} s under ultraviolet, and the plan allows "
                f"{self._limit_s:g} s. Raise exposure.max_ultraviolet_s, and continue with `resume=True`."
            )

    def _set_shutter(self, is_open: bool) -> None:
        if self._shutter and self._is_open != is_open:
            self._is_open = None
            self._shutter.set_open(is_open)
            self._is_open = is_open

    def _count(self) -> None:
        if self._lit and self._lit.role is Role.OBJECT:
            now_s = self._clock.now_s()
            self.lit_s[self._lit.target] += now_s - self._counted_s
            if self.is_ultraviolet(self._lit):
                self.ultraviolet_s[self._lit.target] += now_s - self._counted_s
            self._counted_s = now_s
