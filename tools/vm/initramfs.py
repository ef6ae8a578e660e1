# SPDX-License-Identifier: GPL-2.0 OR MIT
"""The guest's first files: busybox, the init scripts, kernel modules and this run's settings."""

import lzma
import os
import shlex
import shutil
import stat
import subprocess
from pathlib import Path
from typing import IO

from .options import Options, Refusal

INHERITED_PREFIXES = ("SVMDEV_", "OCL_")
INHERITED = {"PATH", "HOME", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "LANG", "TERM"}


def program(name: str, package: str) -> str:
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"]))
    if not path:
        raise Refusal(f"{name} is missing: install {package}")
    return path


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        raise Refusal(result.stderr.strip())
    return result.stdout


def kernel_modules(options: Options) -> list[Path]:
    """The kernel's own modules that this run needs, in the order of loading."""
    names = ["9pnet_virtio", "9p", "overlay"]
    if options.swap or options.scratch:
        names += ["virtio_blk"]
    if options.scratch:
        names += ["crc32c_generic", "ext4"]
    names += output_of(program("modinfo", "kmod"), "-F", "depends", options.module) \
        .replace(",", " ").split()
    release = (options.kernel_folder / "modules").resolve().name
    plan = output_of(program("modprobe", "kmod"), "--config", os.devnull, "--show-depends", "--all",
                     "--dirname", options.kernel_folder.resolve() / "root",
                     "--set-version", release, *names)
    paths = [line.split()[1] for line in plan.splitlines() if line.startswith("insmod ")]
    return [Path(path) for path in dict.fromkeys(paths)]


def environment(options: Options) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items()
                 if name in INHERITED or name.startswith(INHERITED_PREFIXES)}
    return {
        "OCL_ICD_VENDORS": str(options.build / "svmdev.icd"),
        **inherited,
        "BUILD": str(options.build),
        "SVMDEV_VM_KERNEL": options.kernel,
        "SVMDEV_VM_MODULE": str(options.module),
        **({"SVMDEV_VM_SCRATCH": "/scratch"} if options.scratch else {}),
    }


def settings(options: Options, modules: list[Path]) -> bytes:
    """Shell code for the init scripts. A list is a function that appends it to a command."""
    size = os.get_terminal_size(1) if options.terminal else None
    values = {
        "folder": os.getcwd(),
        "cpus": options.cpus,
        "swap": options.swap or "",
        "scratch": options.scratch or "",
        "kmemleak": options.kmemleak or "",
        "load_module": not options.no_module or "",
        "module_folder": (options.kernel_folder / "modules").resolve(),
        "terminal": f"rows {size.lines} cols {size.columns}" if size else "",
        # Two ports would not keep the order of lines that go to one place.
        "one_output": os.path.sameopenfile(1, 2) or "",
    }
    lists = {
        "modules": [module.name.removesuffix(".xz") for module in modules],
        "module_params": options.module_param,
        "writable": [str(path) for path in options.writable],
        "environment": [f"{name}={value}" for name, value in environment(options).items()],
        "command": options.command,
    }
    lines = [f"{name}={shlex.quote(str(value))}\n" for name, value in values.items()]
    lines += [f'with_{name}() {{ "$@" {shlex.join(words)}; }}\n' for name, words in lists.items()]
    return os.fsencode("".join(lines))


def add(archive: IO[bytes], name: str, data: bytes) -> None:
    """Appends a member in cpio's newc format."""
    fields = [0, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
    header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
    for part in header.encode(), data:
        archive.write(part + bytes(-len(part) % 4))


def write(archive: IO[bytes], options: Options) -> None:
    modules = kernel_modules(options)
    here = Path(__file__).parent
    add(archive, "init", (here / "init").read_bytes())
    add(archive, "supervise", (here / "supervise").read_bytes())
    add(archive, "busybox", Path(program("busybox", "busybox-static")).read_bytes())
    add(archive, "settings", settings(options, modules))
    add(archive, "svmdev.ko", options.module.read_bytes())
    for module in modules:
        data = module.read_bytes()
        add(archive, module.name.removesuffix(".xz"),
            lzma.decompress(data) if module.suffix == ".xz" else data)
    add(archive, "TRAILER!!!", b"")
    archive.flush()
