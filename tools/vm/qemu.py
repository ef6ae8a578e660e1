# SPDX-License-Identifier: GPL-2.0 OR MIT
"""The QEMU process and the machine that it emulates."""

import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import initramfs
from .host import output_of, program
from .options import NATIVE_ARCH, Options

# The script 'init' knows the ports by their order.
PORTS = ["control", "stdin", "stdout", "stderr", "terminal"]
Sockets = dict[str, socket.socket]


@dataclass
class Board:
    """What differs between the processors."""
    program: str
    package: str
    machine: str
    emulated_cpu: str
    parameters: list[str]
    devices: list[str]


BOARDS = {
    "x86_64": Board(
        "qemu-system-x86_64", "qemu-system-x86",
        "q35,sata=off,smbus=off,i8042=off,vmport=off,smm=off",
        # 'rep movsb' would copy a byte at a time, and a fifth level slows each page walk.
        "max,erms=off,la57=off",
        # A busy host stalls the guest, which would then distrust its clocks, or time them for long.
        ["console=ttyS0", "reboot=triple", "noreplace-smp", "tsc=reliable", "no_timer_check",
         "lpj=10000000"],
        # Guests that start from one snapshot must not share their random numbers.
        ["-device", "vmgenid"]),
    # 'max' would sign every return address, which is very slow to emulate.
    "arm64": Board("qemu-system-aarch64", "qemu-system-arm", "virt,gic-version=3", "neoverse-n1",
                   ["console=ttyAMA0"], []),
}


def has_kvm(options: Options) -> bool:
    if options.arch != NATIVE_ARCH:
        return False
    if options.arch == "x86_64" and \
            not re.search(r"^flags\s*:.* (vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.M):
        return False
    try:
        os.close(os.open("/dev/kvm", os.O_RDWR))
    except OSError:
        return False
    return True


def kernel_parameters(options: Options) -> str:
    return " ".join([
        *BOARDS[options.arch].parameters, f"loglevel={8 if options.log else 5}", "printk.time=1",
        "oops=panic", "panic=-1",
        # The script 'supervise' starts the other CPUs, and says why.
        "maxcpus=1",
        "mitigations=off", "cryptomgr.notests",
        *(["kmemleak=on"] if options.kmemleak else []),
        *(["nokaslr"] if options.gdb else []),
        *([] if options.module else [f"svmdev.{setting}" for setting in options.module_param]),
        *options.append,
    ])


def machine(options: Options) -> list[str]:
    board = BOARDS[options.arch]
    accel, cpu = ("kvm", "host") if has_kvm(options) else ("tcg,thread=multi", board.emulated_cpu)
    words = [
        program(board.program, board.package),
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
        "-machine", board.machine, *board.devices,
        "-accel", accel, "-cpu", cpu, "-smp", str(options.cpus), "-m", str(options.memory),
        "-kernel", str(options.kernel_folder.resolve() / "vmlinux"),
        "-append", kernel_parameters(options),
        # A snapshot is taken of a paused guest, and must not resume as one.
        "-global", "migration.store-global-state=off",
        "-serial", "chardev:console", "-mon", "monitor,mode=control",
        "-device", f"virtio-serial-pci,max_ports={len(PORTS) + 1}",
    ]
    for number, name in enumerate(PORTS, start=1):
        kind = "virtconsole" if name == "terminal" else "virtserialport"
        words += ["-device", f"{kind},chardev={name},nr={number}"]
    return words


def share(tag: str, path: Path, readonly: str) -> list[str]:
    quoted = str(path).replace(",", ",,")
    return ["-fsdev",
            f"local,id={tag},security_model=none,multidevs=remap,readonly={readonly},path={quoted}",
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"]


def shares(options: Options) -> list[str]:
    words = share("host", Path("/"), readonly="on")
    if options.root:
        words += share("foreign", options.root, readonly="on")
    for index, path in enumerate(options.writable):
        words += share(f"writable{index}", path, readonly="off")
    return words


def path_of(descriptor: int) -> str:
    """Our files have no names, so that nothing is left however we end."""
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def disks(options: Options, stack: ExitStack) -> list[str]:
    words = []
    for size in filter(None, [options.swap, options.scratch]):
        disk = path_of(stack.enter_context(tempfile.TemporaryFile()).fileno())
        os.truncate(disk, size << 20)
        words += ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
    if options.scratch:
        output_of(program("mkfs.ext4", "e2fsprogs"), "-q", "-b", "4096",
                  "-E", "assume_storage_prezeroed=1", disk)
    return words


@contextmanager
def running(options: Options, files: list[Path], snapshot: int | None) -> Iterator[Sockets]:
    """Boots with these first files, or resumes a snapshot. Yields our ends of QEMU's streams."""
    pairs = {name: socket.socketpair() for name in ["console", "monitor", *PORTS]}
    theirs = {name: pair[1].fileno() for name, pair in pairs.items()}
    with ExitStack() as stack:
        words = [program("setpriv", "util-linux"), "--pdeathsig", "KILL", *machine(options),
                 *shares(options), *disks(options, stack)]
        for name, number in theirs.items():
            words += ["-chardev", f"socket,id={name},fd={number}"]
        ours = {name: pair[0] for name, pair in pairs.items()}
        if options.gdb:
            ours["gdb"] = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            theirs["gdb"] = ours["gdb"].fileno()
            words += ["-chardev", f"socket,id=gdb,fd={theirs['gdb']},server=on,wait=off,nodelay=on",
                      "-gdb", "chardev:gdb"]
        if snapshot is None:
            archive = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            archive.write(initramfs.archive(files))
            words += ["-initrd", path_of(archive.fileno())]
        else:
            words += ["-incoming", f"fd:{snapshot}"]
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=theirs["console"], stderr=theirs["console"],
            start_new_session=True, pass_fds=[*theirs.values(), *filter(None, [snapshot])])
        stack.callback(process.wait)
        stack.callback(process.kill)
        for _, end in pairs.values():
            end.close()
        yield ours
