# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Finds the guest's kernel, the module and the library, in a checkout, an installed tree or a bundle."""

import os
import subprocess
import sys
from pathlib import Path

from . import tree
from .options import KERNELS, NATIVE_ARCH, Options, Refusal

# The checkout, or PREFIX/share/svmdev.
TOP = Path(__file__).resolve().parents[2]
BUNDLED_GUEST = TOP / "guest"


def in_checkout(options: Options) -> None:
    name = os.environ.get("BUILD") or "build"
    options.build = TOP / name
    if options.arch != NATIVE_ARCH:
        options.build /= options.arch
        options.root = options.build / "root"
        options.busybox = options.root / "bin/busybox"
    options.icd = options.build / "svmdev.icd"
    if options.kernel not in KERNELS:
        return from_tree(options)
    options.kernel_folder = options.build / "kernels" / options.kernel
    stock = options.kernel == "stock"
    options.module = options.build / ("" if stock else options.kernel) / "svmdev.ko"

    # A plain 'make' keeps the stock module fresh, but not the others.
    if not stock or not all(path.exists() for path in
                            filter(None, [options.module, options.kernel_folder, options.root])):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MAKE")}
        make = ["make", "-s", "-C", str(TOP), f"BUILD={name}", f"ARCH={options.arch}", "PARTS=kernel",
                "module" if stock else f"{options.kernel}-module"]
        if subprocess.call(make, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr):
            raise Refusal(f"{options.module} did not build")


def cached(options: Options, *what: str | Path) -> Path:
    result = subprocess.run([TOP / "tools/get-kernel", "--arch", options.arch, *what],
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if result.returncode:
        raise Refusal("its kernel or the module could not be made: see the lines above")
    return Path(os.fsdecode(result.stdout.rstrip()))


def from_tree(options: Options) -> None:
    """A tree that has the driver configured runs its own copy."""
    if options.arch != "x86_64":
        raise Refusal("--kernel takes a Linux tree only for x86_64")
    driver = tree.check(Path(options.kernel), options).get("CONFIG_DRM_ACCEL_SVMDEV")
    if driver == "y" and options.no_module:
        raise Refusal(f"--no-module cannot work, as {options.kernel} has the driver built in")
    options.kernel_folder = cached(options, "tree", options.kernel)
    if driver == "y":
        options.module = None
    elif driver == "m":
        options.module = Path(options.kernel) / "drivers/accel/svmdev/svmdev.ko"
    else:
        options.module = cached(options, "module", options.kernel_folder) / "svmdev.ko"


def in_prefix(options: Options) -> None:
    if options.arch != NATIVE_ARCH:
        raise Refusal(f"--arch {options.arch} needs a checkout, in which to cross-build svmdev")
    options.build = None
    # The .icd file may be outside the prefix, and the loader takes a library as well.
    options.icd = TOP.parents[1] / "lib/libsvmdev.so.1"
    if options.kernel not in KERNELS:
        return from_tree(options)
    if options.kernel == "stock" and BUNDLED_GUEST.exists():
        options.kernel_folder = BUNDLED_GUEST
        options.module = BUNDLED_GUEST / "svmdev.ko"
        options.busybox = BUNDLED_GUEST / "busybox"
    else:
        options.kernel_folder = cached(options, options.kernel)
        options.module = cached(options, "module", options.kernel_folder) / "svmdev.ko"


def find(options: Options) -> Options:
    (in_checkout if (TOP / "Makefile").exists() else in_prefix)(options)
    return options
