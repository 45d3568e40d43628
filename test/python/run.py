"""Tests the Python package.

    run.py EXECUTOR [TEST ...]

Exits with 77 if nothing could run: the executor is absent and neither HORNBEAM_REQUIRE_CUDA=1 nor
HORNBEAM_REQUIRE_OPENCL=1 demands it, or every test was skipped.
"""

import os
import sys
import unittest
from pathlib import Path

import hornbeam
from support import SolverTest

SKIPPED = 77


def main():
    SolverTest.executor, *names = sys.argv[1:]
    try:
        hornbeam.Executor(SolverTest.executor)
    except (hornbeam.DeviceError, hornbeam.Unsupported) as error:
        print(error)
        return 1 if os.environ.get(f"HORNBEAM_REQUIRE_{SolverTest.executor.upper()}") == "1" else SKIPPED

    names = names or sorted(path.stem for path in Path(__file__).parent.glob("test_*.py"))
    result = unittest.TextTestRunner(verbosity=2).run(unittest.defaultTestLoader.loadTestsFromNames(names))
    if not result.wasSuccessful():
        return 1
    return SKIPPED if len(result.skipped) >= result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main())
