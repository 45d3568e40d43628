"""Matrices from applications, in the folder that HORNBEAM_TEST_DATA names."""

import csv
import math
import os
import re
import statistics
import unittest
from pathlib import Path

import matrices
from harness import CONVERGED, COULD_NOT_RUN, NOT_CONVERGED, ProgramTest, parse_json

DATA = os.environ.get("HORNBEAM_TEST_DATA")
TOLERANCE = 1e-8
FAILURES = ("max_iterations", "stagnated", "breakdown", "diverged", "non_finite")

# So that giving up on everything, however truthfully, does not pass.
MUST_CONVERGE = {
    "cg": {"1138_bus", "685_bus", "ani4", "bar", "bcsstk14", "bcsstk16", "gr_30_30", "nos3"},
    "gmres": {"add32", "gr_30_30", "orsirr_1", "orsreg_1", "recirc_flow"},
}


def is_far_from_hermitian(matrix):
    gap = matrices.norm(v - matrix.entries.get((j, i), 0).conjugate() for (i, j), v in matrix.entries.items())
    return gap > 1e-6 * matrices.norm(matrix.entries.values())


@unittest.skipUnless(DATA, "HORNBEAM_TEST_DATA is not set")
class RealMatrices(ProgramTest):
    def test_every_matrix(self):
        folder = Path(DATA).resolve() / "matrices"
        with (folder / "index.tsv").open() as index:
            listed = list(csv.DictReader(index, delimiter="\t"))
        self.assertLessEqual(set.union(*MUST_CONVERGE.values()), {facts["name"] for facts in listed})
        fills = []
        for facts in listed:
            path = folder / f"{facts['name']}.mtx.gz"
            matrix = matrices.read(path)
            with self.subTest(matrix=facts["name"], command="info"):
                self.check_info(path, facts)
            for solver, must_converge in MUST_CONVERGE.items():
                with self.subTest(matrix=facts["name"], solver=solver):
                    outcome = self.check_solve(path, matrix, solver)
                    print(f"{facts['name']:30} {solver:6} {outcome}", flush=True)
                    if facts["name"] in must_converge:
                        self.assertRegex(outcome, "^converged")
            if facts["class"] == "singular":
                continue
            with self.subTest(matrix=facts["name"], solver="auto"):
                report = self.check_row_sums(path, matrix)
                x = (self.folder / "x.mtx").read_bytes()
                self.check_row_sums(path, matrix, "--config", self.write("c.json", report["solver"]))
                self.assertEqual((self.folder / "x.mtx").read_bytes(), x)
            with self.subTest(matrix=facts["name"], solver="ilut"):
                report = self.check_row_sums(path, matrix, "--solver", "gmres", "--preconditioner", "ilut")
                fills.append(report["factors"]["nonzeros"] / report["nonzeros"])
        self.assertLessEqual(max(fills), 20)
        self.assertLessEqual(statistics.median(fills), 5)

    def check_row_sums(self, path, matrix, *flags):
        # Rounding keeps this one near 2e-8.
        tolerance = 1e-7 if path.name.startswith("nos7") else TOLERANCE
        flags += ("--rhs", "row-sums", "--tol", str(tolerance), "--output", "x.mtx", "--json")
        report = parse_json(self.output("solve", str(path), *flags))
        b = [0] * matrix.rows
        for (row, _), value in matrix.entries.items():
            b[row] += value
        residual, rounding = matrices.relative_residual(matrix, b, matrices.read(self.folder / "x.mtx").column())
        self.assertLessEqual(residual, tolerance + min(rounding, tolerance))
        seconds = report["setup_seconds"] + report["solve_seconds"]
        print(f"{path.name:37} {report['iterations']} iterations, {seconds:.2f} s", flush=True)
        return report

    def check_info(self, path, facts):
        report = parse_json(self.output("info", str(path), "--json"))
        self.assertEqual((report["rows"], report["nonzeros"]), (int(facts["rows"]), int(facts["nonzeros"])))
        self.assertAlmostEqual(report["frobenius_norm"] / float(facts["frobenius"]), 1, places=9)
        symmetry = {"spd": "symmetric", "symmetric-indefinite": "symmetric", "nonsymmetric": "general"}
        if facts["class"] in symmetry:
            self.assertEqual(report["symmetry"], symmetry[facts["class"]])

    def check_solve(self, path, matrix, solver):
        solution = self.folder / "x.mtx"
        solution.unlink(missing_ok=True)
        flags = ("--solver", solver, "--preconditioner", "jacobi", "--output", "x.mtx", "--json")
        process = self.call("solve", str(path), *flags)

        zero_rows = [i for i in range(matrix.rows) if matrix.entries.get((i, i), 0) == 0]
        if zero_rows:
            self.assertEqual(process.returncode, COULD_NOT_RUN, process.stdout + process.stderr)
            self.assertRegex(process.stderr, rf"(?=.*diagonal).*row {zero_rows[0]}\b")
            self.assertFalse(solution.exists())
            return "refused: zero on the diagonal"

        self.assertIn(process.returncode, (CONVERGED, NOT_CONVERGED), process.stderr)
        report = parse_json(process.stdout)
        x = matrices.read(solution).column()
        self.assertTrue(math.isfinite(matrices.norm(x)))
        residual, rounding = matrices.relative_residual(matrix, [1] * matrix.rows, x)
        self.assertAlmostEqual(report["relative_residual"], residual, delta=rounding + 1e-12 * residual)
        if process.returncode == CONVERGED:
            self.assertEqual(report["status"], "converged")
            # With no tolerance given, the rounding floor will do.
            self.assertLessEqual(residual, TOLERANCE + min(rounding, 1e-4))
        else:
            self.assertIn(report["status"], FAILURES)
            self.assertGreater(residual, TOLERANCE - min(rounding, 0.1 * TOLERANCE))
            self.assertNotEqual(report["message"], "")
            if solver == "cg" and is_far_from_hermitian(matrix):
                self.assertRegex(report["message"], re.compile("not (symmetric|hermitian)", re.IGNORECASE))
        return f"{report['status']} after {report['iterations']} iterations, residual {residual:.2e}"
