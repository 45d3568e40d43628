"""--fields, --coordinates and --discrete-gradient, and the same in a replay."""

import matrices
from harness import ProgramTest

MESH = ("--discrete-gradient", "G.mtx", "--coordinates", "xy.mtx")


class Hints(ProgramTest):
    def setUp(self):
        super().setUp()
        self.rows = self.write_edge_problem(8)

    def assert_solves(self, *words):
        report = self.solve(*words, "--rhs", "row-sums", "--tol", "1e-11", "--output", "x.mtx")
        self.assert_close(self.read("x.mtx").column(), [1] * self.rows)
        return report

    def test_auto_takes_them(self):
        self.assert_solves("A.mtx", *MESH)
        self.assert_solves("A.mtx", "--fields", "f.mtx")

    def test_ams_gets_the_same_from_flags_and_from_a_replay(self):
        report = self.assert_solves("A.mtx", "--preconditioner", "ams", *MESH)
        files = {
            "matrix.mtx": "A.mtx",
            "rhs.mtx": "f.mtx",
            "matrix.preconditioner.discrete_gradient.mtx": "G.mtx",
            "vectors.preconditioner.coordinates.mtx": "xy.mtx",
        }
        again = self.assert_solves(self.write_replay(report["solver"], files))
        self.assertEqual(again["final_residual"], report["final_residual"])
        self.assert_solves("case", "--preconditioner", "ilu")

    def test_the_solvers_of_fields_come_from_json(self):
        split = {"method": "field_split", "solvers": ["jacobi", {"method": "ilu", "level": 1}]}
        self.write("c.json", {"method": "gmres", "preconditioner": split})
        report = self.assert_solves("A.mtx", "--config", "c.json", "--fields", "f.mtx")
        first, second = report["solver"]["preconditioner"]["solvers"]
        self.assertEqual((first, second["level"]), ("jacobi", 1))

    def test_bad_files_are_named(self):
        self.write("half.mtx", matrices.from_columns([0.5] * self.rows))
        self.write("row.mtx", matrices.from_rows([[1] * self.rows] * 2))
        self.write("z.mtx", matrices.from_rows([[1j, 1]] * self.rows))
        self.write("plain.txt", "0\nwall\n" * (self.rows // 2))
        for flags, words in (
            ("--fields half.mtx", "half.mtx: 0.5 is no integer"),
            ("--fields row.mtx", f"row.mtx: .* is 2 x {self.rows}, but needs {self.rows} rows and one column"),
            ("--fields plain.txt", "plain.txt, line 2: .*not a number"),
            ("--coordinates row.mtx", "row.mtx: .* 2 or 3 columns"),
            ("--coordinates z.mtx", "z.mtx.*complex"),
            ("--discrete-gradient T.mtx", f"T.mtx: the discrete gradient is 3 x 3, but needs {self.rows} rows"),
            ("--discrete-gradient z.mtx", "z.mtx.*complex"),
            ("--solver cg --fields f.mtx", "--fields: it needs --preconditioner field_split"),
            ("--solver amg --discrete-gradient G.mtx", "--discrete-gradient: it needs --preconditioner ams"),
            ("--solver direct --coordinates xy.mtx", "--coordinates: it needs"),
            ("--fields f.mtx --output f.mtx", "would overwrite the list of fields"),
        ):
            self.assert_refused(f"solve A.mtx {flags}", words)
