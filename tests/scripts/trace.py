#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR MIT
"""SVMDEV_TRACE gives valid JSON, which tells a zero-copy program from one that copies."""

import ctypes
import json
import os
import random
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
HOWTO = [BUILD / "examples/howto"]
LAUNCHER = [sys.executable, __file__]


def environment(path, **settings):
    return os.environ | {"SVMDEV_DEVICE": "host", "SVMDEV_TRACE": str(path)} | settings


def run(command, path, before=None, **settings):
    return subprocess.run(command, env=environment(path, **settings), capture_output=True,
                          text=True, timeout=200, preexec_fn=before)


def records(path):
    return json.loads(path.read_bytes().decode("utf-8"))


def slices(path, category):
    return [record for record in records(path) if record.get("cat") == category]


def module_with(names):
    """SPIR-V with an empty kernel of each name."""
    def op(code, *words):
        return [(len(words) + 1) << 16 | code, *words]

    words = [0x07230203, 0x10000, 0, 3 + 2 * len(names), 0, *op(17, 4), *op(17, 6), *op(14, 2, 2)]
    for index, name in enumerate(names):
        text = name + bytes(4 - len(name) % 4)
        words += op(15, 6, 3 + 2 * index, *struct.unpack(f"<{len(text) // 4}I", text))
    words += op(19, 1) + op(33, 2, 1)
    for index in range(len(names)):
        words += op(54, 1, 3 + 2 * index, 0, 2) + op(248, 4 + 2 * index) + op(253) + op(56)
    return struct.pack(f"<{len(words)}I", *words)


def launch(rounds, names):
    """Runs in a process of its own, which is killed once its input ends."""
    library = ctypes.CDLL(str(BUILD / "lib/libsvmdev.so"))
    for name in ("svmdev_open", "svmdev_build_spirv", "svmdev_find_kernel"):
        getattr(library, name).restype = type("handle", (ctypes.c_void_p,), {})
    library.svmdev_reason.restype = ctypes.c_char_p
    module = module_with(names)
    context = library.svmdev_open(None)
    program = library.svmdev_build_spirv(context, module, ctypes.c_size_t(len(module)), None, 0, None)
    print("open", flush=True)
    if "WAIT" in os.environ:
        sys.stdin.read()
    for name in names:
        kernel = library.svmdev_find_kernel(program, name)
        for _ in range(rounds):
            if library.svmdev_launch(context, kernel, struct.pack("10Q", 1, 1, *[0] * 8), None, 0, None):
                sys.exit(library.svmdev_reason())
    library.svmdev_finish(context)
    os.kill(os.getpid(), signal.SIGKILL)


def launcher(rounds, *names):
    return [*LAUNCHER, str(rounds), *(name.hex() for name in names)]


def test_the_how_to_copies_nothing(path):
    assert run(HOWTO, path).returncode == 0
    assert slices(path, "copy") == []
    assert {each["args"]["bytes copied"] for each in records(path) if each["ph"] == "C"} == {0}
    [kernel], [build] = slices(path, "kernel"), slices(path, "build")
    assert kernel["name"] == "add_one" and kernel["dur"] > 0
    assert build["ts"] + build["dur"] <= kernel["ts"]
    assert [each["args"]["name"] for each in records(path) if each.get("tid") == kernel["tid"]
            and each["ph"] == "M"] == ["host context 1, queue 1"]


def test_the_process_and_its_threads_have_names(path):
    assert run(HOWTO, path).returncode == 0
    [build] = slices(path, "build")
    assert [(each["name"], each["args"]["name"]) for each in records(path)
            if each["ph"] == "M" and each.get("tid") == build["tid"]] == \
        [("process_name", "howto"), ("thread_name", "howto")]


def test_each_device_has_tracks_and_counters(path):
    assert run([BUILD / "examples/stencil"], path, SVMDEV_HOST_DEVICES="2").returncode == 0
    tracks = {record["tid"]: record["args"]["name"] for record in records(path)
              if record.get("name") == "thread_name"}
    assert {tracks[kernel["tid"]] for kernel in slices(path, "kernel")} == {
        "host 0 context 1, queue 1", "host 1 context 1, queue 2"}
    assert {record["name"] for record in records(path) if record["ph"] == "C"} == {
        "host 0 context 1", "host 1 context 1"}


def test_its_buffer_fallback_copies(path):
    assert run(HOWTO, path, SVMDEV_SVM="none").returncode == 0
    assert [(each["name"], each["args"]["bytes"]) for each in slices(path, "copy")] == \
        [("write buffer", 1 << 20), ("read buffer", 1 << 20)]
    assert records(path)[-1]["args"]["bytes copied"] == 2 << 20


def test_any_name_in_a_killed_program(path):
    rng = random.Random(1)
    good = ['"\\/', "a\n\t\x01\x7f", "größe 数 🙂", "%s%n"]
    bad = [b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe2\x82", b"\xff"]
    bad += [bytes(rng.choice(b'\x80\xbf\xc2\xe0\xed\xf0\xf4\xf8"a') for _ in range(9)) for _ in range(40)]
    done = run(launcher(1, *(name.encode() for name in good), *bad), path)
    assert done.returncode == -signal.SIGKILL, done.stderr
    names = [each["name"] for each in slices(path, "kernel")]
    assert names[:len(good)] == good
    assert [name.replace("\ufffd", "") for name in names[len(good):]] == \
        [name.decode(errors="ignore") for name in bad]


def test_a_new_run_replaces_the_file(path):
    path.write_text("old" * 10000)
    run(launcher(2, b"k"), path)
    run(launcher(3, b"k"), path)
    assert len(slices(path, "kernel")) == 3


def test_processes_that_run_together_share_it(path):
    ranks = [subprocess.Popen(launcher(500, b"k"), env=environment(path, WAIT="1"),
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    for rank in ranks:
        rank.stdout.readline()
    for rank in ranks:
        rank.stdin.close()
    for rank in ranks:
        rank.wait()
    assert sorted(each["pid"] for each in slices(path, "kernel")) == \
        sorted([rank.pid for rank in ranks] * 500)


def test_a_full_disk_ends_only_the_trace(path):
    done = run(launcher(5000, b"k"), path,
               lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500000, 500000)))
    assert done.returncode == -signal.SIGKILL
    assert done.stderr.count("svmdev: the trace ends here") == 1
    assert 0 < len(slices(path, "kernel")) < 5000


def test_a_bad_path_is_named(path):
    for bad, reason in ((path / "below", "No such file"), ("/dev/null", "not a regular file")):
        done = run(launcher(1, b"k"), bad)
        assert done.returncode == 1 and "SVMDEV_TRACE" in done.stderr and reason in done.stderr


def main():
    tests = {name[5:]: test for name, test in globals().items() if name.startswith("test_")}
    failed = False
    print(f"KTAP version 1\n1..{len(tests)}")
    for number, (name, test) in enumerate(tests.items(), 1):
        with tempfile.TemporaryDirectory() as folder:
            try:
                test(Path(folder, "a tracé.json"))
                print(f"ok {number} {name}")
            except Exception:
                print("".join(f"# {line}\n" for line in traceback.format_exc().splitlines()), end="")
                print(f"not ok {number} {name}")
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(launch(int(sys.argv[1]), [*map(bytes.fromhex, sys.argv[2:])]) if sys.argv[1:] else main())
