"""Tests the hornbeam program from outside.

    run.py PROGRAM EXECUTOR [TEST ...]

A TEST is a module, a class or a method, as unittest names them; by default all run. Exits with 77 if nothing
could run: the executor is absent and neither HORNBEAM_REQUIRE_CUDA=1 nor HORNBEAM_REQUIRE_OPENCL=1 demands it, or
every test was skipped.
"""

import argparse
import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ProgramTest

SKIPPED = 77


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("executor")
    parser.add_argument("tests", nargs="*")
    arguments = parser.parse_args()
    ProgramTest.program = str(arguments.program.resolve())
    ProgramTest.executor = arguments.executor

    backend = arguments.executor.partition(":")[0]
    devices = subprocess.run([ProgramTest.program, "devices"], capture_output=True, text=True, check=True)
    lines = [line for line in devices.stdout.splitlines() if line.startswith(backend)]
    if not any(line.split()[1] == "available" for line in lines):
        print(f"no {backend} executor here:\n{devices.stdout}")
        required = os.environ.get(f"HORNBEAM_REQUIRE_{backend.upper()}") == "1"
        return SKIPPED if backend in ("omp", "cuda", "opencl") and not required else 1

    names = arguments.tests or sorted(path.stem for path in Path(__file__).parent.glob("test_*.py"))
    result = unittest.TextTestRunner(verbosity=2).run(unittest.defaultTestLoader.loadTestsFromNames(names))
    if not result.wasSuccessful():
        return 1
    return SKIPPED if len(result.skipped) >= result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main())
