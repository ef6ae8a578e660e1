#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Makes the builtin archive: pack.py LIBCLC.ll OWN.ll ARCHIVE

libclc's NVPTX code is moved to spir64, and our own definitions replace its. The result is cut into
small modules, because opening one, even lazily, costs time for every function in it.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

FUNCTIONS_PER_MODULE = 128

# What libclc has in a form that is wrong here. We, or the compiler, define all of these.
UNWANTED = re.compile(
    r"_Z\d+(get_|async_|wait_group|atomic_(init|flag|\w+_explicit)|v(load|store)a?_half)|__clc_")

# libclc's forms of these overflow where they promise the optimizer that they do not.
FALSE_PROMISES = re.compile(r"_Z\d+(mul_hi|mad_hi|mad_sat)")
# Our code reaches a function that it replaces under this prefix.
ORIGINAL = "@libclc."

ENTITY = re.compile(r"^(?:define .*\n(?:[^}\n].*\n|\n)*}|declare .*|[@%]\S+ = .*)$", re.M)
SYMBOL = re.compile(r"@[\w.$]+|%(?:struct|union)\.[\w.]+")
LOCAL = re.compile(r"define internal |\S+ = ")

Module = dict[str, str]  # the text of each function, variable and type, by its name


def parse(text: str) -> Module:
    """Gives entities that stand alone: without metadata, and with their attributes written out."""
    groups = {number: re.sub(r' ?"[^"]*"(="[^"]*")?', "", words)
              for number, words in re.findall(r"\nattributes (#\d+) = { (.*) }", text)}
    text = re.sub(r",? ![\w.]+ !\d+", "", text)
    text = re.sub(r" (#\d+)", lambda match: " " + groups[match[1]], text)
    # A definition takes the place of a declaration of the same name.
    entities = sorted(ENTITY.findall(text), key=lambda entity: not entity.startswith("declare "))
    return {SYMBOL.findall(entity.partition("\n")[0])[0]: entity for entity in entities}


def without_image_types(text: str) -> str:
    """Gives images and samplers the types that they have in svmdev-cc: see resolve/images.c."""
    text = re.sub(r'target\("spirv\.Image"[^)]*\)', "<4 x i64>", text)
    text = text.replace('target("spirv.Sampler")', "i32")
    text = re.sub(r"@_Z16__svmdev_bits_of11ocl_sampler", "@__translate_sampler_initializer", text)
    return re.sub(r"@_Z16__svmdev_bits_of\w+", "@__svmdev_image_bits", text)


def move_space(text: str, old: int, new: int) -> str:
    return text.replace(f"addrspace({old})", f"addrspace({new})").replace(f"U3AS{old}", f"U3AS{new}")


def port_libclc(text: str) -> Module:
    text = move_space(text, 4, 2)  # constant
    text = text.replace("\ndefine dso_local ", "\ndefine spir_func ")
    text = re.sub(r" call (?!fastcc)(?=[^@\n]*@_Z)((?:contract )?)", r" call \1spir_func ", text)
    module = {name: entity for name, entity in parse(text).items() if not UNWANTED.match(name, 1)}
    for name, entity in list(module.items()):
        if FALSE_PROMISES.match(name, 1):
            module[name] = re.sub(r" (nsw|nuw|range\([^)]*\))", "", entity)
        # The generic overloads are copies of the global ones.
        if "U3AS1" in name and "prefetch" not in name:
            module[move_space(name, 1, 4)] = move_space(entity, 1, 4)
    return module


def is_exported(entity: str) -> bool:
    return entity.startswith("define ") and not LOCAL.match(entity)


def extract(module: Module, names: list[str]) -> str:
    """Gives the named functions with all that they need. The linker takes only those in use."""
    taken = {name: re.sub("^define ", "define linkonce_odr ", module[name]) for name in names}
    pending = list(taken.values())
    while pending:
        for name in sorted(set(SYMBOL.findall(pending.pop())) - taken.keys()):
            entity = module[name]
            if is_exported(entity):
                entity = "declare " + entity[len("define "):entity.index(" {\n")]
            taken[name] = entity
            pending.append(entity)
    return "\n".join(sorted(taken.values(), key=lambda entity: entity[0] != "%")) + "\n"


def write_archive(module: Module, header: str, archive: Path) -> None:
    # Overloads stay together, and so do a builtin's forms for each width and rounding mode.
    names = sorted((name for name, entity in module.items() if is_exported(entity)),
                   key=lambda name: re.sub(r"^@_Z\d+", "", name))
    with tempfile.TemporaryDirectory() as folder:
        members: list[str] = []
        for first in range(0, len(names), FUNCTIONS_PER_MODULE):
            members.append(f"{folder}/{len(members)}.bc")
            text = header + extract(module, names[first:first + FUNCTIONS_PER_MODULE])
            subprocess.run(["llvm-as-22", "-o", members[-1]], input=text, text=True, check=True)
        subprocess.run(["llvm-ar-22", "rcD", "--format=gnu", f"{folder}/all.a", *members], check=True)
        archive.write_bytes(Path(folder, "all.a").read_bytes())


def main() -> None:
    libclc, own, archive = map(Path, sys.argv[1:])
    own_text = without_image_types(own.read_text(encoding="utf-8"))
    ported = port_libclc(libclc.read_text(encoding="utf-8"))
    module = dict(ported)
    for name, entity in parse(own_text).items():
        if name.startswith(ORIGINAL):
            original = "@" + name[len(ORIGINAL):]
            entity = ported[original].replace(original, name, 1)
        if name not in module or not entity.startswith("declare "):
            module[name] = entity
    write_archive(module, "".join(re.findall(r"^target .*\n", own_text, re.M)), archive)


if __name__ == "__main__":
    main()
