# SPDX-License-Identifier: GPL-2.0 OR MIT
"""QEMU's command line."""

import os
import re
from pathlib import Path

from .initramfs import program
from .options import Options


def has_kvm() -> bool:
    flagged = re.search(r"^flags\s*:.* (vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.M)
    try:
        os.close(os.open("/dev/kvm", os.O_RDWR))
    except OSError:
        return False
    return bool(flagged)


def processor() -> list[str]:
    if has_kvm():
        return ["-accel", "kvm", "-cpu", "host"]
    # Emulated, 'rep movsb' copies a byte at a time, and a fifth level slows each page walk.
    return ["-accel", "tcg,thread=multi", "-cpu", "max,erms=off,la57=off"]


def kernel_parameters(options: Options) -> str:
    return " ".join([
        "console=ttyS0", f"loglevel={8 if options.log else 5}", "printk.time=1",
        "oops=panic", "panic=-1",
        # The script 'supervise' starts the other CPUs, and says why.
        "maxcpus=1", "noreplace-smp",
        # A busy host stalls the guest, which would then distrust its clocks.
        "tsc=reliable", "no_timer_check",
        "mitigations=off", "cryptomgr.notests",
        *(["kmemleak=on"] if options.kmemleak else []),
        *options.append,
    ])


def share(tag: str, path: Path, access: str) -> list[str]:
    quoted = str(path).replace(",", ",,")
    return ["-fsdev", f"local,id={tag},security_model=none,multidevs=remap,{access},path={quoted}",
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"]


def command(options: Options, initramfs: int, disks: list[int], console: int,
            ports: dict[str, int]) -> list[str]:
    """The integers are descriptors that QEMU inherits."""
    words = [
        program("setpriv", "util-linux"), "--pdeathsig", "KILL",
        program("qemu-system-x86_64", "qemu-system-x86"),
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
        "-machine", "q35,sata=off,smbus=off,i8042=off,vmport=off,smm=off", *processor(),
        "-smp", str(options.cpus), "-m", str(options.memory),
        "-kernel", str(options.kernel_folder / "vmlinux"), "-initrd", f"/dev/fd/{initramfs}",
        "-append", kernel_parameters(options),
        "-chardev", f"socket,id=console,fd={console}", "-serial", "chardev:console",
        "-device", f"virtio-serial-pci,max_ports={len(ports) + 1}",
        *share("host", Path("/"), "readonly=on"),
    ]
    for number, (name, descriptor) in enumerate(ports.items(), start=1):
        kind = "virtconsole" if name == "terminal" else "virtserialport"
        words += ["-chardev", f"socket,id={name},fd={descriptor}",
                  "-device", f"{kind},chardev={name},nr={number}"]
    for index, path in enumerate(options.writable):
        words += share(f"writable{index}", path, "readonly=off")
    for disk in disks:
        words += ["-drive", f"file=/dev/fd/{disk},format=raw,if=virtio,cache=unsafe"]
    return words
