"""The check that every request passes, websockets and static files included, before any page sees it."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

HOST = "127.0.0.1"

_HEADERS = {
    # Vue compiles its templates in the page, hence the two "unsafe" sources. No other site is among them.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """`/?token=TOKEN` leads to `/TOKEN/`, under which everything is served.

    A cookie would not do: browsers send it to every port of a host, and so to every other local server.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        # Browsers leave out the default port.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._app if scope["type"] == "lifespan" else self._answer(scope)
        await answer(scope, receive, send_guarded)

    def _answer(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host = headers.get("host")
        is_ours = host in self._hosts and headers.get("origin") in (None, f"http://{host}")
        if is_ours and self._is_token(scope["path"].removeprefix("/").partition("/")[0]):
            return self._app
        if scope["type"] == "websocket":
            return WebSocketClose(1008)
        if is_ours and self._is_token(QueryParams(scope["query_string"]).get("token", "")):
            return RedirectResponse(f"/{self._token}/")
        return PlainTextResponse("Refused. Open the whole address that `spectrarig console` printed.", 403)

    def _is_token(self, given: str) -> bool:
        return compare_digest(given.encode(errors="replace"), self._token.encode())
