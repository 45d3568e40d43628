import math

import matrices
from harness import NOT_CONVERGED, ProgramTest, parse_json


class Eigen(ProgramTest):
    def eigen(self, *words, **options):
        return parse_json(self.output("eigen", *words, "--json", "--executor", self.executor, **options))

    def test_a_pencil_from_files(self):
        self.write("M.mtx", matrices.from_rows([[2, 0, 0], [0, 2, 0], [0, 0, 2]]))
        report = self.eigen("T.mtx", "--mass", "M.mtx", "--count", "2", "--output", "modes.mtx")
        self.assert_close([pair["value"] for pair in report["eigenvalues"]], [2 - math.sqrt(0.5), 2])
        self.assertEqual((report["status"], self.read("modes.mtx").rows), ("converged", 3))
        self.assertIn("5.41421356", self.output("eigen", "T.mtx", "--count", "1", "--near", "5"))

    def test_the_methods_agree_on_a_generated_problem(self):
        first, second = (
            self.eigen("elasticity:6", "--method", method)["eigenvalues"] for method in ("lobpcg", "lanczos")
        )
        self.assert_close([pair["value"] for pair in first], [pair["value"] for pair in second])
        report = self.eigen("poisson:12", "--method", "lobpcg", "--max-iterations", "1", status=NOT_CONVERGED)
        self.assertEqual(report["status"], "max_iterations")

    def test_refusals(self):
        self.write("M.mtx", matrices.from_rows([[1]]))
        self.assert_refused("eigen T.mtx", "count is 6.*3 rows")
        self.assert_refused("eigen T.mtx --mass M.mtx", "M is 1 x 1")
        self.assert_refused("eigen T.mtx --output T.mtx", "would overwrite the matrix")


class Flags(ProgramTest):
    def test_a_nullspace(self):
        self.write("L.mtx", matrices.from_rows([[1, -1, 0], [-1, 2, -1], [0, -1, 1]]))
        self.write("b.txt", "2\n1\n0\n")
        for nullspace in ("constant", self.write("ones.txt", "1 1 1")):
            self.solve(
                "L.mtx",
                "--rhs",
                "b.txt",
                "--solver",
                "cg",
                "--preconditioner",
                "none",
                "--nullspace",
                nullspace,
                "--output",
                "x.mtx",
            )
            self.assert_close(self.read("x.mtx").column(0), [1, 0, -1])

    def test_a_time_limit(self):
        self.assertEqual(
            self.solve("poisson:20", "--solver", "cg", "--time-limit", "1e-9", status=NOT_CONVERGED)["status"],
            "time_limit",
        )

    def test_a_plot_is_svg_and_shows_the_test(self):
        self.assert_refused("solve T.mtx --plot x.PNG", "plots are SVG")
        self.solve("poisson:8", "--solver", "cg", "--plot", "x.svg")
        self.assertRegex((self.folder / "x.svg").read_text(), '(?s)class="tolerance".*class="true-residuals"')
