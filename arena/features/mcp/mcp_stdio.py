"""The MCP server's stdio end: `python mcp_stdio.py URL`. A framework starts it.

It hands each line to the harness, which keeps the ledger. It imports nothing of Arena.
"""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit


def relay(url: str) -> int:
    target = urlsplit(url)
    connection = HTTPConnection(target.netloc)
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            connection.request("POST", target.path, line)
            reply = connection.getresponse().read()
        except OSError:
            return 1
        if reply:
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()
    return 0


if __name__ == "__main__":
    sys.exit(relay(sys.argv[1]))
