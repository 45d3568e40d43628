"""Compiles a file of kernels into an object file, which holds each kernel as SPIR-V and, given libdevice, as PTX."""

import argparse
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from spirv import Module

ENTRY_POINT = "k"
"""As in programs.hpp."""
AS_HIP = ["-x", "hip", "--offload=spirv64"]
# Every function is inlined: one that keeps an array in shared memory must not be left out of line.
FOR_DEVICE = ["--cuda-device-only", "-O2", "-mllvm", "-inline-threshold=100000", "-S", "-o", "-"]


def run(command: list[str], given: bytes | None = None) -> bytes:
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed")
    return done.stdout


def spirv_kernels(clang: list[str], source: str, translator: str) -> dict[str, bytes]:
    text = run([*clang, *AS_HIP, *FOR_DEVICE, "-emit-llvm", "-fno-vectorize", "-fno-slp-vectorize", source])
    # llvm-spirv would turn the hints on loops into structured control flow, which the loops do not have.
    text = re.sub(rb", !llvm\.loop ![0-9]+", b"", text)
    bitcode = run([clang[0], "-cc1", "-triple", "spirv64", "-x", "ir", "-emit-llvm-bc", "-disable-llvm-passes"], text)
    module = Module(run([translator, "--spirv-max-version=1.2", "-", "-o", "-"], bitcode))
    if missing := module.imports():
        sys.exit(f"kernels use functions that no OpenCL device has: {', '.join(missing)}")
    return dict(module.kernels(ENTRY_POINT))


def ptx_kernels(clang: list[str], source: str, libdevice: str) -> dict[str, bytes]:
    target = ["-x", "cuda", "--cuda-gpu-arch=sm_70", "--cuda-feature=+ptx70", "-fno-verbose-asm"]
    library = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", libdevice]
    text = run([*clang, *target, *library, *FOR_DEVICE, source]).decode()
    if missing := re.findall(r"^\.extern \.func [^\n]*?(\w+)$", text, re.MULTILINE):
        sys.exit(f"kernels use functions that PTX does not have: {', '.join(missing)}")
    entry = re.compile(r"^(?:\.\w+ )?(\.entry (\w+)\(.*?^}\n)", re.MULTILINE | re.DOTALL)
    rest = [line for line in entry.sub("", text).splitlines(keepends=True) if re.match(r"\s*[^\s/]", line)]

    def with_rest(name: str, body: str) -> bytes:
        """Arrays in shared memory are declared outside the kernels that use them."""
        used = (
            line for line in rest if not (array := re.match(r"[.\w ]*\.shared .* ([\w$]+)", line)) or array[1] in body
        )
        return ("".join(used) + body.replace(name, ENTRY_POINT)).encode()

    return {name: with_rest(name, body) for body, name in entry.findall(text)}


def bundle(spirv: dict[str, bytes], ptx: dict[str, bytes]) -> bytes:
    """programs.cpp has the format."""
    if ptx and (odd := spirv.keys() ^ ptx.keys()):
        sys.exit(f"these kernels are in one format only: {', '.join(odd)}")
    record = struct.Struct("5I")
    parts = []
    for name, code in spirv.items():
        programs = (code, ptx.get(name, b""))
        compressed = [zlib.compress(program) for program in programs]
        parts += [record.pack(len(name), *map(len, compressed), *map(len, programs)), name.encode(), *compressed]
    return b"".join(parts) + bytes(record.size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--translator", required=True, help="llvm-spirv")
    parser.add_argument("--libdevice", default="")
    parser.add_argument("--output", required=True)
    parser.add_argument("--source", required=True)
    parser.add_argument("clang", nargs="+", help="the compiler and its options")
    given = parser.parse_args()
    clang = [
        *given.clang,
        "-nogpuinc",
        "-nogpulib",
        "-Wno-unknown-cuda-version",
        "-Wno-pass-failed",
        "-include",
        "opencl/prelude.cuh",
    ]
    programs = Path(given.output).with_suffix(".bundle")
    spirv = spirv_kernels(clang, given.source, given.translator)
    ptx = ptx_kernels(clang, given.source, given.libdevice) if given.libdevice else {}
    programs.write_bytes(bundle(spirv, ptx))
    embedded = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(programs), "-Xclang", f"-cuid={programs.stem}"]
    output = ["-MD", "-MF", f"{given.output}.d", "-c", "-o", given.output]
    run([*clang, *AS_HIP, "--cuda-host-only", "-O1", "-fPIC", *embedded, *output, given.source])


if __name__ == "__main__":
    main()
