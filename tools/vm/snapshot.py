# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Saved states of booted guests: an emulated guest resumes much sooner than it boots."""

import hashlib
import json
import os
import socket
from contextlib import suppress
from pathlib import Path

from . import qemu
from .options import Options

KEPT = 6
SAVE_LIMIT = 120


def place(options: Options, files: list[Path]) -> Path | None:
    """Where the snapshot of this machine belongs, or None if it is to boot afresh."""
    if qemu.has_kvm(options) or options.log or options.gdb or \
            not os.access(options.kernel_folder, os.W_OK):
        return None
    machine = qemu.machine(options)
    # The guest has measured the host's TSC, so a snapshot lasts until the host's next boot.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    shape = [machine, os.stat(machine[0]).st_mtime_ns, boot, options.swap, options.scratch,
             len(options.writable)]
    digest = hashlib.sha256(repr(shape).encode())
    for path in files:
        digest.update(path.read_bytes())
    return options.kernel_folder / f"{digest.hexdigest()[:16]}.snapshot"


def migrate(monitor: socket.socket, descriptor: int) -> bool:
    def send(command: str, **arguments: object) -> None:
        text = json.dumps({"execute": command, "arguments": arguments})
        socket.send_fds(monitor, [text.encode()], [descriptor] if command == "getfd" else [])

    monitor.settimeout(SAVE_LIMIT)
    send("qmp_capabilities")
    send("migrate-set-capabilities", capabilities=[{"capability": "events", "state": True}])
    send("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
    send("stop")
    send("getfd", fdname="snapshot")
    send("migrate", uri="fd:snapshot")
    for reply in map(json.loads, monitor.makefile()):
        status = reply.get("data", {}).get("status")
        if "error" in reply or status in ("completed", "failed"):
            return bool(status == "completed")
    return False


def save(monitor: socket.socket, path: Path) -> None:
    """A snapshot is only a short cut, so a failure such as a full disk is not reported."""
    with suppress(OSError), open(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o644)) as file:
        if migrate(monitor, file.fileno()):
            os.fsync(file.fileno())
            # Python calls linkat(), which can follow this link, only when given a descriptor.
            os.link(qemu.path_of(file.fileno()), path, src_dir_fd=file.fileno())
        for old in sorted(path.parent.glob("*.snapshot"), key=os.path.getmtime)[:-KEPT]:
            old.unlink()


def load(path: Path) -> int | None:
    try:
        os.utime(path)
        return os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return None
