"""Who may reach the console."""

from contextlib import closing
from http.client import HTTPConnection


def test_requests_need_the_token_and_our_own_host_and_origin(server):
    from nicegui import __version__

    def status(path, **headers):
        with closing(HTTPConnection(server.host)) as connection:
            connection.request(
                "GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()}
            )
            with connection.getresponse() as response:
                return response.status

    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Version": "13"}
    upgrade["Sec_WebSocket_Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    assert server.host.startswith("127.0.0.1:")
    assert status(f"/?token={server.token}") == 307
    assert status(f"/?token={server.token[:-1]}") == status("/?token=%C3%A9") == 403
    for path, headers, allowed in (
        ("/", {}, 200),
        (f"/_nicegui/{__version__}/static/nicegui.js", {}, 200),
        ("/_nicegui_ws/socket.io/?EIO=4&transport=polling", {}, 200),
        ("/_nicegui_ws/socket.io/?EIO=4&transport=websocket", upgrade, 101),
    ):
        ours = f"/{server.token}{path}"
        assert status(ours, Origin=f"http://{server.host}", **headers) == allowed
        assert status(path, **headers) == 403
        assert status(f"/{server.token}x{path}", **headers) == 403
        assert status(ours, Host="example.invalid", **headers) == 403
        for origin in ("http://example.invalid", "http://127.0.0.1", "null"):
            assert status(ours, Origin=origin, **headers) == 403


def test_a_port_in_use_is_refused(server, cli):
    assert "is in use" in cli("console", "--port", server.host.partition(":")[2], status=2)
