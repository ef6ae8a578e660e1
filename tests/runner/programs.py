# SPDX-License-Identifier: GPL-2.0 OR MIT
"""The test programs of each suite, and how each is started."""

import os
import platform
from dataclasses import dataclass, field, replace
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TESTS = CHECKOUT / "tests"
NVIDIA_NODE = Path("/dev/nvidiactl")
LIMIT = 300
SLOW_LIMIT = 900
LONG_LIMIT = 3600

# These test the compiler and the fronts. The driver does nothing in them that it does not do in
# others, so only 'make test-long' repeats them on the slow debug kernel.
NOT_ABOUT_THE_DRIVER = ("checker-", "examples", "gpu", "indirect", "language-", "opencl-bad-call",
                        "opencl-command-buffer", "opencl-images", "opencl-kernel",
                        "opencl-platform", "opencl-program", "opencl-spirv", "opencl-usm", "output-",
                        "positions", "saved-binary")

# These kselftests reload the module with little device memory, or with several devices. A driver
# that is built into a Linux tree has to be given those parameters as it boots.
MODULE_PARAMETERS = {
    "eviction": ["vram_mib=8"],
    "huge": ["devices=2", "vram_mib=8"],
    "peers": ["devices=3", "vram_mib=8"],
    "races": ["vram_mib=1"],
    "stress": ["devices=3", "vram_mib=4"],
}

# The library's tests whose names end so get a guest with two devices.
ON_TWO_DEVICES = ("devices", "examples")

# On arm64 the library's tests run on accel. These add what is particular to host, and the compiler.
HOST_ON_ARM64 = ("unit/", "host/bad-ranges", "host/checker-signals", "host/queues", "host/saved-")

# How many random inputs these try there, where the compiler is emulated too.
SIZES_ON_ARM64 = {"unit/compiler-random": {"SEEDS": "200"}, "unit/spirv-fuzz": {"TEST_ROUNDS": "100"}}


@dataclass
class Program:
    name: str
    build: Path
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    limit: int = LIMIT
    # svmdev-vm's options, for a program that runs in a guest.
    guest: list[str] = field(default_factory=list)
    # The same program on the host, where it compiles its kernels far sooner than in a guest.
    warmer: "Program | None" = None
    # What this machine lacks to run it.
    missing: str = ""

    @property
    def log(self) -> Path:
        return self.build / "logs" / f"{self.name}.log"

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("MAKE", "MFLAGS", "SVMDEV_DEVICE"))}
        return inherited | self.settings | {
            # svmdev-vm adds the folder of another processor itself.
            "BUILD": str(self.build.parent if "--arch" in self.guest else self.build),
            "OCL_ICD_VENDORS": str(self.build / "svmdev.icd"),
            "XDG_CACHE_HOME": str(self.build / "cache"),
        }


def built(build: Path, folder: str) -> list[Path]:
    """Goes by the sources, so that a program that was not built fails."""
    top = TESTS / folder
    sources = [*top.glob("*.c"), *(top.glob("*/*.c") if folder == "lib" else [])]
    return sorted(build / "tests" / folder / "-".join(path.relative_to(top).with_suffix("").parts)
                  for path in sources if path.parent.name != "support")


def cpu_has(feature: str) -> bool:
    return feature in Path("/proc/cpuinfo").read_text().split()


def guest_cpu() -> dict[str, str]:
    """Has host and guest compile for one CPU, which both can run, so that they share a cache."""
    if platform.machine() != "x86_64":
        return {}
    return {"SVMDEV_CPU": "x86-64-v3" if cpu_has("avx2") else "x86-64-v2"}


def host_program(build: Path, path: Path) -> Program:
    return Program(f"host/{path.name}", build, [str(path)], guest_cpu() | {"SVMDEV_DEVICE": "host"})


def tests_of_queues(build: Path) -> list[Path]:
    return [path for path in built(build, "lib") if path.name in ("queues", "queue-graphs")]


def with_checker(program: Program) -> Program:
    return replace(program, name=f"{program.name}-checked",
                   settings=program.settings | {"SVMDEV_CHECK": "1"},
                   warmer=program.warmer and with_checker(program.warmer))


def through_spirv(build: Path) -> list[Program]:
    """The tests of kernels again, compiled by LLVM's SPIR-V back end."""
    kernels = ("language-", "builtins-", "output-printf", "output-streams")
    return [Program(f"spirv{level}/{path.name}", build, [str(path)],
                    {"SVMDEV_DEVICE": "host", "TEST_SPIRV": level})
            for level in ("-O0", "-O2") for path in built(build, "lib") + built(build, "unit")
            if path.name.startswith(kernels)]


def with_avx512(build: Path) -> list[Program]:
    """The tests of the language again, as host_program() compiles them for AVX2 at most."""
    if platform.machine() != "x86_64":
        return []
    missing = "" if cpu_has("avx512vl") else "the processor has no AVX-512"
    return [Program(f"avx512/{path.name}", build, [str(path)],
                    {"SVMDEV_DEVICE": "host", "SVMDEV_CPU": "x86-64-v4"}, missing=missing)
            for path in built(build, "lib") if path.name.startswith("language-")]


def on_host(build: Path) -> list[Program]:
    scripts = [path for path in sorted((TESTS / "scripts").glob("*"))
               if path.is_file() and os.access(path, os.X_OK)]
    return [
        *(Program(f"unit/{path.name}", build, [str(path)], {"SVMDEV_DEVICE": "host"})
          for path in built(build, "unit")),
        *(Program(f"scripts/{path.name}", build, [str(path)]) for path in scripts),
        *(host_program(build, path) for path in built(build, "lib")),
        *(with_checker(host_program(build, path)) for path in tests_of_queues(build)),
        *with_avx512(build),
        *through_spirv(build),
    ]


