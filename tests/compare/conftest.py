import asyncio
import os
import threading
from http.server import ThreadingHTTPServer

import pytest

from arena.subjects.uv import find_uv
from tests.compare.toys import Index, write_accents, write_toy


@pytest.fixture(scope="session")
def index_server(tmp_path_factory):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Index)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.cache, server.uv = tmp_path_factory.mktemp("cache"), asyncio.run(find_uv())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def index(index_server, monkeypatch):
    """Makes the toy index the only one that uv knows."""
    index_server.asked, index_server.refused = [], set()
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(index_server.uv.parent), prepend=os.pathsep)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{index_server.url}/simple")
    monkeypatch.setenv("UV_CACHE_DIR", str(index_server.cache / "uv-cache"))
    monkeypatch.setenv("ARENA_CACHE", str(index_server.cache))
    return index_server


@pytest.fixture
def toy(index, tmp_path):
    return write_toy(tmp_path / "toy")


@pytest.fixture
def accents(tmp_path):
    return write_accents(tmp_path / "accents")
