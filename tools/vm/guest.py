# SPDX-License-Identifier: GPL-2.0 OR MIT
"""One guest's life: starts QEMU, relays the streams, and keeps the time limits."""

import os
import queue
import signal
import socket
import subprocess
import tempfile
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from . import initramfs, qemu
from .options import Options

# The script 'supervise' knows the ports by their order.
PORTS = ["control", "stdin", "stdout", "stderr"]
BOOT_LIMIT = 180
SHUTDOWN_LIMIT = 180
DESCRIBE_LIMIT = 10
LOG_LIMIT = 64 << 20


@dataclass
class Outcome:
    # What the guest has told us: running, status, stuck, taint.
    told: dict[str, str] = field(default_factory=dict)
    timed_out: bool = False
    # The guest's console, and QEMU's own messages.
    log: bytearray = field(default_factory=bytearray)


def spawn(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def chunks(descriptor: int) -> Iterator[bytes]:
    with suppress(OSError):
        while chunk := os.read(descriptor, 1 << 16):
            yield chunk


def relay_input(port: socket.socket) -> None:
    with suppress(OSError):
        for chunk in chunks(0):
            port.sendall(chunk)
        port.shutdown(socket.SHUT_WR)


def relay_output(port: socket.socket, descriptor: int, events: "queue.Queue[str]") -> None:
    try:
        for chunk in chunks(port.fileno()):
            while chunk:
                chunk = chunk[os.write(descriptor, chunk):]
    except OSError as error:
        events.put(f"unwritable {error.strerror}")


def record(console: socket.socket, log: bytearray, copy: int | None) -> None:
    for chunk in chunks(console.fileno()):
        if len(log) < LOG_LIMIT:
            log += chunk
        if copy is not None:
            os.write(copy, chunk)


def listen(control: socket.socket, events: "queue.Queue[str]") -> None:
    with suppress(OSError):
        for line in control.makefile(errors="replace"):
            events.put(line.strip())
    events.put("gone")


@contextmanager
def raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    signal.signal(signal.SIGTERM, lambda number, _: exit(128 + number))
    tty.setraw(0)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def make_disks(options: Options, stack: ExitStack) -> list[int]:
    disks = []
    for size in filter(None, [options.swap, options.scratch]):
        disks.append(stack.enter_context(tempfile.TemporaryFile()).fileno())
        os.ftruncate(disks[-1], size << 20)
    if options.scratch:
        initramfs.output_of(initramfs.program("mkfs.ext4", "e2fsprogs"), "-q", "-b", "4096",
                            "-E", "assume_storage_prezeroed=1",
                            f"/proc/{os.getpid()}/fd/{disks[-1]}")
    return disks


def start(options: Options, stack: ExitStack) -> dict[str, socket.socket]:
    """Returns our ends of the console and the ports. Closing the stack ends QEMU."""
    names = PORTS + (["terminal"] if options.terminal else [])
    pairs = {name: socket.socketpair() for name in ["console", *names]}
    ports = {name: pairs[name][1].fileno() for name in names}
    console = pairs["console"][1].fileno()
    disks = make_disks(options, stack)
    with tempfile.TemporaryFile() as archive:
        initramfs.write(archive, options)
        process = subprocess.Popen(
            qemu.command(options, archive.fileno(), disks, console, ports),
            stdin=subprocess.DEVNULL, stdout=console, stderr=console, start_new_session=True,
            pass_fds=[archive.fileno(), console, *disks, *ports.values()])
    stack.callback(process.wait)
    stack.callback(process.kill)
    for _, theirs in pairs.values():
        theirs.close()
    return {name: ours for name, (ours, _) in pairs.items()}


def await_word(word: str, limit: int, events: "queue.Queue[str]", outcome: Outcome) -> bool:
    """False if the guest or the time ends first."""
    while word not in outcome.told:
        if "gone" in outcome.told or "unwritable" in outcome.told:
            return False
        try:
            name, _, value = events.get(timeout=limit or None).partition(" ")
        except queue.Empty:
            outcome.timed_out = True
            return False
        outcome.told[name] = value
    return True


def follow(options: Options, ends: dict[str, socket.socket], events: "queue.Queue[str]",
           outcome: Outcome) -> None:
    if not await_word("running", BOOT_LIMIT, events, outcome):
        return
    # In the background, a read from the terminal then fails where it would stop us.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    spawn(relay_input, ends["terminal" if options.terminal else "stdin"])
    if await_word("status", options.timeout, events, outcome):
        await_word("gone", SHUTDOWN_LIMIT, events, outcome)
    if outcome.timed_out:
        with suppress(OSError):
            ends["control"].sendall(b"describe\n")
        await_word("described", DESCRIBE_LIMIT, events, Outcome())


def run(options: Options) -> Outcome:
    outcome = Outcome()
    events: queue.Queue[str] = queue.Queue()
    copy = options.log and os.open(options.log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    with ExitStack() as stack:
        ends = start(options, stack)
        spawn(listen, ends["control"], events)
        readers = [
            spawn(record, ends["console"], outcome.log, copy),
            spawn(relay_output, ends["terminal" if options.terminal else "stdout"], 1, events),
            spawn(relay_output, ends["stderr"], 2, events),
        ]
        if options.terminal:
            stack.enter_context(raw_terminal())
        follow(options, ends, events, outcome)
    for reader in readers:
        reader.join()
    return outcome
