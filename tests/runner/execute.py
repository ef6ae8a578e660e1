# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Runs one test program under a time limit, and leaves none of its processes behind."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from . import ktap
from .programs import CHECKOUT, Program

# svmdev-vm keeps a guest's time limit itself, and needs longer to boot and to describe a hang.
GUEST_ALLOWANCE = 600
GUEST_FAILURES = (123, 124, 125)
# See Documentation/guides/vm.md. An int3 that is the driver's doing would come again.
EMULATOR_FAULT = b"svmdev-vm: kernel splat: an int3"


def end_session(leader: int) -> None:
    """The harness gives each test a process group of its own, but they share the session."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(entry.name)) == leader:
                os.kill(int(entry.name), signal.SIGKILL)


def start_and_wait(program: Program, limit: int) -> int | None:
    """Returns the exit status, or None at the limit."""
    command = program.command
    if program.guest:
        command = [str(CHECKOUT / "tools/svmdev-vm"), *program.guest, "--timeout", str(limit),
                   "--", *command]
        limit += GUEST_ALLOWANCE
    program.log.parent.mkdir(parents=True, exist_ok=True)
    with program.log.open("wb") as log:
        try:
            process = subprocess.Popen(command, cwd=CHECKOUT, env=program.environment, stdout=log,
                                       stderr=log, stdin=subprocess.DEVNULL, start_new_session=True)
        except OSError as error:
            log.write(f"# {error}\n".encode())
            return 127
    try:
        return process.wait(limit)
    except subprocess.TimeoutExpired:
        return None
    finally:
        end_session(process.pid)
        process.wait()


def has_run_since_build(program: Program) -> bool:
    inputs = [Path(program.command[0]), *(program.build / "lib").rglob("*")]
    try:
        return (program.build / "cache").exists() and \
            program.log.stat().st_mtime > max(path.stat().st_mtime for path in inputs)
    except FileNotFoundError:
        return False


def accident(program: Program, status: int | None, text: str, limit: int) -> str:
    if status is None:
        return f"ran past its {limit} s"
    if program.guest and status in GUEST_FAILURES:
        return str(["the guest failed", *re.findall(r"^svmdev-vm: (.*)", text, re.M)][-1])
    if status < 0 or status > 128:
        return f"died of signal {abs(status) % 128}"
    return "could not be started" if status == 127 else ""


def run(program: Program, limit: int) -> tuple[list[ktap.Case], float]:
    if program.missing:
        return [ktap.skip("", program.missing)], 0
    start = time.monotonic()
    if program.warmer and not has_run_since_build(program.warmer):
        start_and_wait(program.warmer, limit)
    status = start_and_wait(program, limit)
    if program.guest and EMULATOR_FAULT in program.log.read_bytes():
        print("(again, after a fault in the emulator) ", end="", flush=True)
        status = start_and_wait(program, limit)
    text = program.log.read_text(errors="replace")
    cases = ktap.parse(text, status or 0, accident(program, status, text, limit))
    return cases, time.monotonic() - start
