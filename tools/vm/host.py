# SPDX-License-Identifier: GPL-2.0 OR MIT
"""The host's programs."""

import os
import shutil
import subprocess
from pathlib import Path

from .options import Refusal


def search_path() -> str:
    """A user's PATH lacks root's programs, such as modprobe."""
    return os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


def program(name: str, package: str) -> str:
    path = shutil.which(name, path=search_path())
    if not path:
        raise Refusal(f"{name} is missing: install {package}")
    return path


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        raise Refusal(result.stderr.strip())
    return result.stdout
