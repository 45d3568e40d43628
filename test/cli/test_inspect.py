"""hornbeam info, convert and devices."""

import math
import random
import struct

import matrices
from harness import ProgramTest, parse_json


class Info(ProgramTest):
    def info(self, rows):
        return parse_json(self.output("info", self.write("A.mtx", matrices.from_rows(rows)), "--json"))

    def test_figures(self):
        report = self.info([[3e200, 0, 0], [0, 0, 4e200]])
        self.assertEqual((report["rows"], report["columns"], report["nonzeros"]), (2, 3, 2))
        self.assertAlmostEqual(report["frobenius_norm"] / 5e200, 1, places=14)
        self.assertEqual((report["symmetry"], report["zeros_on_diagonal"]), ("general", 1))

    def test_symmetry_and_diagonal_come_from_the_values(self):
        cases = (
            ([[4, -1], [-1, 4]], "symmetric", False, "positive"),
            ([[-4, 0.1 + 0.2], [0.3, -4]], "symmetric", True, "negative"),
            ([[4, 0], [-1, -4]], "general", False, "nonzero"),
            ([[1e30, 0], [-1, 4]], "general", False, "positive"),
            ([[0, 1], [-1, 0]], "skew-symmetric", False, "has_zeros"),
            ([[4, -1j], [1j, 4]], "hermitian", False, "positive"),
            ([[4j, 1j], [1j, 4]], "symmetric", False, "nonzero"),
        )
        for rows, *expected in cases:
            report = self.info(rows)
            self.assertEqual([report["symmetry"], report["symmetry_is_rounded"], report["diagonal"]], expected, rows)

    def test_values_that_are_not_finite_are_counted(self):
        report = self.info([[math.nan, 1], [1, math.inf]])
        self.assertEqual((report["non_finite_entries"], report["frobenius_norm"]), (2, None))

    def test_a_grid_is_packed_into_fewer_bytes_than_csr(self):
        report = parse_json(self.output("info", "poisson:20", "--json"))
        self.assertEqual((report["rows"], report["nonzeros"]), (8000, 53600))
        self.assertAlmostEqual(report["frobenius_norm"], math.sqrt(36 * 8000 + 45600))
        if self.executor != "reference":
            self.assertLess(report["packed_bytes"], 12 * 53600)
        self.assertRegex(self.output("info", "poisson:20"), rf"symmetry +symmetric\n(.*\n)*layout +{report['layout']},")


class Convert(ProgramTest):
    def test_every_bit_is_kept_through_plain_and_gzipped_files(self):
        generator = random.Random(3)
        numbers = [x for x in struct.unpack("400d", generator.randbytes(3200)) if math.isfinite(x)]
        for values in (numbers, list(map(complex, numbers, reversed(numbers)))):
            matrix = matrices.Matrix(20, 30, {divmod(k, 30): value for k, value in enumerate(values)})
            self.assertEqual(self.output("convert", self.write("A.mtx", matrix), "B.mtx.gz"), "")
            self.output("convert", "B.mtx.gz", "C.mtx")
            self.assertEqual(self.read("B.mtx.gz"), matrix)
            self.assertEqual(self.read("C.mtx"), matrix)

    def test_an_array_stays_an_array_even_in_place(self):
        self.write("v.mtx", "%%MatrixMarket matrix array real general\n3 1\n1.5\n0\n-2\n")
        self.output("convert", "v.mtx", "v.mtx")
        self.assertEqual(self.read("v.mtx").entries, {(0, 0): 1.5, (1, 0): 0, (2, 0): -2})

    def test_a_generated_problem_is_the_one_that_solve_solves(self):
        self.output("convert", "diffusion:5", "A.mtx")
        self.solve("diffusion:5", "--solver", "cg", "--output", "x.mtx.gz")
        residual, rounding = matrices.relative_residual(self.read("A.mtx"), [1] * 125, self.read("x.mtx.gz").column())
        self.assertLessEqual(residual, 1e-8 + rounding)


class Devices(ProgramTest):
    def test_the_list_agrees_with_what_runs(self):
        lines = [line.split(maxsplit=2) for line in self.output("devices").splitlines()]
        self.assertEqual({name.partition(":")[0] for name, _, _ in lines}, {"reference", "omp", "cuda", "opencl"})
        for name, state, _ in lines:
            process = self.call("solve", "T.mtx", "--executor", name)
            self.assertEqual(process.returncode, {"available": 0, "unavailable": 3}[state], name)
