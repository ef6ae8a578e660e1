# SPDX-License-Identifier: GPL-2.0 OR MIT
"""What a booted guest needs to know of this run."""

import os
import shlex
import shutil
import time

from . import host
from .options import Options

INHERITED_PREFIXES = ("SVMDEV_", "OCL_")
INHERITED = {"HOME", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "LANG", "TERM"}


def environment(options: Options) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items()
                 if name in INHERITED or name.startswith(INHERITED_PREFIXES)}
    return {
        "OCL_ICD_VENDORS": str(options.icd),
        **inherited,
        "PATH": host.search_path(),
        **({"PS1": r"guest:\w\$ "} if options.terminal else {}),
        **({"BUILD": str(options.build)} if options.build else {}),
        "SVMDEV_VM_KERNEL": options.kernel,
        **({"SVMDEV_VM_MODULE": str(options.module)} if options.module else {}),
        **({"SVMDEV_VM_SCRATCH": "/scratch"} if options.scratch else {}),
    }


def script(options: Options) -> bytes:
    """Shell code for the init scripts. A list is a function that appends it to a command."""
    size = shutil.get_terminal_size() if options.terminal else None
    values = {
        "folder": os.getcwd(),
        "now": int(time.time()) + 1,
        "cpus": options.cpus,
        "foreign": options.root or "",
        "swap": options.swap or "",
        "scratch": options.scratch or "",
        "kmemleak": options.kmemleak or "",
        "module": "" if options.no_module else options.module or "",
        "gdb": options.gdb or "",
        "module_folder": (options.kernel_folder / "modules").resolve(),
        "terminal": f"rows {size.lines} cols {size.columns}" if size else "",
        # Two ports would not keep the order of lines that go to one place.
        "one_output": os.path.sameopenfile(1, 2) or "",
    }
    lists = {
        "module_params": options.module_param,
        "writable": [str(path) for path in options.writable],
        "environment": [f"{name}={value}" for name, value in environment(options).items()],
        "command": options.command,
    }
    lines = [f"{name}={shlex.quote(str(value))}\n" for name, value in values.items()]
    lines += [f'with_{name}() {{ "$@" {shlex.join(words)}; }}\n' for name, words in lists.items()]
    return os.fsencode("".join(lines))
