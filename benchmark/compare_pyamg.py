#!/usr/bin/env python3
"""Times Hornbeam's default beside PyAMG's solvers on the scikit-fem examples, from a SciPy matrix to 1e-8.

Each time includes the set-up, and is the least of some rounds in turn. PyAMG uses one core.
Exit status: 0 within the target, 1 slower than it.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hornbeam
import numpy as np
import pyamg

TARGET_RATIO = 3
TOLERANCE = 1e-8
# The equation, the dimensions and the cells along a side: each has 200,000 unknowns or more.
PROBLEMS = (("poisson", 2, 320), ("poisson", 3, 48), ("elasticity", 2, 224), ("elasticity", 3, 32))


def by_hornbeam(A: Any, b: Any, modes: Any, threads: int) -> tuple[Any, int]:
    x, result = hornbeam.solve(A, b, near_nullspace=modes, executor=hornbeam.Executor("omp", threads=threads))
    return x, result.iterations


def by_pyamg(set_up: Callable[[], Any], b: Any) -> tuple[Any, int]:
    residuals: list[float] = []
    x = set_up().solve(b, tol=TOLERANCE, maxiter=500, accel="cg", residuals=residuals)
    return x, len(residuals) - 1


def pyamg_set_ups(A: Any, modes: Any, dimensions: int) -> dict[str, Callable[[], Any]]:
    # Their conversion to blocks is not timed.
    blocks = A if modes is None else A.tobsr((dimensions, dimensions))
    one_way = {
        f"{when}smoother": ("block_gauss_seidel", {"sweep": sweep})
        for when, sweep in (("pre", "forward"), ("post", "backward"))
    }
    aggregation = partial(pyamg.smoothed_aggregation_solver, blocks, B=modes, max_coarse=500, coarse_solver="splu")
    set_ups: dict[str, Callable[[], Any]] = {
        "aggregation": aggregation,
        "aggregation, light": partial(aggregation, improve_candidates=None, **one_way),
        "aggregation, energy": partial(aggregation, smooth="energy", improve_candidates=None),
        "root-node": partial(pyamg.rootnode_solver, blocks, B=modes, max_coarse=500, coarse_solver="splu"),
    }
    if modes is None:
        set_ups["classical"] = partial(pyamg.ruge_stuben_solver, A)
        set_ups["classical, light"] = partial(pyamg.ruge_stuben_solver, A, interpolation="direct", **one_way)
    return set_ups


def compare(equation: str, dimensions: int, cells: int, rounds: int) -> float:
    mesh = importlib.import_module("meshes").unit_box(cells, dimensions)
    A, b, extra = importlib.import_module(equation).assemble(mesh)
    modes = extra if equation == "elasticity" else None
    runs = {
        f"pyamg {name}": partial(by_pyamg, set_up, b) for name, set_up in pyamg_set_ups(A, modes, dimensions).items()
    }
    peers = list(runs)
    runs["hornbeam"] = partial(by_hornbeam, A, b, modes, 0)
    runs["hornbeam, 1 thread"] = partial(by_hornbeam, A, b, modes, 1)

    best = dict.fromkeys(runs, (np.inf, 0))
    for turn in range(rounds):
        fastest_peer = min(best[name][0] for name in peers)
        for name, run in runs.items():
            if turn > 0 and best[name][0] > 1.3 * fastest_peer:
                continue
            start = time.perf_counter()
            x, iterations = run()
            seconds = time.perf_counter() - start
            if np.linalg.norm(b - A @ x) <= 1.1 * TOLERANCE * np.linalg.norm(b):
                best[name] = min(best[name], (seconds, iterations))

    fastest_peer = min(best[name][0] for name in peers)
    print(f"{equation} in {dimensions}D, {len(b)} unknowns")
    for name, (seconds, iterations) in best.items():
        print(f"  {name:<28}{seconds:>8.3f} s{iterations:>5} iterations{fastest_peer / seconds:>7.2f}", flush=True)
    return float(fastest_peer / best["hornbeam"][0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    sys.path.append(str(Path(__file__).parents[1] / "examples/python"))
    ratios = [compare(*problem, rounds) for problem in PROBLEMS]
    return 0 if all(ratio >= TARGET_RATIO for ratio in ratios) else 1


if __name__ == "__main__":
    sys.exit(main())
