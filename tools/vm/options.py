# SPDX-License-Identifier: GPL-2.0 OR MIT
"""The command line."""

import argparse
import os
import platform
import re
from pathlib import Path
from typing import NoReturn

SPLAT, HANG, FAILED_BOOT = 123, 124, 125
DEFAULT_TIMEOUT = 600
KERNELS = ("stock", "debug", "latest", "7.3", "7.2")
NATIVE_ARCH = platform.machine().replace("aarch64", "arm64")


class Refusal(Exception):
    """A reason why no guest can start."""


class Options(argparse.Namespace):
    # One of KERNELS, or the absolute path of a Linux tree.
    kernel: str
    arch: str
    timeout: int
    memory: int
    cpus: int
    swap: int
    scratch: int
    writable: list[Path]
    module_param: list[str]
    no_module: bool
    kmemleak: bool
    gdb: bool
    append: list[str]
    log: Path | None
    command: list[str]

    terminal: bool

    # products.find() sets these. An installed tree has no build folder.
    build: Path | None
    icd: Path
    kernel_folder: Path
    busybox: Path | None = None
    # The programs and libraries of another processor, which the guest sees over the host's.
    root: Path | None = None
    # None if the driver is built into the kernel.
    module: Path | None


class Parser(argparse.ArgumentParser):
    def format_help(self) -> str:
        """help2man knows the synopsis by its capital."""
        return super().format_help().replace("usage:", "Usage:").replace("options:", "Options:")

    def error(self, message: str) -> NoReturn:
        self.exit(FAILED_BOOT, f"svmdev-vm: {message}\nTry 'svmdev-vm --help'.\n")


def number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,7}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number below 10,000,000")
    return int(text)


def mebibytes(text: str) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,6})([MG]?)", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 512M or 2G")
    return int(match[1]) * (1024 if match[2] == "G" else 1)


def folder(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_dir() or path == Path("/"):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder below /")
    return path


def kernel(text: str) -> str:
    if text in KERNELS:
        return text
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not {', '.join(KERNELS)} or a folder")
    return str(folder(text))


def make_parser() -> Parser:
    parser = Parser(
        prog="svmdev-vm",
        usage="%(prog)s [OPTION...] [-- COMMAND...]",
        allow_abbrev=False,
        description="Runs COMMAND, or a shell, as root in a guest that has svmdev.ko loaded. "
        "The guest sees the host's files, and its changes to them end with it.",
        epilog=f"The exit status is COMMAND's, or {SPLAT} for a kernel splat, {HANG} for a hang "
        f"and {FAILED_BOOT} for a failed boot. In a checkout, BUILD names the build folder.",
    )
    add = parser.add_argument
    add("--kernel", type=kernel, default="stock",
        help="stock: Debian's kernel (default); debug: one with lockdep and KASAN; latest: "
        "Debian's newest that the module supports; 7.3 or 7.2: that series; or a built Linux tree")
    add("--arch", choices=["x86_64", "arm64"], default=NATIVE_ARCH,
        help="the guest's processor (default: this machine's); arm64 on x86_64 needs a checkout")
    add("--timeout", type=number, metavar="SECONDS",
        help=f"COMMAND's time limit, 0 for none (default: {DEFAULT_TIMEOUT}; none for a shell)")
    add("--memory", type=mebibytes, default=2048, metavar="SIZE", help="RAM (default: 2G)")
    add("--cpus", type=number, default=min(len(os.sched_getaffinity(0)), 8), metavar="N",
        help="1 to 64 (default: the host's, at most 8)")
    add("--swap", type=mebibytes, default=0, metavar="SIZE", help="add a swap disk")
    add("--scratch", type=mebibytes, default=0, metavar="SIZE",
        help="mount an empty ext4 disk on /scratch")
    add("--writable", type=folder, action="append", default=[], metavar="FOLDER",
        help="let the guest change this host folder")
    add("--module-param", action="append", default=[], metavar="NAME=VALUE",
        help="pass a parameter to svmdev.ko")
    add("--no-module", action="store_true", help="do not load svmdev.ko")
    add("--kmemleak", action="store_true", help="scan for leaks at the end (debug kernel or a tree)")
    add("--gdb", action="store_true", help="wait for gdb before COMMAND starts; no time limit")
    add("--append", action="append", default=[], metavar="PARAMETER",
        help="add to the kernel's command line")
    add("--log", type=Path, metavar="FILE", help="write the kernel's whole log to FILE")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def parse() -> Options:
    parser = make_parser()
    options = parser.parse_args(namespace=Options())
    if not 1 <= options.cpus <= 64:
        parser.error("--cpus must be from 1 to 64")
    if options.memory < (least := 256 if options.kernel == "stock" else 512):
        parser.error(f"the {options.kernel} kernel needs a --memory of at least {least}M")
    if options.kmemleak and options.kernel != "debug" and options.kernel in KERNELS:
        parser.error("--kmemleak needs --kernel debug, or a Linux tree")
    if options.command[:1] == ["--"]:
        del options.command[0]
    if options.timeout is None:
        options.timeout = DEFAULT_TIMEOUT if options.command and not options.gdb else 0
    options.terminal = not options.command and os.isatty(0) and os.isatty(1)
    # Start-up files can take many seconds under emulation.
    options.command = options.command or ["bash", "--norc"]
    return options
