"""Imports a module once, forks children that use it, and outlives none of them.

A fork of a process that has only imported is a fresh process at a fraction of the cost. When the
core goes away, however it does, the control socket closes and every descendant is killed.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from arena.host import legs, namespaces, processes, seccomp
from arena.host.boot import register
from arena.host.guard import Guard

ADAPTER_PACKAGE = "_arena_adapter"


def main(descriptor: int) -> None:
    control = socket.socket(fileno=descriptor)
    control.set_inheritable(False)
    processes.adopt_orphans()
    if received := _receive(control):
        ForkServer(control, received[0]).run()


class ForkServer:
    def __init__(self, control: socket.socket, config: dict[str, Any]) -> None:
        self.control, self.config = control, config
        self.guard = Guard()
        self.children: set[int] = set()

    def run(self) -> None:
        pid = os.getpid()
        try:
            with contextlib.suppress(ConnectionError):
                order = self._serve() if self._import() else None
                if order is not None:
                    self._become_child(*order)
        finally:
            if os.getpid() == pid:
                self._clear_up()

    def _import(self) -> bool:
        self.guard.ports.update(self.config["ports"])
        self.guard.install()
        if "folder" in self.config:
            register(ADAPTER_PACKAGE, Path(self.config["folder"]))
        processes.die_with_parent()  # An import that hangs cannot notice the socket closing.
        try:
            if self.config.get("warm"):
                self._module()
            for part in self.config.get("parts", ()):
                with contextlib.suppress(Exception):
                    self._module(part)
            for name in self.config["preload"]:
                with contextlib.suppress(ImportError):  # Another release may lack it.
                    importlib.import_module(name)
        except BaseException:
            self._send({"failed": legs.describe_failure()})
            return False
        finally:
            processes.die_with_parent(False)
        gc.freeze()  # Collections in a child would otherwise copy every page.
        self._send({"threads": threading.active_count() > 1})
        return True

    def _module(self, file: str = "") -> ModuleType:
        name = ".".join(Path(file or self.config["module"]).with_suffix("").parts)
        return importlib.import_module(f"{ADAPTER_PACKAGE}.{name}")

    def _serve(self) -> tuple[dict[str, Any], list[int]] | None:
        """Returns an order in a child that was forked for it, and None once the core has gone."""
        woken, wake = socket.socketpair()
        wake.setblocking(False)
        signal.set_wakeup_fd(wake.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            ready, _, _ = select.select([self.control, woken], [], [])
            if woken in ready:
                woken.recv(4096)
                self._reap()
            if self.control not in ready:
                continue
            if (received := _receive(self.control)) is None:
                return None
            order, descriptors = received
            if (pid := os.fork()) == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for unused in (woken, wake, self.control):
                    unused.close()
                return order, descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            self.children.add(pid)
            self._send({"started": pid})

    def _reap(self) -> None:
        ended = []
        with contextlib.suppress(ChildProcessError):
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] in self.children:
                    self.children.remove(reaped[0])
                    processes.kill_group(reaped[0])
                    ended.append(reaped)
        # A living child adopts its own orphans, so any that came here have lost their worker.
        for orphan in set(processes.children(os.getpid())) - self.children:
            processes.kill_tree(orphan)
        for pid, status in ended:
            with contextlib.suppress(ConnectionError):
                self._send({"exited": pid, "status": os.waitstatus_to_exitcode(status)})

    def _clear_up(self) -> NoReturn:
        while remaining := processes.children(os.getpid()):
            for pid in remaining:
                processes.kill_tree(pid)
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(pid, 0)
        shutil.rmtree(self.config["scratch"], ignore_errors=True)
        os._exit(0)

    def _become_child(self, order: dict[str, Any], descriptors: list[int]) -> None:
        os.setsid()
        processes.adopt_orphans()
        inbox, outbox, log, *channel = descriptors
        for target in (1, 2):
            os.dup2(outbox if order.get("merged") else log, target)
        os.close(log)
        _confine(order, channel)
        processes.die_with_parent()
        os.chdir(order["cwd"])
        os.environ.update(order["env"])
        tempfile.tempdir = None
        self.guard.ports.update(filter(None, [order["port"]]))
        for descriptor in (inbox, outbox):
            os.set_inheritable(descriptor, False)
        if order["command"]:
            _execute(order["command"], inbox, outbox)
        self._run_module(order, legs.Channel(inbox, outbox))

    def _run_module(self, order: dict[str, Any], channel: legs.Channel) -> None:
        self.guard.report = lambda address: channel.send({"blocked": address})
        try:
            module = self._module()
        except BaseException:
            channel.send({"failed": legs.describe_failure()})
            return
        channel.send({"ready": True})
        if order["port"]:
            module.serve(order["port"])
        else:
            legs.serve(module, channel, self.guard)

    def _send(self, message: dict[str, Any]) -> None:
        self.control.sendall(json.dumps(message).encode() + b"\n")


def _confine(order: dict[str, Any], channels: list[int]) -> None:
    """A child that cannot be confined as ordered goes no further."""
    try:
        if "join" in order:
            namespaces.join(order["join"])
        for descriptor in channels:
            with socket.socket(fileno=descriptor) as channel:
                if "hold" in order:
                    namespaces.hold(order["hold"], channel)
                seccomp.install(channel)
    except BaseException as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(126)


def _execute(command: list[str], inbox: int, outbox: int) -> NoReturn:
    os.dup2(inbox, 0)
    os.dup2(outbox, 1)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError:
        traceback.print_exc(limit=0, file=sys.stderr)
        os._exit(127)


def _receive(control: socket.socket) -> tuple[dict[str, Any], list[int]] | None:
    header, descriptors, _, _ = socket.recv_fds(control, 4, 4)
    if not header:
        return None
    return json.loads(control.recv(int.from_bytes(header), socket.MSG_WAITALL)), descriptors
