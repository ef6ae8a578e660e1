# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Tells a clean run from a splat, a hang and a failed boot."""

import re
import signal
import sys

from .guest import Guest
from .options import FAILED_BOOT, HANG, SPLAT
from .qemu import has_kvm

# A bare call trace is no splat: the OOM killer and injected faults print them too.
SPLAT_START = re.compile(
    r"\[ *[0-9.]+\] (-+\[ cut here |BUG\b|WARNING: |Oops|UBSAN: |kernel BUG|Kernel panic"
    r"|general protection|INFO: (task|trying)|rcu: INFO: |watchdog: BUG|ODEBUG: )"
    r"|^unreferenced object ")
# TAINT_BAD_PAGE, TAINT_DIE, TAINT_WARN and TAINT_SOFTLOCKUP show even on a silenced console.
SPLAT_TAINTS = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14
LINES_SHOWN = 150


def fail(status: int, reason: str, lines: list[str]) -> int:
    print(*lines, f"svmdev-vm: {reason}", sep="\n", file=sys.stderr)
    return status


def judge(guest: Guest) -> int:
    """Reports a failure of the guest, and returns our exit status."""
    told = guest.told
    log = [line for line in guest.log.decode(errors="replace").splitlines() if line]
    tail = log[-LINES_SHOWN:]
    splat = next((index for index, line in enumerate(log) if SPLAT_START.search(line)), None)

    # A failed step of the init scripts ends in a panic, which only hides what they said.
    if "running" not in told and splat is not None and "Attempted to kill init" in log[splat]:
        tail, splat = log[:splat][-LINES_SHOWN:], None
    if "resumed" not in told or ("running" not in told and splat is None):
        why = "the guest did not come up in time" if guest.timed_out else "see the lines above"
        return fail(FAILED_BOOT, f"failed boot: {why}", tail)
    if splat is not None:
        stale = "] Oops: int3: " in log[splat] and not has_kvm(guest.options)
        why = "an int3, most likely the emulator's fault" if stale else "see the lines above"
        return fail(SPLAT, f"kernel splat: {why}", log[splat:splat + LINES_SHOWN])
    if told.get("unwritable") == "Broken pipe":
        return 128 + signal.SIGPIPE
    if "unwritable" in told:
        return fail(1, f"cannot write the command's output: {told['unwritable']}", [])
    if guest.timed_out and "status" in told:
        return fail(HANG, "hang: the guest did not shut down after the command", tail)
    if guest.timed_out:
        limit = guest.options.timeout
        return fail(HANG, f"hang: the command ran past its {limit} s (--timeout)", tail)
    if "stuck" in told:
        return fail(SPLAT, "kernel splat: svmdev.ko is in use though no process is left", tail)
    if "taint" not in told:
        return fail(SPLAT, "kernel splat: the guest stopped before its time", tail)
    if int(told["taint"]) & SPLAT_TAINTS:
        return fail(SPLAT, f"kernel splat: the kernel's taint is {told['taint']}", tail)
    return int(told["status"])
