"""Serving the console, and making the bench safe when the server stops."""

import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import ui

from ...base import InputError
from ...instruments import InstrumentError
from ...spectra import rgb_weights, wavelength_grid
from .bench import BenchPage
from .coatings import CoatingsPage
from .desk import Desk
from .folder import Folder
from .guard import HOST, Guard
from .painting import PaintingPage
from .process import ProcessPage

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="3" fill="#333"/>'
    '<path d="M2 12C6 12 6 4 9 4s2 5 5 5" fill="none" stroke="#8fb8de" stroke-width="2"/></svg>'
)


def serve(root: Path, port: int, say: Callable[[str], None]) -> None:
    """Run until interrupted, once in a process. The first thing it will `say` is the address to open."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError:
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another, or leave out --port."
        ) from None
    port, token, desk = listener.getsockname()[1], secrets.token_urlsafe(24), Desk(Folder(root))
    config = uvicorn.Config(
        Guard(_app(desk, token), token, port),
        log_level="error",
        proxy_headers=False,
        ws_per_message_deflate=False,  # Pictures are compressed already.
        timeout_graceful_shutdown=1,
    )
    # Colorimetry takes a second or two to load, which is better spent now than at the first click.
    rgb_weights(wavelength_grid(400, 700, 10))
    # A polite kill, or closing the terminal, should close the shutter just as Ctrl-C does.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP", "SIGBREAK") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    try:
        say(f"Open http://{HOST}:{port}/?token={token}\nCtrl-C stops it, and closes the shutter.")
        uvicorn.Server(config).run([listener])
    finally:
        listener.close()
        _make_safe(desk, say)


def _make_safe(desk: Desk, say: Callable[[str], None]) -> None:
    """A second Ctrl-C must not cut this short. It cannot hang, for every device has its deadlines."""
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        if desk.running:
            with suppress(OSError):  # The terminal may be gone.
                say("Closing the shutter after the reading under way.")
        if fault := desk.close():
            raise InstrumentError(fault)
    finally:
        signal.signal(signal.SIGINT, previous)


def _app(desk: Desk, token: str) -> FastAPI:
    @ui.page("/", title="Bench · spectrarig", response_timeout=60)
    async def bench() -> None:
        await BenchPage(desk).open()

    @ui.page("/process", title="Process · spectrarig")
    async def process(file: str = "") -> None:
        await ProcessPage(desk).open(file)

    @ui.page("/painting", title="Painting · spectrarig")
    async def painting(file: str = "") -> None:
        await PaintingPage(desk).open(file)

    @ui.page("/coatings", title="Coatings · spectrarig")
    async def coatings(file: str = "") -> None:
        await CoatingsPage(desk).open(file)

    ui.add_css(files(__package__).joinpath("console.css").read_text("utf-8"), shared=True)
    app = FastAPI(openapi_url=None)
    ui.run_with(
        app,
        mount_path=f"/{token}",
        favicon=_ICON,
        dark=True,
        language="en-GB",
        tailwind=False,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return app
