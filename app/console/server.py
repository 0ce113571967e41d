"""Serving the console, and making the bench safe when the server stops."""

import gc
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from nicegui import ui

from ...acquisition.signals import endings_as_interrupts
from ...base import InputError
from ...instruments import InstrumentError
from .bench.job import stop_bench
from .bench.page import BenchPage
from .bench.state import BenchState
from .coatings.page import CoatingsPage
from .coatings.state import CoatingsState
from .folder import Folder
from .guard import HOST, Guard
from .jobs import Console
from .masters.page import MastersPage
from .masters.state import MastersState
from .page import Page
from .painting.page import PaintingPage
from .painting.state import PaintingState
from .process.page import ProcessPage
from .process.state import ProcessState
from .state import State
from .widgets.bar import PAGE_TITLES

_PAGES: dict[type[State], type[Page[Any, Any]]] = {
    BenchState: BenchPage,
    ProcessState: ProcessPage,
    PaintingState: PaintingPage,
    CoatingsState: CoatingsPage,
    MastersState: MastersPage,
}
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
            f"Port {port} is in use or not allowed. Choose another, or leave out `port=`."
        ) from None
    port, token, console = listener.getsockname()[1], secrets.token_urlsafe(24), Console(Folder(root))
    config = uvicorn.Config(
        Guard(_app(console, token), token, port),
        log_level="error",
        proxy_headers=False,
        ws_per_message_deflate=False,  # Pictures are compressed already.
        timeout_graceful_shutdown=1,
    )
    gc.freeze()  # What is loaded by now stays, and the collector need not go over it again during a click.
    with endings_as_interrupts():
        try:
            say(f"Open http://{HOST}:{port}/?token={token}\nCtrl-C stops it, and turns the light off.")
            uvicorn.Server(config).run([listener])
        finally:
            listener.close()
            _make_safe(console, say)


def _make_safe(console: Console, say: Callable[[str], None]) -> None:
    """A second Ctrl-C must not cut this short. It cannot hang, for every device has its deadlines."""
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        if console.running(BenchState):
            with suppress(OSError):  # The terminal may be gone.
                say("Turning the light off after the reading under way.")
        if fault := stop_bench(console):
            raise InstrumentError(fault)
    finally:
        signal.signal(signal.SIGINT, previous)


def _add_page(console: Console, kind: type[State]) -> None:
    @ui.page(kind.path, title=f"{PAGE_TITLES[kind.path]} · spectrarig")
    async def open_page(request: Request) -> None:
        query = request.url.query
        state = kind.from_query(query) if query else console.last_states.get(kind.path, kind())
        await _PAGES[kind](console, state).open()


def _app(console: Console, token: str) -> FastAPI:
    for kind in _PAGES:
        _add_page(console, kind)
    style, script = (
        files(__package__).joinpath(f"console.{end}").read_text("utf-8") for end in ("css", "js")
    )
    ui.add_css(style, shared=True)
    ui.add_head_html(f"<script>{script}</script>", shared=True)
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
