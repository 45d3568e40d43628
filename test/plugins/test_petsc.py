#!/usr/bin/env python3
"""Runs unchanged PETSc programs with the plug-in: test_petsc.py EXECUTOR [TEST ...]"""

import itertools
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

BUILD = Path(os.environ["HORNBEAM_BUILD"])
WAYS = {
    "ksp": "-ksp_type hornbeam",
    "pc": "-pc_type hornbeam",
    "mat": "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type hornbeam",
}


class Petsc(unittest.TestCase):
    executor = "omp"

    def call(self, command, options, ranks=1, succeeds=True):
        executors = " ".join(f"-{kind}_hornbeam_executor {self.executor}" for kind in WAYS)
        options = f"-dll_append {BUILD}/lib/libhornbeam_petsc.so {executors} {options}"
        launcher = [os.environ["HORNBEAM_MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
        environment = os.environ | {"PETSC_OPTIONS": options}
        process = subprocess.run(
            [*launcher, *command], env=environment, capture_output=True, text=True, timeout=300, check=False
        )
        self.assertEqual(process.returncode == 0, succeeds, process.stdout + process.stderr)
        return process.stdout + process.stderr

    def tutorial(self, name, *arguments, **options):
        if not (BUILD / f"bin/petsc_{name}").exists():
            self.skipTest("PETSc's tutorials are not installed")
        return self.call([BUILD / f"bin/petsc_{name}"], *arguments, **options)

    def assert_small(self, text, label="Norm of error", limit=1e-5):
        errors = re.findall(rf"{label} +([-+.\de]+)", text)
        self.assertTrue(errors, text)
        self.assertLess(max(map(float, errors)), limit, text)

    def test_changes_transposes_shells_and_own_tests(self):
        for (kind, way), ranks in itertools.product(WAYS.items(), (1, 2)):
            with self.subTest(kind=kind, ranks=ranks):
                self.assertIn("Hornbeam", self.call([BUILD / "bin/petsc_calls"], f"{way} -ksp_view", ranks))

    def test_each_type_of_matrix(self):
        for way in WAYS.values():
            with self.subTest(way):
                grid = "-da_grid_x 14 -da_grid_y 14 -da_grid_z 14"
                self.assert_small(
                    self.tutorial("ex45", f"{grid} {way} -dm_mat_type baij -ksp_rtol 1e-10", 2), "Residual norm", 1e-8
                )
                options = "-m 40 -n 40 -mat_type sbaij -mat_ignore_lower_triangular -ksp_rtol 1e-10 -ksp_type cg"
                self.assert_small(self.tutorial("ex2", f"{options} {way.replace('type lu', 'type cholesky')}", 2))

    def test_a_nullspace(self):
        grid = "-da_grid_x 20 -da_grid_y 20 -da_grid_z 20 -ksp_rtol 1e-9 -ksp_view"
        for way in ("-ksp_type hornbeam", "-ksp_type cg -pc_type hornbeam"):
            text = self.tutorial("ex34", f"{grid} {way}", 2)
            self.assertIn("null vectors 1", text)
            self.assert_small(text, "Residual norm", 1e-7)

    def test_the_hints_of_elasticity(self):
        for way, (flag, hint) in itertools.product(
            ("-ksp_type hornbeam -ksp_hornbeam_preconditioner amg", "-ksp_type cg -pc_type hornbeam"),
            (("", "coordinate axes 3"), ("-use_mat_nearnullspace", "near-null vectors 6")),
        ):
            text = self.tutorial("ex56", f"-ne 11 {way} {flag} -ksp_view -ksp_converged_reason")
            self.assertRegex(text, f"block size 3.*{hint}")
            self.assert_small(text, "CONVERGED_RTOL iterations", 25)

    def test_monitors_and_reasons(self):
        options = "-m 30 -n 30 -ksp_type hornbeam -ksp_hornbeam_method cg -ksp_converged_reason"
        text = self.tutorial("ex2", f"{options} -ksp_max_it 5 -ksp_monitor")
        self.assertEqual(re.findall(r"(\d+) KSP Residual norm", text), list("012345"))
        self.assertIn("DIVERGED_ITS iterations 5", text)
        text = self.tutorial("ex2", f"{options} -ksp_atol 1e-3 -ksp_monitor_true_residual")
        ours, theirs = map(float, re.findall(r"resid norm (\S+)", text)[-2:])
        self.assertAlmostEqual(ours / theirs, 1, 6)
        self.assertIn("CONVERGED_ATOL", text)

    def test_a_bad_option_is_named(self):
        self.assertIn("sweps", self.tutorial("ex2", "-pc_type hornbeam -pc_hornbeam_sweps 2", succeeds=False))

    def test_dolfinx(self):
        python = "/usr/bin/python3"
        if subprocess.run([python, "-c", "import dolfinx"], capture_output=True, check=False).returncode != 0:
            self.skipTest("DOLFINx is not installed")
        for way in WAYS.values():
            text = self.call(
                [python, Path(__file__).with_name("dolfinx_poisson.py")], f"{way} -ksp_rtol 1e-10 -ksp_view"
            )
            self.assertIn("Hornbeam", text)
            self.assert_small(text)


if __name__ == "__main__":
    Petsc.executor = sys.argv.pop(1)
    unittest.main(verbosity=2)
