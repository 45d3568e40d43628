#!/usr/bin/env python3
"""Times the lowest modes of elasticity:N with its consistent mass matrix, beside SciPy's eigsh and lobpcg.

eigsh runs on MKL PARDISO's Cholesky factors (`pip install mkl`), and lobpcg with PyAMG's smoothed aggregation
(`pip install pyamg`). Both multigrids get the rigid-body modes. Times include all set-up. It needs the
hornbeam program.
"""

import argparse
import ctypes
import functools
import importlib
import importlib.util
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hornbeam
import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg


def pencil(program: str, side: int) -> tuple[Any, Any, Any]:
    """K, M and the nodes. The face x = 0 is clamped, and x runs fastest."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "convert", f"elasticity:{side}", f"{folder}/K.mtx"], check=True)
        K = sp.csr_array(scipy.io.mmread(f"{folder}/K.mtx"))
    line = sp.diags([np.ones(side), np.r_[2.0, [4] * (side - 1), 2], np.ones(side)], [-1, 0, 1], format="csr") / 6
    M = sp.kron(sp.kron(sp.kron(line, line), line[1:, 1:]), sp.identity(3), format="csr")
    M.eliminate_zeros()
    return K, sp.csr_array(M), np.indices((side + 1, side + 1, side), float).reshape(3, -1)[::-1].T.copy()


def pardiso_inverse(library: Path, K: Any) -> Any:
    pardiso = ctypes.CDLL(str(library)).pardiso
    upper = sp.triu(K, format="csr")
    arrays = upper.data, upper.indptr.astype(np.int32), upper.indices.astype(np.int32)
    handle, settings = np.zeros(64, np.int64), np.zeros(64, np.int32)
    settings[[0, 1, 34]] = 1, 3, 1  # Not the defaults: the parallel ordering, and indices from zero.

    def call(phase: int, b: Any) -> Any:
        x, error = np.empty_like(b), ctypes.c_int()
        one, definite, step, rows, quiet = (ctypes.byref(ctypes.c_int(k)) for k in (1, 2, phase, len(b), 0))
        matrix = (array.ctypes for array in arrays)
        pardiso(
            handle.ctypes,
            one,
            one,
            definite,
            step,
            rows,
            *matrix,
            None,
            one,
            settings.ctypes,
            quiet,
            b.ctypes,
            x.ctypes,
            ctypes.byref(error),
        )
        if error.value != 0:
            sys.exit(f"PARDISO failed with {error.value}")
        return x

    call(12, np.zeros(K.shape[0]))
    return scipy.sparse.linalg.LinearOperator(K.shape, lambda b: call(33, np.ascontiguousarray(b)), dtype=float)


def by_lobpcg(K: Any, M: Any, nodes: Any, count: int, tolerance: float) -> Any:
    blocks = sp.bsr_matrix(K, blocksize=(3, 3))
    multigrid = importlib.import_module("pyamg").smoothed_aggregation_solver(blocks, hornbeam.rigid_body_modes(nodes))
    start = np.random.default_rng(0).normal(size=(K.shape[0], count))
    return scipy.sparse.linalg.lobpcg(
        K, start, M, multigrid.aspreconditioner(), tol=tolerance, maxiter=300, largest=False
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=30)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--executor", default="cpu")
    parser.add_argument("--program", default="hornbeam")
    parser.add_argument("--methods", nargs="+", default=["auto"])
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    count = arguments.count
    K, M, nodes = pencil(arguments.program, arguments.side)

    def measure(name: str, find: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        values, vectors, *result = find()
        seconds = time.perf_counter() - start
        weighted = M @ vectors * values
        residual = (np.linalg.norm(K @ vectors - weighted, axis=0) / np.linalg.norm(weighted, axis=0)).max()
        print(
            f"{name:24}{seconds:8.2f} s, highest {values.max():.10g}, worst residual {residual:.1e}",
            *result,
            flush=True,
        )
        return values

    def ours(method: str) -> Any:
        return hornbeam.eigenpairs(K, M, count, method=method, executor=arguments.executor, coordinates=nodes)

    # The first call on a GPU also loads cuBLAS and the kernels.
    for method in arguments.methods * (2 if arguments.executor.startswith("cuda") else 1):
        values = measure(f"Hornbeam, {method}", functools.partial(ours, method))
    if arguments.no_peers:
        return
    if libraries := sorted(Path(sys.prefix, "lib").glob("libmkl_rt.so*")):
        measure(
            "eigsh on PARDISO",
            lambda: scipy.sparse.linalg.eigsh(K, count, M, 0, tol=1e-8, OPinv=pardiso_inverse(libraries[0], K)),
        )
    if importlib.util.find_spec("pyamg"):
        # Its tolerance is absolute, so the highest pair's relative one is the loosest that compares.
        measure("lobpcg with PyAMG", lambda: by_lobpcg(K, M, nodes, count, 1e-8 * values.max()))


if __name__ == "__main__":
    main()
