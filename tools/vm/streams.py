# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Threads that carry bytes between a guest and us."""

import os
import queue
import select
import signal
import socket
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

LOG_LIMIT = 64 << 20
Events = queue.Queue[str]


def spawn(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def chunks(descriptor: int) -> Iterator[bytes]:
    with suppress(OSError):
        while select.select([descriptor], [], []) and (chunk := os.read(descriptor, 1 << 16)):
            yield chunk


def relay_input(port: socket.socket) -> None:
    with suppress(OSError):
        for chunk in chunks(0):
            port.sendall(chunk)
        port.shutdown(socket.SHUT_WR)


def relay_output(port: socket.socket, descriptor: int, events: Events) -> None:
    try:
        for chunk in chunks(port.fileno()):
            while chunk:
                # The caller may have left its descriptors non-blocking.
                select.select([], [descriptor], [])
                chunk = chunk[os.write(descriptor, chunk):]
    except OSError as error:
        events.put(f"unwritable {error.strerror}")


def record(console: socket.socket, log: bytearray, copy: int | None) -> None:
    for chunk in chunks(console.fileno()):
        if len(log) < LOG_LIMIT:
            log += chunk
        if copy is not None:
            os.write(copy, chunk)


def listen(control: socket.socket, events: Events) -> None:
    with suppress(OSError):
        for line in control.makefile(errors="replace"):
            events.put(line.strip())
    events.put("gone")


@contextmanager
def raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
