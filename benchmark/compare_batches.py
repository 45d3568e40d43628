#!/usr/bin/env python3
"""Times batches beside a threaded loop of Eigen's dense LU, or with --executor cuda beside cuBLAS's batched LU.

Small systems have a quarter of their entries filled, at random. Nine-point systems of 1,000 unknowns run beside one
solve of their block-diagonal matrix. Each time is the least of some rounds, with the data where it is used. It needs
g++ and Eigen, or for a GPU CuPy.
"""

import argparse
import ctypes
import importlib
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hornbeam
import numpy as np
import scipy.sparse as sp

# Returns x. The function that makes one takes the pattern's entries, the values and b.
Solve = Callable[[], Any]


def by_eigen(entries: Any, values: Any, b: Any) -> Solve:
    source = Path(__file__).with_name("peers") / "eigen_batch.cpp"
    flags = f"-O3 -march=native -DNDEBUG -fopenmp -shared -fPIC -I/usr/include/eigen3 -DORDER={b.shape[1]}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", *flags.split(), source, "-o", f"{folder}/peer.so"], check=True)
        library = ctypes.CDLL(f"{folder}/peer.so")

    def solve() -> Any:
        x = np.empty_like(b)
        arrays = entries.row.astype(np.int32), entries.col.astype(np.int32), values, b, x
        library.solve_each(ctypes.c_long(len(b)), entries.nnz, *(array.ctypes for array in arrays))
        return x

    return solve


def by_cublas(entries: Any, values: Any, b: Any) -> tuple[Solve, Callable[[], None]]:
    """Also returns what fills its dense matrices again, which is not timed."""
    cupy = importlib.import_module("cupy")
    cublas, handle = importlib.import_module("cupy_backends.cuda.libs.cublas"), cupy.cuda.device.get_cublas_handle()
    count, order = b.shape
    dense, x = cupy.empty((count, order, order)), cupy.empty_like(b)
    matrices, vectors = (array.data.ptr + array.strides[0] * cupy.arange(count, dtype="uint64") for array in (dense, x))
    pivots, infos, info = cupy.empty((count, order), "int32"), cupy.empty(count, "int32"), np.zeros(1, np.int32)

    def fill() -> None:
        dense[...] = 0
        dense[:, entries.col, entries.row] = values
        x[...] = b

    def solve() -> Any:
        factors = matrices.data.ptr, order, pivots.data.ptr
        cublas.dgetrfBatched(handle, order, *factors, infos.data.ptr, count)
        cublas.dgetrsBatched(handle, 0, order, 1, *factors, vectors.data.ptr, order, info.ctypes.data, count)
        return x

    return solve, fill


class Race:
    def __init__(self, executor: str) -> None:
        self.executor = executor
        self.library = importlib.import_module("cupy") if executor.startswith("cuda") else np

    def time(self, solve: Solve, prepare: Callable[[], None] = lambda: None, rounds: int = 5) -> tuple[float, Any]:
        wait = (lambda: None) if self.library is np else self.library.cuda.Device().synchronize
        times = []
        for _ in range(rounds):
            prepare()
            wait()
            start = time.perf_counter()
            x = solve()
            wait()
            times.append(time.perf_counter() - start)
        return min(times), x

    def report(self, name: str, pattern: Any, values: Any, b: Any, peer: str, theirs: tuple[float, Any]) -> None:
        solver = hornbeam.BatchSolver(pattern, executor=self.executor)
        seconds, (x, result) = self.time(lambda: solver.solve(values, b))
        error = float(abs(x - theirs[1].reshape(x.shape)).max() / abs(x).max())
        print(
            f"{name}: {1e3 * seconds:.2f} ms, {peer} {1e3 * theirs[0]:.2f} ms, ratio {theirs[0] / seconds:.2f}; "
            f"{result}, in {result.iterations.mean():.0f} iterations; x differs by {error:.0e}",
            flush=True,
        )

    def small(self, order: int, count: int) -> None:
        pattern = sp.csr_array((np.random.default_rng(order).random((order, order)) < 0.25) + np.eye(order))
        entries, random = pattern.tocoo(), self.library.random.default_rng(0)
        values = random.standard_normal((count, pattern.nnz)) + self.library.asarray(
            (entries.row == entries.col) * order / 2
        )
        b = random.standard_normal((count, order))
        if self.library is np:
            peer, theirs = "Eigen", self.time(by_eigen(entries, values, b))
        else:
            peer, theirs = "cuBLAS", self.time(*by_cublas(entries, values, b))
        self.report(f"{count} of {order}", pattern, values, b, peer, theirs)

    def nine_point(self, count: int, margin: float) -> None:
        """Not symmetric. Each diagonal entry is `margin` above the sum of a full row's others, on average."""
        lines = (sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], (side, side)) for side in (40, 25))
        pattern = sp.csr_array(sp.kron(*lines, format="csr"))
        pattern.eliminate_zeros()
        entries, library = pattern.tocoo(), self.library
        random = library.random.default_rng(0)
        values = library.where(
            library.asarray(entries.row == entries.col), 8 + margin, -0.9 - 0.2 * random.random((count, pattern.nnz))
        )
        b = random.standard_normal((count, 1000))
        starts = library.arange(count, dtype="int32")[:, None]
        columns = (1000 * starts + library.asarray(pattern.indices)).ravel()
        pointers = library.append((pattern.nnz * starts + library.asarray(pattern.indptr[:-1])).ravel(), values.size)
        sparse = sp if library is np else importlib.import_module("cupyx.scipy.sparse")
        whole = sparse.csr_matrix((values.ravel(), columns, pointers.astype("int32")))
        theirs = self.time(lambda: hornbeam.solve(whole, b.ravel(), executor=self.executor)[0], rounds=3)
        self.report(f"{count} nine-point, margin {margin}", pattern, values, b, "as one matrix", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executor", default="cpu")
    parser.add_argument("--orders", type=int, nargs="*", default=[4, 20, 50])
    parser.add_argument("--margins", type=float, nargs="*", default=[1, 0])
    arguments = parser.parse_args()
    race = Race(arguments.executor)
    for order in arguments.orders:
        race.small(order, 20_000 if race.library is np else 200_000)
    for margin in arguments.margins:
        race.nine_point(500 if race.library is np else 10_000, margin)


if __name__ == "__main__":
    main()