def on_gpu(build: Path) -> list[Program]:
    """A GPU that is there and does not work fails its tests."""
    missing = "" if NVIDIA_NODE.exists() else f"there is no NVIDIA GPU: no {NVIDIA_NODE}"
    builtins = [path for path in built(build, "unit") if path.name.startswith("builtins-")]
    direct = [Program(f"cuda/{path.name}", build, [str(path)],
                      missing="a GPU has no checker" if path.name.startswith("checker-") else "")
              for path in built(build, "lib") + builtins]
    from_spirv = [replace(program, name=f"cuda/{program.name}") for program in through_spirv(build)
                  if program.name.startswith("spirv-O2/")]
    return [replace(program, settings=program.settings | {"SVMDEV_DEVICE": "cuda"},
                    missing=missing or program.missing)
            for program in direct + from_spirv]


def in_guest(build: Path, kernel: str) -> list[Program]:
    """Each program has a guest to itself, so that a splat or a leak names its cause."""
    prefix, limit = ("", LIMIT) if kernel == "stock" else (f"{kernel}/", SLOW_LIMIT)
    if kernel not in ("stock", "debug", "latest") and Path(kernel).is_dir():
        prefix, kernel = "tree/", str(Path(kernel).resolve())
    guest = ["--kernel", kernel, "--swap", "512M", "--scratch", "256M"]

    def on_accel(path: Path) -> Program:
        devices = ["--module-param", "devices=2"] if path.name.endswith(ON_TWO_DEVICES) else []
        return Program(f"{prefix}accel/{path.name}", build, [str(path)],
                       guest_cpu() | {"SVMDEV_DEVICE": "accel"}, limit, guest + devices,
                       host_program(build, path))

    def kselftest(path: Path) -> Program:
        # With one CPU, QEMU turns an atomic into a read and a write, which changes the faults.
        options = [*guest, "--cpus", "2"]
        for parameter in MODULE_PARAMETERS.get(path.name, []) if prefix == "tree/" else []:
            options += ["--module-param", parameter]
        return Program(f"{prefix}kselftest/{path.name}", build, [str(path)], {}, limit, options)

    return [
        *(kselftest(path) for path in built(build, "kselftest")),
        *(on_accel(path) for path in built(build, "lib")),
        *(with_checker(on_accel(path)) for path in tests_of_queues(build)),
    ]


def on_arm64(build: Path) -> list[Program]:
    """Everything runs in guests, the compiler too. They keep what it made in the build folder."""
    def in_arm64_guest(program: Program, **settings: str) -> Program:
        options = [*program.guest, "--arch", "arm64", "--writable", str(build / "cache")]
        chosen = {name: value for name, value in program.settings.items() if name != "SVMDEV_CPU"}
        return replace(program, name=f"arm64/{program.name}", settings={}, guest=options,
                       command=["env", *map("=".join, (chosen | settings).items()), *program.command],
                       limit=LONG_LIMIT, warmer=None)

    (build / "cache").mkdir(parents=True, exist_ok=True)
    without_driver = [program for program in on_host(build) if program.name.startswith(HOST_ON_ARM64)]
    return [in_arm64_guest(program, **SIZES_ON_ARM64.get(program.name, {}))
            for program in in_guest(build, "stock") + without_driver]


def is_about_the_driver(program: Program) -> bool:
    name = program.name.partition("accel/")[2]
    return not name.startswith(NOT_ABOUT_THE_DRIVER) and not name.endswith("-checked")


def on_debug_kernel(build: Path) -> list[Program]:
    return [program for program in in_guest(build, "debug") if is_about_the_driver(program)]


def too_slow_for_ci(build: Path) -> list[Program]:
    """Longer runs of the random tests, and what on_debug_kernel() leaves out."""
    debug = in_guest(build, "debug")
    named = {program.name: program for program in on_host(build) + in_guest(build, "stock") + debug}

    def longer(name: str, **settings: str) -> Program:
        return replace(named[name], name=f"long/{name}", limit=LONG_LIMIT,
                       settings=named[name].settings | settings)

    seconds = os.environ.get("SVMDEV_STRESS_SECONDS", "1800")
    stress = longer("debug/kselftest/stress", SVMDEV_STRESS_SECONDS=seconds)
    return [
        longer("unit/compiler-random", SEEDS="5040"),
        longer("host/queue-graphs", FIRST_SEED="1000", SEEDS="10000"),
        longer("host/queue-graphs-checked", FIRST_SEED="20000", SEEDS="3000"),
        longer("accel/queue-graphs", FIRST_SEED="30000", SEEDS="1000"),
        longer("scripts/manual", TEST_SLOW="1"),
        *(program for program in debug if not is_about_the_driver(program)),
        replace(stress, guest=["--kernel", "debug", "--kmemleak", "--cpus", "2", "--memory", "512M",
                               "--swap", "1G", "--scratch", "256M"]),
    ]


def sanitized(build: Path) -> list[Program]:
    # Tests ask for more memory than there is, and expect NULL.
    options = "allocator_may_return_null=1:halt_on_error=1"
    settings = {
        "SVMDEV_DEVICE": "host",
        "ASAN_OPTIONS": options,
        "TSAN_OPTIONS": options,
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    # GCC 12's sanitizers cannot cope with the wide address randomization of newer kernels.
    return [Program(f"{build.name}/{path.name}", build, ["setarch", "-R", str(path)], settings,
                    SLOW_LIMIT) for path in built(build, "lib")]
