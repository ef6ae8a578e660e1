#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Checks that the builtin archive defines all that clang can call, with the types that it uses.

Every prototype in clang's opencl-c.h becomes a call, which is compiled as svmdev-cc compiles:
against clang's internal table of builtins, whose overloads differ from the header's in places.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ARCHIVE = Path(os.environ["BUILD"], "lib/svmdev/builtins.a")

EXTENSIONS = """fp64 byte_addressable_store global_int32_base_atomics global_int32_extended_atomics
    local_int32_base_atomics local_int32_extended_atomics int64_base_atomics int64_extended_atomics
    subgroups fp16 3d_image_writes depth_images extended_bit_ops integer_dot_product subgroup_ballot
    subgroup_clustered_reduce subgroup_extended_types subgroup_non_uniform_arithmetic
    subgroup_non_uniform_vote subgroup_rotate subgroup_shuffle subgroup_shuffle_relative""".split()
FEATURES = """fp64 int64 generic_address_space program_scope_global_variables atomic_order_acq_rel
    atomic_order_seq_cst atomic_scope_device atomic_scope_all_devices subgroups
    work_group_collective_functions images 3d_image_writes read_write_images""".split()
ENABLED = [f"cl_khr_{name}" for name in EXTENSIONS] + [f"__opencl_c_{name}" for name in FEATURES]

# What this device lacks, and the one overload that only the header has.
ABSENT = re.compile(r"pipe|reserve_id|clk_event|queue_t|ndrange|atomic_xchg\(volatile float|"
                    r"atomic_half|intel_|amd_|arm_")
PARAMETER_NAME = re.compile(r"(?<=[\w*])(\s+|(?<=\*))\w+(?<!_t)$")
LOWERED_BY_COMPILER = re.compile(
    r"_Z\d+get_(work_dim|(global|local)_(size|id|linear_id)|global_offset|enqueued_local_size|"
    r"num_groups|group_id|max_sub_group_size)[vj]$|__svmdev_(sub_group_)?barrier$|__to_local$|"
    r"__svmdev_(ballot|check_coordinate|has_sub_groups|service)$|printf$")
# x86-64-v3 and PTX have instructions for these. Others would become calls to a missing libm.
INTRINSICS = re.compile(
    r"llvm\.(abs|assume|bitreverse|ceil|copysign|ct[lt]z|ctpop|fabs|floor|fma|fmuladd|fsh[lr]|is\.fpclass|"
    r"lifetime|(max|min)(imum)?num|rint|round|sqrt|trunc|[su](add|sub)\.sat|[su](max|min)|"
    r"umul\.with\.overflow|vector\.reduce\.(add|and|mul|x?or))\b")

Signatures = dict[str, str]


def run(*command: str, source: str = "") -> str:
    return subprocess.run(command, input=source, text=True, check=True,
                          stdout=subprocess.PIPE).stdout


def clang(standard: str, *options: str, source: str) -> str:
    language = "clcpp" if "++" in standard else "cl"
    return run("clang-22", "-target", "spir64", "-x", language, f"-cl-std={standard}", "-w",
               "-Xclang", "-cl-ext=-all,+" + ",+".join(ENABLED), *options, "-", "-o", "-",
               source=source)


def signatures(ir: str, keyword: str) -> Signatures:
    """Gives each function's calling convention and types, without names and attributes."""
    kept = re.compile(r"spir_func|<\d+ x \w+>|addrspace\(\d\)|spirv\.\w+|"
                      r"\b(?:i\d+|float|double|half|ptr|void)\b")
    # The compiler replaces these types before it links the archive.
    ir = re.sub(r'target\("spirv.Image"[^)]*\)', "<4 x i64>", ir.replace('target("spirv.Sampler")', "i32"))
    found = re.findall(rf"^{keyword} (.*)@([\w.]+)(\(.*\))", re.sub(r"range\(.*?\)", "", ir), re.M)
    return {name: " ".join(kept.findall(result + params)) for result, name, params in found}


def wanted(standard: str) -> Signatures:
    header = clang(standard, "-E", "-P", source="#include <opencl-c.h>\n")
    header = re.sub(r"__attribute__\(\((?:[^()]|\([^()]*\))*\)\)", " ", header)
    callers = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"]
    for prototype in re.finditer(r"^[\w ]*\s(\w+)\s*\(([^()]*)\);", header, re.M):
        if ABSENT.search(prototype[0]):
            continue
        name, params = prototype.groups()
        types = [PARAMETER_NAME.sub("", re.sub(r"unsigned ", "u", param).strip())
                 for param in params.split(",") if param.strip() not in ("", "void")]
        declared = ", ".join(f"{kind} a{i}" for i, kind in enumerate(types))
        passed = ", ".join(f"a{i}" for i in range(len(types)))
        callers.append(f"void call{len(callers)}({declared}) {{ {name}({passed}); }}\n")
    return signatures(clang(standard, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                            source="".join(callers)), "declare")


def archive_text() -> str:
    return "".join(
        subprocess.run(["llvm-dis-22"], check=True, stdout=subprocess.PIPE,
                       input=subprocess.check_output(["llvm-ar-22", "p", ARCHIVE, member])
                       ).stdout.decode()
        for member in run("llvm-ar-22", "t", str(ARCHIVE)).split())


def unmet(needs: Signatures, defined: Signatures) -> list[str]:
    return [f"{name}: needs '{signature}', has '{defined.get(name)}'"
            for name, signature in needs.items()
            if defined.get(name) != signature and not LOWERED_BY_COMPILER.match(name)
            and not INTRINSICS.match(name)]


def main() -> int:
    text = archive_text()
    defined = signatures(text, "define linkonce_odr")
    results = {
        "the library needs only itself and the compiler": unmet(signatures(text, "declare"), defined),
        "no NVPTX code is left": re.findall(r"nvvm|ptx", text),
    }
    for standard in ("CL1.2", "CL2.0", "CL3.0", "CLC++2021"):
        needs = wanted(standard)
        problems = unmet(needs, defined) + ["too few prototypes were found"] * (len(needs) < 8000)
        results[f"{standard} has its {len(needs)} builtins"] = problems

    print(f"KTAP version 1\n1..{len(results)}")
    for number, (title, problems) in enumerate(results.items(), 1):
        print("".join(f"# {problem}\n" for problem in problems[:20]), end="")
        print(f"{'not ok' if problems else 'ok'} {number} {title}")
    return any(results.values())


if __name__ == "__main__":
    sys.exit(main())
