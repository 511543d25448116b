"""The CPU and memory of a command with all its descendants, and of a server under load."""

import asyncio
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from arena.host import processes

TICK = 1 / os.sysconf("SC_CLK_TCK")


@dataclass
class Cost:
    cpu: float
    wall: float
    own_cpu: float
    """Of the first process alone."""
    peak_mib: float
    """Of the first process alone."""


def cost_of(command, allowed=(0,), **options):
    began, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    # Left a zombie until its own figures have been read.
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max(
            [peak, *(int(line.split()[1]) for line in status.splitlines() if "VmHWM" in line)]
        )
        time.sleep(0.02)
    own = cpu_of(process.pid)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in allowed, f"{command} exited with {process.returncode}"
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, own, peak / 1024)


def cpu_of(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * TICK


def chat_request():
    """About 3 kB: two messages and four tool schemas."""
    text = {"type": "string", "description": "A field of the order, as the customer gave it to us."}
    schema = {"type": "object", "properties": {f"field_{n}": text for n in range(6)}}
    tools = [
        {
            "type": "function",
            "function": {
                "name": f"tool_{n}",
                "description": "Does one thing. " * 2,
                "parameters": schema,
            },
        }
        for n in range(4)
    ]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hello"}]
    return json.dumps({"model": "gpt-4o-mini", "messages": messages, "tools": tools}).encode()


def server_cpu_per_request(pid, port, path, connections, requests=3840):
    body = chat_request()
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    data = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for _ in range(requests // connections):
            writer.write(data)
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert reply.startswith(b"http/1.1 200"), reply
            if b"content-length:" in reply:
                await reader.readexactly(int(reply.split(b"content-length:")[1].split()[0]))
            else:
                await reader.readuntil(b"\r\n0\r\n\r\n")
        writer.close()

    async def load():
        async with asyncio.timeout(300):
            await asyncio.gather(*(client() for _ in range(connections)))

    asyncio.run(load())  # Warm-up, for a peer's JIT above all.
    before = sum(map(cpu_of, processes.tree(pid)))
    asyncio.run(load())
    return (sum(map(cpu_of, processes.tree(pid))) - before) / requests
