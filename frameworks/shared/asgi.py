"""Runs a framework's ASGI app under uvicorn, as its docs do, on a free loopback port."""

import socket
import threading
import time
from typing import Any

import uvicorn

from arena.adapter import Serving, Stopped

HOST = "127.0.0.1"


class Listener:
    """Bound before the app is built, since an A2A card holds the server's address."""

    def __init__(self) -> None:
        self._socket = socket.create_server((HOST, 0))
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"

    def serve(self, app: Any, path: str = "/") -> Serving:
        # Not uvloop, whose connections would not pass through the worker's guard.
        server = uvicorn.Server(uvicorn.Config(app, loop="asyncio", log_level="warning"))
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        thread.start()
        while not server.started:
            if not thread.is_alive():
                raise Stopped("its app failed to start")
            time.sleep(0.005)
        return Serving(self.url + path)
