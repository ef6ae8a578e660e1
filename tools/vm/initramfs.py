# SPDX-License-Identifier: GPL-2.0 OR MIT
"""The guest's first files: busybox, the init scripts and the kernel's modules."""

import lzma
import stat
from pathlib import Path

from . import modules
from .host import program
from .options import Options


def kernel_modules(options: Options) -> list[Path]:
    """The kernel's own modules that this run needs, in the order of loading."""
    names = [*modules.FOR_FILES,
             *(modules.FOR_DISKS if options.swap or options.scratch else []),
             *(modules.FOR_SCRATCH if options.scratch else []),
             *(modules.needed_by(options.module) if options.module else [])]
    folder = options.kernel_folder / "modules"
    return [folder / path for path in modules.in_order(folder, names)]


def member(name: str, data: bytes) -> bytes:
    """A file in cpio's newc format."""
    fields = [0, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
    header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
    return b"".join(part + bytes(-len(part) % 4) for part in (header.encode(), data))


def sources(options: Options) -> list[Path]:
    here = Path(__file__).parent
    busybox = options.busybox or Path(program("busybox", "busybox-static"))
    return [here / "init", here / "supervise", busybox, *kernel_modules(options)]


def archive(paths: list[Path]) -> bytes:
    members = []
    for index, path in enumerate(paths):
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        # The script 'init' loads the modules in the order of their names.
        prefix = f"{index:02}-" if ".ko" in path.suffixes else ""
        members.append(member(prefix + path.name.removesuffix(".xz"), data))
    return b"".join(members) + member("TRAILER!!!", b"")
