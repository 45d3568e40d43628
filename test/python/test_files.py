"""The program reads what NumPy and SciPy write."""

import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from support import laplacian, random_system


def petsc_bytes(*objects, integer=">i4"):
    parts = []
    for each in objects:
        if scipy.sparse.issparse(each):
            integers, values = np.r_[1211216, each.shape, each.nnz, np.diff(each.indptr), each.indices], each.data
        else:
            integers, values = np.r_[1211214, len(each)], each
        parts += [integers.astype(integer).tobytes(), values.astype(values.dtype.newbyteorder(">")).tobytes()]
    return b"".join(parts)


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.A, self.x, self.b = random_system(rows=24, density=0.2)

    def call(self, *words):
        return subprocess.run(
            [os.environ["HORNBEAM_PROGRAM"], *words], cwd=self.folder, capture_output=True, text=True, check=False
        )

    def write(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def written(self, *words):
        process = self.call(*words, "out.mtx")
        self.assertEqual((process.returncode, process.stderr), (0, ""))
        return scipy.sparse.coo_array(scipy.io.mmread(self.folder / "out.mtx")).toarray()

    def assert_holds(self, name, expected):
        np.testing.assert_array_equal(self.written("convert", name), scipy.sparse.coo_array(expected).toarray())

    def assert_solves(self, matrix, rhs, expected=None):
        x = self.written("solve", matrix, "--rhs", rhs, "--executor", "cpu", "--output")
        np.testing.assert_allclose(x, (self.x if expected is None else expected).reshape(x.shape), atol=1e-6)

    def assert_refused(self, message, *words):
        process = self.call(*words)
        self.assertEqual(process.returncode, 2, process.stderr)
        self.assertRegex(process.stderr, rf"\Ahornbeam: [^\n]*{message}[^\n]*\n\Z")

    def test_scipy_npz(self):
        for dtype in ("float64", "float32", "complex128", "int64"):
            A = scipy.sparse.csr_array(
                (10 * random_system(dtype if dtype != "int64" else "float64", 24)[0]).astype(dtype)
            )[:, :18]
            for k, matrix in enumerate(
                (A, A.tocsc(), A.tocoo(), A.tobsr((2, 3)), A.todia(), scipy.sparse.csr_matrix(A))
            ):
                with self.subTest(dtype=dtype, format=matrix.format):
                    scipy.sparse.save_npz(self.folder / "A.npz", matrix, compressed=k % 2 == 0)
                    self.assert_holds("A.npz", A)

    def test_numpy_arrays(self):
        dense = self.A.toarray()
        for array in (
            dense,
            dense.T,
            dense[:5].astype(">f8"),
            (1j * dense).astype("complex64"),
            dense > 0,
            dense.astype("int16"),
        ):
            np.save(self.folder / "A.npy", array)
            self.assert_holds("A.npy", array.astype(array.dtype.newbyteorder("=")))
        np.savez(self.folder / "both.npz", A=dense, b=self.b, other=2 * self.b)
        self.assert_solves("both.npz", "both.npz")
        self.assert_solves("both.npz:A", "both.npz:other", 2 * self.x)
        self.assert_refused('called "c".*"other"', "info", "both.npz:c")
        (self.folder / "both.npz").rename(self.folder / "both")
        self.assert_refused("would overwrite", "solve", "both:A", "--output", "both")

    def test_petsc(self):
        for dtype, integer in (("float64", ">i4"), ("float64", ">i8"), ("complex128", ">i4"), ("float32", ">i4")):
            A, x, b = random_system(dtype, 24)
            self.assert_holds(self.write("system", petsc_bytes(A, b, x, integer=integer)), A)
            self.assert_holds("system:x", x[:, None])
            self.assert_solves("system", "system", x)

    def test_matlab(self):
        for is_compressed in (False, True):
            for A in (self.A, (1 + 2j) * self.A, self.A.toarray().astype("float32")):
                scipy.io.savemat(self.folder / "K.mat", {"note": "text", "K": A}, do_compression=is_compressed)
                self.assert_holds("K.mat", A)
        scipy.io.savemat(self.folder / "p.mat", {"Problem": {"title": "t", "id": 3, "A": self.A, "b": self.b[:, None]}})
        self.assert_solves("p.mat", "p.mat")
        scipy.io.savemat(self.folder / "two.mat", {"K": self.A, "M": laplacian(2), "f": self.b})
        self.assert_refused('not clear.*"K", "M"', "info", "two.mat")
        self.assert_holds("two.mat:M", laplacian(2))
        self.assert_solves("two.mat:K", "two.mat")

    def test_rutherford_boeing(self):
        scipy.io.hb_write(self.folder / "A.rb", self.A.tocsc())
        self.assert_holds("A.rb", self.A)
        touching = (
            "A title\n 4 1 1 1 1\nRSA 2 2 3 0\n(3I1) (3I1) (1P,3D8.1) (2E8.1)\nF 1 0\n134\n122\n"
            " 4.0D+00-1.0D+00 3.0D 00\n 3.0E+00 2.0E+00\n"
        )
        self.assert_holds(self.write("s.rsa", touching.replace("\n", "\r\n")), np.array([[4, -1], [-1, 3]]))
        self.assert_solves("s.rsa", "s.rsa", np.ones(2))
        self.assert_refused("elements", "info", self.write("e.rse", touching.replace("RSA", "RSE")))

    def test_suitesparse(self):
        with tarfile.open(self.folder / "case.tar.gz", "w:gz") as archive:
            for name, content in (("case_b", self.b[:, None]), ("case", self.A), ("case_x", self.x[:, None])):
                scipy.io.mmwrite(self.folder / f"{name}.mtx", content)
                archive.add(self.folder / f"{name}.mtx", f"case/{name}.mtx")
        self.assert_solves("case.tar.gz", "case.tar.gz")
        self.assert_holds("case.tar.gz:x", self.x[:, None])

    def test_numbers_as_savetxt_writes_them(self):
        entries = self.A.tocoo()
        lines = np.vstack([[24, 24, entries.nnz], np.c_[entries.row + 1, entries.col + 1, entries.data]])
        np.savetxt(self.folder / "A.mtx", lines, header="%%MatrixMarket matrix coordinate real general", comments="")
        self.assert_holds("A.mtx", self.A)
        for b, x, options in (
            (self.b, self.x, {"header": "loads"}),
            (self.b[None], self.x, {"delimiter": ","}),
            (np.c_[self.b, -self.b], np.c_[self.x, -self.x], {"newline": "\r\n", "encoding": "utf-8-sig"}),
        ):
            np.savetxt(self.folder / "b.txt", b, **options)
            self.assert_solves("A.mtx", "b.txt", x)
        self.assert_refused("line 2: .*decimal mark", "solve", "A.mtx", "--rhs", self.write("b.txt", "1\n1,5\n"))
        for text in ("1,000.5", "1.000,5", "1.0,,5.0", "#N/A", "1 2\r3 4"):
            self.assert_refused("line 2", "solve", "A.mtx", "--rhs", self.write("b.txt", f"1\n{text}\n"))
        self.assert_refused("only a square", "solve", self.write("alone", petsc_bytes(self.A)), "--rhs", "alone")
        self.assert_refused("Matrix Market, and not .npy", "solve", "A.mtx", "--output", "x.npy")
        self.assert_refused("line 3: .*1 numbers", "solve", "A.mtx", "--rhs", self.write("b.txt", "1 2\n\n3\n"))

    def test_other_formats_are_named(self):
        for name, content in (
            ("bzip2", bz2.compress(b"1")),
            ("xz", lzma.compress(b"1")),
            ("pickle", pickle.dumps(self.A)),
            ("HDF5", b"\x89HDF\r\n\x1a\n"),
            ("Octave", "# Created by Octave 8"),
            ("PETSc's text", "Mat Object: 1 MPI process"),
        ):
            self.assert_refused(name, "info", self.write("file", content))
        np.save(self.folder / "objects.npy", self.A)
        self.assert_refused("save_npz", "info", "objects.npy")

    def test_bad_entries_and_limits(self):
        self.A.indices[3] = 24
        self.assert_refused("entry 4: the column index 24", "info", self.write("A", petsc_bytes(self.A)))
        huge = np.array([1211216, 10**11, 5, 0], ">i8").tobytes()
        self.assert_refused("past the limit", "info", self.write("A", gzip.compress(huge)))
        np.save(self.folder / "large.npy", np.array([[1e300]]))
        self.assert_refused("too large for single", "solve", "large.npy", "--precision", "float")

    def test_a_cut_file_is_refused_or_whole(self):
        for save in (
            lambda file: scipy.sparse.save_npz(file, self.A),
            lambda file: np.save(file, self.A.toarray()),
            lambda file: scipy.io.savemat(file, {"A": self.A}),
            lambda file: scipy.io.savemat(file, {"A": self.A.toarray()}),
            lambda file: scipy.io.savemat(file, {"A": self.A}, do_compression=True),
            lambda file: file.write(petsc_bytes(self.A)),
        ):
            save(file := io.BytesIO())
            content = file.getvalue()
            for length in (*range(7, len(content), len(content) // 12), len(content) - 9):
                with self.subTest(start=content[:6], length=length):
                    process = self.call("info", self.write("cut", content[:length]), "--json")
                    if process.returncode != 2:
                        self.assertEqual(json.loads(process.stdout)["rows"], 24)
                        self.assert_holds("cut", self.A)
