"""The MCP server's stdio end: `python mcp_stdio.py URL`. A framework starts it.

It hands each line to the harness, which keeps the ledger. It imports nothing of Arena.
"""

import os
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit


def relay(url: str) -> int:
    target, writing = urlsplit(url), threading.Lock()

    def answer(connection: HTTPConnection) -> None:
        try:
            reply = connection.getresponse().read()
        except OSError:
            os._exit(1)
        connection.close()
        with writing:
            sys.stdout.buffer.write(reply and reply + b"\n")
            sys.stdout.buffer.flush()

    for line in filter(bytes.strip, sys.stdin.buffer):
        connection = HTTPConnection(target.netloc)
        try:
            connection.request("POST", target.path, line)
        except OSError:
            return 1
        # A call that waited behind another would seem to begin later than it was sent.
        if b'"tools/call"' in line:
            threading.Thread(target=answer, args=[connection]).start()
        else:
            answer(connection)
    return 0


if __name__ == "__main__":
    sys.exit(relay(sys.argv[1]))
