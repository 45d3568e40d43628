"""hornbeam solve with amg, on the executor under test."""

import matrices
from harness import COULD_NOT_RUN, ProgramTest

CG_WITH_AMG = ("--solver", "cg", "--preconditioner", "amg")


class Multigrid(ProgramTest):
    def test_as_a_preconditioner_and_as_a_solver(self):
        for flags, most in ((CG_WITH_AMG, 30), (("--preconditioner", "amg"), 30), (("--solver", "amg"), 100)):
            for precision, tolerance in (("double", 1e-6), ("float", 1e-3)):
                with self.subTest(flags=flags, precision=precision):
                    system = ("poisson:14", "--rhs", "row-sums", "--precision", precision, "--output", "x.mtx")
                    report = self.solve(*system, *flags)
                    self.assertLessEqual(report["iterations"], most)
                    self.assertNotIn("hierarchy", report)
                    self.assert_close(self.read("x.mtx").column(), [1] * 14**3, tolerance)

    def test_the_hierarchy_is_printed_as_text_and_as_json(self):
        report = self.solve("poisson:14", *CG_WITH_AMG, "--hierarchy")
        hierarchy = report["hierarchy"]
        finest, *coarse = levels = hierarchy["levels"]
        self.assertEqual((finest["rows"], finest["nonzeros"]), (report["rows"], report["nonzeros"]))
        self.assertEqual(hierarchy["coarsening"], "classical")
        self.assertGreater(len(coarse), 0)
        for complexity, key in (("grid_complexity", "rows"), ("operator_complexity", "nonzeros")):
            self.assertAlmostEqual(hierarchy[complexity], sum(level[key] for level in levels) / finest[key])

        text = self.output("solve", "poisson:14", *CG_WITH_AMG, "--hierarchy")
        self.assertRegex(text, r"solver +cg with amg\n")
        for level in levels:
            self.assertRegex(text.partition("\n\n")[2].replace(",", ""), rf"\b{level['rows']}\b")

    def test_elasticity_brings_its_modes_and_the_options_leave_them_out(self):
        own = self.solve("elasticity:9", *CG_WITH_AMG, "--hierarchy")
        self.assertEqual([level["block_size"] for level in own["hierarchy"]["levels"][:2]], [3, 6])
        self.assertNotIn("near_nullspace", own["solver"]["preconditioner"])
        again = self.solve("elasticity:9", "--config", self.write("c.json", own["solver"]))
        self.assertEqual((again["solver"], again["final_residual"]), (own["solver"], own["final_residual"]))

        self.output("convert", "elasticity:9", "K.mtx")
        self.assertLess(own["iterations"], self.solve("K.mtx", *CG_WITH_AMG)["iterations"])

    def test_a_near_nullspace_from_a_file_is_used(self):
        # A Laplacian with its unknowns turned by these factors annihilates them, and not the constant.
        n = 2500
        for turn in (-1, 1j):
            mode = [turn ** (i * i // 7 % 4) for i in range(n)]
            upper = {(i, i + 1): -mode[i] / mode[i + 1] for i in range(n - 1)}
            lower = {(j, i): value.conjugate() for (i, j), value in upper.items()}
            self.write("A.mtx", matrices.Matrix(n, n, upper | lower | {(i, i): 2.0001 for i in range(n)}))
            self.write("v.mtx", matrices.from_columns(mode))
            nested = {"method": "ir", "preconditioner": {"method": "cg", "preconditioner": "amg"}}
            for flags in (CG_WITH_AMG, ("--config", self.write("c.json", nested | {"precision": "working"}))):
                report = self.solve("A.mtx", *flags, "--near-nullspace", "v.mtx", "--hierarchy")
                self.assertEqual(report["hierarchy"]["coarsening"], "aggregation")
                self.assertLessEqual(report["iterations"], 40)

    def test_a_zero_on_the_diagonal_is_named(self):
        self.write("Z.mtx", matrices.from_rows([[4, -1, 0], [-1, 0, -1], [0, -1, 4]]))
        self.assert_refused("solve Z.mtx --preconditioner amg", r"(?=.*diagonal).*row 1\b", COULD_NOT_RUN)
