"""The program under the launcher that HORNBEAM_MPIEXEC names."""

import gzip
import os
import subprocess
import unittest
from pathlib import Path

import matrices
from harness import BAD_INPUT, NOT_CONVERGED, ProgramTest, parse_json

MPIEXEC = os.environ.get("HORNBEAM_MPIEXEC")
DATA = os.environ.get("HORNBEAM_TEST_DATA")


@unittest.skipUnless(MPIEXEC, "HORNBEAM_MPIEXEC is not set")
class Ranks(ProgramTest):
    ranks = 4

    def command(self, *words):
        return [*([MPIEXEC, "-n", str(self.ranks)] if self.ranks else []), *super().command(*words)]

    def assert_as_alone(self, *words):
        self.ranks = 0
        alone = self.solve(*words, "--tol", "1e-10", "--output", "alone.mtx")
        self.ranks = 4
        shared = self.solve(*words, "--tol", "1e-10", "--output", "shared.mtx")
        self.assertEqual((alone["ranks"], shared["ranks"]), (1, 4))
        self.assertEqual((shared["rows"], shared["nonzeros"]), (alone["rows"], alone["nonzeros"]))
        self.assert_close(*(list(self.read(name).entries.values()) for name in ("shared.mtx", "alone.mtx")), 1e-6)
        return shared

    def test_generated_problems(self):
        levels = self.assert_as_alone("diffusion:32", "--hierarchy")["hierarchy"]["levels"]
        self.assertEqual((levels[0]["rows"], levels[-1]["ranks"]), (32**3, 1))
        # Ranks that share a GPU have one owner.
        self.assertIn(levels[0]["ranks"], range(1, 5) if self.executor == "cuda" else [4])
        self.assertLess(self.assert_as_alone("elasticity:10")["iterations"], 40)

    def test_files_with_more_ranks_than_rows(self):
        self.write("b.mtx", matrices.from_rows([[2, 1j], [4, 0], [10, 0]]))
        self.assert_as_alone("T.mtx", "--rhs", "b.mtx", "--guess", "b.mtx", "--preconditioner-matrix", "T.mtx")

    def test_block_size_keeps_nodes_whole(self):
        self.write(
            "A.mtx", matrices.from_rows([[(i == j) * 9 - (abs(i - j) == 1) for j in range(21)] for i in range(21)])
        )
        self.assert_as_alone("A.mtx", "--solver", "cg", "--preconditioner", "amg", "--block-size", "7")

    def test_hints_are_shared_like_the_rows(self):
        self.write_edge_problem(9)
        mesh = ("--discrete-gradient", "G.mtx", "--coordinates", "xy.mtx")
        self.assert_as_alone("A.mtx", "--preconditioner", "ams", *mesh)
        self.assert_as_alone("A.mtx", "--preconditioner", "field_split", "--fields", "f.mtx")
        system = {"matrix.mtx": "A.mtx", "rhs.mtx": "f.mtx"}
        for name, files in (
            ("ams", {"matrix.discrete_gradient.mtx": "G.mtx", "vectors.coordinates.mtx": "xy.mtx"}),
            ("field_split", {"indices.fields.mtx": "f.mtx"}),
        ):
            self.assert_as_alone(self.write_replay({"method": "gmres", "preconditioner": name}, system | files))

    def test_coordinates_follow_their_nodes(self):
        self.write("xyz.mtx", matrices.from_rows([(k, k % 5, k % 7) for k in range(41)]))
        chain = [[(i == j) * 3 - (abs(i - j) == 3) for j in range(3 * 41)] for i in range(3 * 41)]
        self.write("K.mtx", matrices.from_rows(chain))
        self.assert_as_alone("K.mtx", "--solver", "cg", "--preconditioner", "amg", "--coordinates", "xyz.mtx")
        process = self.call("solve", "K.mtx", "--coordinates", self.write("two.mtx", matrices.from_rows([[1, 2]] * 2)))
        self.assertEqual(process.returncode, BAD_INPUT)
        self.assertIn("coordinates of 2 points", process.stderr)

    @unittest.skipUnless(DATA, "HORNBEAM_TEST_DATA is not set")
    def test_a_real_matrix(self):
        self.assert_as_alone(str(Path(DATA, "matrices/orsirr_1.mtx.gz").resolve()), "--rhs", "row-sums")

    def test_one_rank_prints(self):
        text = self.output("solve", "T.mtx", "--plot", "plot.svg")
        self.assertEqual(text.count("status"), 1)
        self.assertRegex(text, r"ranks +4\n")
        self.assertTrue((self.folder / "plot.svg").exists())
        self.assertEqual(self.output("info", "T.mtx").count("Frobenius"), 1)
        process = self.call("solve", "diffusion:12", "--solver", "cg", "--max-iterations", "1", "--json")
        self.assertEqual((process.returncode, parse_json(process.stdout)["status"]), (NOT_CONVERGED, "max_iterations"))

    def test_an_error_is_told_once(self):
        self.write("cut.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 1\n")
        for line, words in (("cut.mtx", "cut.mtx"), ("T.mtx --output no/x.mtx", "cannot write"), ("T.mtx -z", "-z")):
            with self.subTest(line):
                process = self.call("solve", *line.split(), timeout=60)
                self.assertEqual((process.returncode, process.stdout), (BAD_INPUT, ""))
                self.assertEqual(process.stderr.count("hornbeam: "), 1)
                self.assertIn(words, process.stderr)

    def call_with_two_lines(self, first, second):
        """Two ranks, each with arguments of its own."""
        self.ranks = 0
        first, second = (self.command("solve", *line.split()) for line in (first, second))
        command = [MPIEXEC, "-n", "1", *first, ":", "-n", "1", *second]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False)

    def test_different_inputs_are_refused(self):
        self.write("U.mtx", matrices.from_rows([[4, -1, 0], [-1, 4, -1], [0, -1, 5]]))
        for name, last in (("b.mtx", 10), ("c.mtx", 11), ("z.mtx", 10j)):
            self.write(name, matrices.from_rows([[2], [4], [last]]))
        self.write_replay("auto", {"matrix.mtx": "T.mtx", "rhs.mtx": "b.mtx", "vectors.near_nullspace.mtx": "c.mtx"})
        for first, second, words in (
            ("T.mtx", "U.mtx", "U.mtx differs from rank 0's in its entries"),
            ("T.mtx --rhs b.mtx", "T.mtx --rhs c.mtx", "c.mtx differs"),
            ("T.mtx --guess b.mtx", "T.mtx --guess c.mtx", "c.mtx differs"),
            ("T.mtx --preconditioner-matrix T.mtx", "T.mtx --preconditioner-matrix U.mtx", "U.mtx differs"),
            ("T.mtx", "poisson:2", "the matrix is poisson:2 here, but a real 3 x 3 file on rank 0"),
            ("T.mtx --rhs b.mtx", "T.mtx --rhs z.mtx", "the right-hand side is a complex 3 x 1 file"),
            ("T.mtx --rhs b.mtx", "T.mtx --guess b.mtx", "the right-hand side is all ones"),
            ("T.mtx --rhs row-sums", "T.mtx", "row-sums on rank 0"),
            ("T.mtx --fields b.mtx", "T.mtx --fields c.mtx", "c.mtx differs"),
            ("T.mtx --fields b.mtx", "T.mtx", "a real 3 x 1 file as --fields on rank 0"),
            ("T.mtx --rhs b.mtx", "case", "vectors.near_nullspace here"),
        ):
            with self.subTest(second):
                process = self.call_with_two_lines(f"{first} --output x.mtx", f"{second} --output x.mtx")
                self.assertEqual((process.returncode, process.stdout), (BAD_INPUT, ""))
                self.assertEqual(process.stderr.count("hornbeam: "), 1)
                self.assertIn(words, process.stderr)
                self.assertFalse((self.folder / "x.mtx").exists())

    def test_copies_at_other_paths_serve(self):
        (self.folder / "copy.gz").write_bytes(gzip.compress((self.folder / "T.mtx").read_bytes()))
        b, c = (self.write(name, matrices.from_rows([[2], [4], [10]])) for name in ("b.mtx", "c.mtx"))
        process = self.call_with_two_lines(f"T.mtx --rhs {b} --output x.mtx", f"copy.gz --rhs {c} --output x.mtx")
        self.assertEqual(process.returncode, 0, process.stderr)
        self.assert_close(list(self.read("x.mtx").entries.values()), [1, 2, 3])
