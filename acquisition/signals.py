"""Treating every polite way of ending a program as Ctrl-C, so that the lights go off first."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_ENDINGS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
"""A kill, a closed terminal, Ctrl-\\ and Ctrl-Break."""
_WINDOW_CLOSED = (2, 5, 6)
"""Windows' events for a closed console, logging off and shutting down."""
_CLOSING_GRACE_S = 4.5
"""Windows ends the process five seconds after its console is closed."""


@contextmanager
def endings_as_interrupts() -> Iterator[None]:
    """Within the block, the first such signal raises KeyboardInterrupt, and later ones let the clean-up finish.

    A signal that the program ignores or handles itself, as under `nohup`, is left alone.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    is_ending = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal is_ending
        if not is_ending:
            is_ending = True
            raise KeyboardInterrupt

    with ExitStack() as restore:
        for number in (getattr(signal, name) for name in _ENDINGS if hasattr(signal, name)):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, interrupt)
                restore.callback(signal.signal, number, signal.SIG_DFL)
        restore.enter_context(_surviving_a_closed_window())
        yield


@contextmanager
def _surviving_a_closed_window() -> Iterator[None]:
    """Windows ends the process as soon as its handler returns, so this one waits for the block to end."""
    if sys.platform != "win32":
        yield
    else:
        import ctypes

        has_ended = threading.Event()

        def on_event(event: int) -> bool:
            if event in _WINDOW_CLOSED:
                signal.raise_signal(signal.SIGINT)
                has_ended.wait(_CLOSING_GRACE_S)
            return False

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(on_event)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            has_ended.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
