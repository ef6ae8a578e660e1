# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Which of the kernel's modules a guest needs. This does without kmod, which a bundle's user may lack.

As a program it takes a kernel's folder of modules and svmdev.ko, and prints all that any guest may need.
"""

import re
import sys
from pathlib import Path

FOR_FILES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]
FOR_DISKS = ["virtio_blk"]
# An older ext4 asks for its checksum by name as it mounts, when there is no modprobe.
FOR_SCRATCH = ["crc32c_generic", "ext4"]


def needed_by(module: Path) -> list[str]:
    found = re.search(rb"\0depends=([^\0]*)", module.read_bytes())
    return found[1].decode().replace(",", " ").split() if found else []


def plain(name: str) -> str:
    """Dashes and underscores are the same in a module's name."""
    return Path(name).name.partition(".")[0].replace("-", "_")


def in_order(folder: Path, names: list[str]) -> list[str]:
    """Paths in the folder, in the order of loading. A name that has no file is built in."""
    # A line has a module, and then all that it needs, of which the last is loaded first.
    lines = [line.replace(":", "").split() for line in (folder / "modules.dep").read_text().splitlines()]
    chains = {plain(line[0]): line[::-1] for line in lines}
    return list(dict.fromkeys(path for name in names for path in chains.get(plain(name), [])))


if __name__ == "__main__":
    print(*in_order(Path(sys.argv[1]), FOR_FILES + FOR_DISKS + FOR_SCRATCH + needed_by(Path(sys.argv[2]))),
          sep="\n")
