"""The calls that hornbeam-bench times from Python: from_python.py TASK_FILE CALL. protocol.hpp has the rules."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg

Call = tuple[Callable[[], object], Callable[[Any], Any]]
"""The work that is timed, and what turns its result into x."""

HEADER_WORDS = 5
MOST_FACTORED_ROWS = 2000
"""Beyond this, CG is SciPy's quicker way through a solid mesh."""
SPINNING_SECONDS = 0.15
"""OpenBLAS's threads spin for up to this long after a call, and would take cores from whoever is timed next."""
SCIPY_PROGRAM = """
import sys, scipy.io, scipy.sparse, scipy.sparse.linalg
A, b = scipy.io.mmread(sys.argv[1]).tocsr(), scipy.io.mmread(sys.argv[2])
x, _ = scipy.sparse.linalg.cg(A, b, rtol=1e-8, M=scipy.sparse.diags(1 / A.diagonal()))
scipy.io.mmwrite(sys.argv[3], x[:, None])
"""


def hornbeam_gradient(matrix: Any, b: Any, _folder: Path) -> Call:
    """The loss is x·b. Since the matrix is symmetric, the gradient for b is x again, so both passes are checked."""
    import hornbeam.torch
    import torch

    indices = torch.as_tensor(matrix.indptr), torch.as_tensor(matrix.indices)
    executor = hornbeam.Executor(os.environ["HORNBEAM_BENCH_EXECUTOR"])

    def work() -> Any:
        values, rhs = torch.from_numpy(matrix.data).requires_grad_(), torch.from_numpy(b).requires_grad_()
        x = hornbeam.torch.solve(hornbeam.torch.sparse_csr(*indices, values, matrix.shape), rhs, executor=executor)
        x.backward(rhs.detach())
        return x.detach(), rhs.grad

    return work, lambda passes: ((passes[0] + passes[1]) / 2).numpy()


def scipy_gradient(matrix: Any, b: Any, _folder: Path) -> Call:
    def work() -> Any:
        if len(b) <= MOST_FACTORED_ROWS:
            factors = scipy.sparse.linalg.splu(matrix.tocsc())
            x, of_b = factors.solve(b), factors.solve(b, "T")
        else:
            jacobi = sp.diags(1 / matrix.diagonal())
            x, of_b = (scipy.sparse.linalg.cg(each, b, rtol=1e-8, M=jacobi)[0] for each in (matrix, matrix.T))
        return x, of_b, -np.repeat(of_b, np.diff(matrix.indptr)) * x[matrix.indices]

    return work, lambda passes: (passes[0] + passes[1]) / 2


def through_files(matrix: Any, b: Any, folder: Path, command: list[str]) -> Call:
    scipy.io.mmwrite(folder / "A.mtx", matrix, symmetry="general")
    scipy.io.mmwrite(folder / "b.mtx", b[:, None])
    return (
        lambda: subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True),
        lambda _: scipy.io.mmread(folder / "x.mtx"),
    )


def hornbeam_program(matrix: Any, b: Any, folder: Path) -> Call:
    options = ["--rhs", "b.mtx", "--output", "x.mtx", "--executor", os.environ["HORNBEAM_BENCH_EXECUTOR"]]
    return through_files(matrix, b, folder, [os.environ["HORNBEAM_PROGRAM"], "solve", "A.mtx", *options])


def scipy_program(matrix: Any, b: Any, folder: Path) -> Call:
    return through_files(matrix, b, folder, [sys.executable, "-c", SCIPY_PROGRAM, "A.mtx", "b.mtx", "x.mtx"])


def serve(path: str, name: str, folder: Path) -> None:
    with Path(path).open("r+b") as file:
        rows, columns, entries, *_ = np.fromfile(file, np.int32, HEADER_WORDS)
        row_ptrs, col_idxs = np.fromfile(file, np.int32, rows + 1), np.fromfile(file, np.int32, entries)
        matrix = sp.csr_array((np.fromfile(file, float, entries), col_idxs, row_ptrs), (rows, columns))
        calls = {call.__name__: call for call in (hornbeam_gradient, scipy_gradient, hornbeam_program, scipy_program)}
        work, solution = calls[name](matrix, np.fromfile(file, float, columns), folder)
        output = file.tell()
        print("timing 0", flush=True)
        for job in sys.stdin:
            repeats, _, checked = map(int, job.split())
            start = perf_counter()
            for _ in range(repeats):
                result = work()
            seconds = perf_counter() - start
            if checked:
                file.seek(output)
                solution(result).tofile(file)
                file.flush()
            sleep(SPINNING_SECONDS)
            print("timing", seconds, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        serve(sys.argv[1], sys.argv[2], Path(scratch))
