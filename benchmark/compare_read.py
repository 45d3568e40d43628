#!/usr/bin/env python3
"""Times Hornbeam's Matrix Market reader beside scipy.io.mmread, on the same files and all cores.

Hornbeam's time includes building sorted CSR. SciPy's ends at unsorted triplets.
Exit status: 0 within the target, 1 slower than it, 2 could not measure.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scipy
import scipy.io

TARGET_RATIO = 1.5
ROUNDS = 3
FIRST_THREADED_SCIPY = (1, 12)
ROW = "{:<24}{:>9}{:>12}{:>12}{:>8}"


class MeasurementError(Exception):
    """A program failed, or the two readers disagree."""


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise MeasurementError(done.stderr.strip())
    return done.stdout


def time_hornbeam(programs: Path, file: Path) -> tuple[float, int]:
    """The seconds of one read after a warm-up, and the entries that it stored."""
    options = ["--suite", "read", "--executor", "omp", "--rounds", "1", "--json"]
    output = run(programs / "hornbeam-bench", *options, "--problems", file.absolute())
    if not output:
        raise MeasurementError(f"hornbeam-bench skipped {file}: it takes coordinate files with entries")
    record = json.loads(output)
    return float(record["seconds"]), int(record["nonzeros"])


def time_scipy(file: Path) -> float:
    start = time.perf_counter()
    matrix = scipy.io.mmread(file)
    seconds = time.perf_counter() - start
    del matrix
    return seconds


def compare(programs: Path, name: str, file: Path) -> float:
    """Prints one row, and returns Hornbeam's best time over SciPy's."""
    ours, theirs = [], []
    for _ in range(ROUNDS):
        seconds, nonzeros = time_hornbeam(programs, file)
        ours.append(seconds)
        # This also warms SciPy up, as the benchmark program does for Hornbeam.
        expected = scipy.io.mmread(file).tocsr().nnz
        if nonzeros != expected:
            raise MeasurementError(f"{name}: Hornbeam stored {nonzeros} entries, and SciPy {expected}")
        theirs.append(time_scipy(file))
    ratio = min(ours) / min(theirs)
    megabytes = file.stat().st_size / 1e6
    print(
        ROW.format(name, f"{megabytes:.0f}", f"{min(ours):.3f}", f"{min(theirs):.3f}", f"{ratio:.2f}"),
        flush=True,
    )
    return ratio


def measure(programs: Path, matrix: str) -> float:
    if Path(matrix).is_file():
        return compare(programs, Path(matrix).name, Path(matrix))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "matrix.mtx"
        run(programs / "hornbeam", "convert", matrix, file)
        return compare(programs, matrix, file)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "matrices",
        nargs="*",
        default=["poisson:100", "diffusion:100", "graph:80"],
        metavar="MATRIX",
        help="a coordinate file, or a generated problem to write out first (default: %(default)s)",
    )
    parser.add_argument(
        "--programs",
        type=Path,
        default=Path(__file__).resolve().parents[1] / "build" / "bin",
        metavar="FOLDER",
        help="where hornbeam and hornbeam-bench are (default: build/bin)",
    )
    arguments = parser.parse_args()
    if tuple(int(part) for part in scipy.__version__.split(".")[:2]) < FIRST_THREADED_SCIPY:
        parser.error(f"SciPy {scipy.__version__} has a slow reader, and is no fair peer; install 1.12 or later")

    print(f"SciPy {scipy.__version__}; the best of {ROUNDS} rounds; the target is a ratio of at most {TARGET_RATIO}")
    print(ROW.format("matrix", "MB", "Hornbeam, s", "SciPy, s", "ratio"))
    try:
        ratios = [measure(arguments.programs, matrix) for matrix in arguments.matrices]
    except (MeasurementError, OSError, ValueError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    return 0 if max(ratios) <= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
