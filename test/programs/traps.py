"""A Python program that traps floating-point exceptions, on the executor that its argument names."""

import ctypes
import platform
import sys

import hornbeam
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla

SKIPPED = 77
INVALID_ZERO_OVERFLOW = 0b1101  # On x86-64.

if platform.machine() != "x86_64":
    sys.exit(SKIPPED)
libm = ctypes.CDLL("libm.so.6")
traps_in_callbacks = set()


def copy(x: np.ndarray) -> np.ndarray:
    traps_in_callbacks.add(libm.fegetexcept())
    return x


line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(150, 150))
plate = sp.kronsum(line, line, format="csr")
systems = [
    (sp.identity(50, format="csr"), np.ones(50)),
    (plate, np.zeros(22500)),
    (plate, np.ones(22500)),
    (sla.LinearOperator((50, 50), copy, dtype=float), np.ones(50)),
]
libm.feclearexcept(INVALID_ZERO_OVERFLOW)
libm.feenableexcept(INVALID_ZERO_OVERFLOW)
solutions = [hornbeam.solve(a, b, executor=sys.argv[1]) for a, b in systems]
assert libm.fedisableexcept(INVALID_ZERO_OVERFLOW) == INVALID_ZERO_OVERFLOW
assert traps_in_callbacks == {INVALID_ZERO_OVERFLOW}
for (a, b), (x, result) in zip(systems, solutions, strict=True):
    assert result.converged
    assert np.allclose(a @ x, b, atol=1e-5)
