"""A JSON server on loopback, which logs what it is asked."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

Parameters = dict[str, list[str]]


@dataclass(frozen=True)
class Raw:
    """A reply that is not plain JSON with status 200."""

    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Raw(0)
"""Close the connection, and send nothing."""


class Server:
    """A JSON server that logs its `calls`. `script` may answer in place of `reply`, or return None."""

    def __init__(self, delay: float = 0) -> None:
        self.delay, self._is_closed = delay, False
        self.script: Callable[[str, Any], Any] = lambda _path, _asked: None
        self.calls: list[tuple[str, Any, dict[str, str]]] = []
        self.connections: set[int] = set()
        """The port of each connection that has brought a request."""
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def handle(self) -> None:
                with suppress(OSError):  # The caller may have given up.
                    super().handle()

            def do_GET(self) -> None:
                outer._serve(self, parse_qs(urlsplit(self.path).query))

            def do_POST(self) -> None:
                outer._serve(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

            def log_message(self, *_: object) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._http.request_queue_size = 128
        self._http.server_bind()
        self._http.server_activate()
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self._is_closed = True
        self._http.shutdown()
        self._http.server_close()

    def reply(self, path: str, asked: Any) -> Any:
        return Raw(404)

    def _serve(self, request: BaseHTTPRequestHandler, asked: Any) -> None:
        if self._is_closed:  # A connection that was kept open outlives the listening socket.
            request.close_connection = True
            return
        path = urlsplit(request.path).path
        self.connections.add(request.client_address[1])
        self.calls.append((path, asked, {name.lower(): value for name, value in request.headers.items()}))
        time.sleep(self.delay)
        reply = self.script(path, asked)
        reply = self.reply(path, asked) if reply is None else reply
        raw = reply if isinstance(reply, Raw) else Raw(200, json.dumps(reply).encode())
        usual = {"Content-Type": "application/json", "Content-Length": str(len(raw.body))}
        headers = usual | raw.headers
        request.close_connection |= raw is HANG_UP or headers["Content-Length"] != usual["Content-Length"]
        if raw is not HANG_UP:
            request.send_response(raw.status)
            for name, value in headers.items():
                request.send_header(name, value)
            request.end_headers()
            request.wfile.write(raw.body)
