"""Runs hornbeam-bench and chart.py as a user would. Usage: smoke_test.py PROGRAM CASE"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAM = Path(sys.argv[1]).resolve()
CHART = Path(__file__).resolve().parents[1] / "chart.py"
SVG = "{http://www.w3.org/2000/svg}"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command, status=0):
        done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=self.folder, check=False)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def bench(self, arguments, executor="reference", status=0):
        done = self.start(PROGRAM, "--executor", executor, "--rounds", "1", *arguments.split(), status=status)
        self.assertNotIn("did not start", done.stderr, "a peer that was built must run")
        return done

    def records(self, arguments, executor="reference"):
        return [json.loads(line) for line in self.bench(f"--json {arguments}", executor).stdout.splitlines()]

    def write_small_matrices(self):
        (self.folder / "set").mkdir()
        for name, body in {
            "complex": "coordinate complex general\n2 2 3\n1 1 1 2\n2 1 3 -1\n2 2 0 1\n",
            "dense": "array real general\n1 1\n5\n",
            "wide": "coordinate real general\n2 3 2\n1 3 4\n2 1 -1\n",
        }.items():
            (self.folder / "set" / f"{name}.mtx").write_text(f"%%MatrixMarket matrix {body}")

    def assert_measured(self, records, suite, method, implementations):
        found = {r["implementation"] for r in records if (r["suite"], r["method"]) == (suite, method)}
        self.assertEqual(found, {"hornbeam", "unmirrored", *implementations})

    def assert_solved(self, record):
        self.assertAlmostEqual(record["setup_seconds"] + record["solve_seconds"], record["seconds"])
        self.assertGreater(min(record["setup_seconds"], record["solve_seconds"], record["iterations"]), 0)
        self.assertLess(record["relative_residual"], 1.05e-8)

    def assert_factored(self, record):
        for figure in ("setup_seconds", "refresh_seconds", "solve_seconds", "hundred_columns_seconds", "peak_bytes"):
            self.assertGreater(record[figure], 0)
        self.assertGreater(record["seconds"], record["setup_seconds"])
        self.assertLess(record["error"], 1e-6)

    def assert_peer_factors_every_kind(self, peer, executor):
        (self.folder / "kinds").mkdir()
        for name, body in {
            "complex": "complex general\n2 2 3\n1 1 1 2\n2 1 3 -1\n2 2 0 1\n",
            "damped": "complex symmetric\n2 2 3\n1 1 1 2\n2 1 3 -1\n2 2 0 1\n",
            "hermitian": "complex hermitian\n2 2 3\n1 1 1 0\n2 1 3 -1\n2 2 2 0\n",
            "indefinite": "real symmetric\n2 2 3\n1 1 1\n2 1 3\n2 2 2\n",
            "saddle": "real symmetric\n2 2 2\n1 1 1\n2 1 3\n",
        }.items():
            (self.folder / "kinds" / f"{name}.mtx").write_text(f"%%MatrixMarket matrix coordinate {body}")
        problems = "--problems poisson:8,convection:8,kinds"
        done = self.bench(f"--json --suite direct {problems} --implementations hornbeam,{peer}", executor)
        if "its library was not found" in done.stderr:
            self.skipTest(f"{peer}'s library was not found")
        records = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([record["implementation"] for record in records], ["hornbeam", peer] * 7)
        for record in records:
            self.assert_factored(record)
        self.assertLess(records[1]["factor_entries"], 0.7 * records[3]["factor_entries"], "it was told the symmetry")

    def require_gpu(self):
        probe = self.bench("--suite read --problems poisson:3", "cuda", status=None)
        if probe.returncode == 3 and os.environ.get("HORNBEAM_REQUIRE_CUDA") != "1":
            self.skipTest(probe.stderr)


class Program(Case):
    def test_every_implementation_passes_its_checks(self):
        peers = ["plain-csr", "eigen"]
        chosen = ",".join(["hornbeam", "unmirrored", *peers])
        records = self.records(f"--problems shuffled:diffusion:6,convection:6 --implementations {chosen}")
        self.assert_measured(records, "spmv", None, peers)
        self.assert_measured(records, "step", "cg", peers)
        self.assert_measured(records, "step", "bicgstab", peers)
        self.assert_measured(records, "step", "gmres", ["plain-csr"])

        own, _, *others = records[:4]
        self.assertEqual((own["problem"], own["executor"], own["rows"]), ("shuffled:diffusion:6", "reference", 216))
        self.assertAlmostEqual(own["ratio"], min(peer["seconds"] for peer in others) / own["seconds"])
        self.assertAlmostEqual(own["bandwidth_share"], own["bytes"] / own["seconds"] / own["copy_bandwidth"])
        for figure in ("pack_in_csr_products", "refresh_in_csr_products", "eight_columns_in_products"):
            self.assertGreater(own[figure], 0)

    def test_time_to_solution(self):
        (self.folder / "weak.json").write_text('{"method": "amg", "max_levels": 1, "coarsest_rows": 1, "sweeps": 1}')
        problems = {"poisson:20": "cg", "convection:20": "bicgstab", "elasticity:5": "cg"}
        own = "--implementations hornbeam --config weak.json"
        records = self.records(f"--suite solve --problems {','.join(problems)} {own}")
        self.assertEqual(
            [(r["problem"], r["method"], r["implementation"]) for r in records],
            [(*problem, name) for problem in problems.items() for name in ("hornbeam", "hornbeam:weak")],
        )
        for record in records:
            self.assert_solved(record)
            self.assertNotIn("ratio", record, "other options are no peer")
            self.assertGreater(record["refresh_seconds"], 0)
            self.assertGreater(record["peak_memory_in_matrices"], 0.2)
        for usual, weak in zip(records[::2], records[1::2]):
            self.assertEqual(weak["levels"], 1)
            self.assertLess(usual["iterations"], weak["iterations"])

    def test_direct(self):
        self.write_small_matrices()
        records = self.records("--suite direct --problems poisson:2,convection:6,set --implementations hornbeam")
        self.assertEqual([record["problem"] for record in records], ["poisson:2", "convection:6", "set/complex.mtx"])
        for record in records:
            self.assert_factored(record)
        self.assertIn(records[0]["factor_entries"], range(8 + 12, 8 * 9 // 2 + 1), "one triangle of a cube's graph")

    def test_sequences(self):
        records = self.records("--suite sequence --problems poisson:5,elasticity:2")
        names = ("loose", "tight", "newton", "layout", "sweep", "loads")
        self.assertEqual(
            [(r["problem"], r["method"]) for r in records if r["implementation"] == "hornbeam"],
            [("poisson:5", name) for name in names],
        )

    def test_breadth(self):
        records = self.records("--suite breadth --problems diffusion:3")
        measured = {(r["method"], r["implementation"]) for r in records}
        for method in ("cg", "direct", "triplets", "file", "dirichlet", "newton"):
            self.assertLessEqual({(method, "hornbeam"), (method, "eigen")}, measured)
        self.assertLessEqual({("auto", "hornbeam:c"), ("cg", "hornbeam:eigen"), ("cg+amg", "hornbeam")}, measured)
        self.assertIn(("jacobian", "by-hand"), measured)
        for method, implementation, worker in (
            ("two ranks", "hornbeam:mpi", "ranks"),
            ("pytorch", "hornbeam", "python"),
            ("program", "scipy", "python"),
        ):
            self.assertEqual((method, implementation) in measured, Path(f"{PROGRAM}-{worker}").exists())

    def test_derivatives(self):
        records = self.records("--suite jacobian,gradient --problems convection:5")
        self.assertEqual(
            [record["implementation"] for record in records], ["hornbeam", "by-hand", *["hornbeam", "solve-alone"] * 2]
        )

    def test_assembly(self):
        records = self.records("--suite assembly --problems elasticity:3")
        self.assertEqual([record["implementation"] for record in records], ["hornbeam", "plain-csr"])
        self.assertTrue(all(record["in_csr_products"] > 0 for record in records))

    def test_time_steps_and_reading(self):
        *steps, read = self.records("--suite timestep,read --problems poisson:5")
        self.assertEqual(
            [(step["matrix"], step["values"], step["transferred_bytes"]) for step in steps],
            [(matrix, values, 0) for matrix in ("constant", "changing") for values in ("checked", "on_refresh")],
        )
        self.assertEqual((read["suite"], read["nonzeros"]), ("read", 7 * 125 - 6 * 25))

    def test_a_folder_gives_a_table_a_file_and_reasons_for_skips(self):
        self.write_small_matrices()
        done = self.bench("--problems set --products-only --implementations hornbeam,eigen --json-file out")
        records = [json.loads(line) for line in (self.folder / "out").read_text().splitlines()]
        self.assertEqual([r["problem"] for r in records], ["set/complex.mtx"] * 2 + ["set/wide.mtx"] * 2)
        self.assertRegex(done.stdout, r"spmv +wide.mtx +eigen .* 1.00×")
        for reason in ("dense array", "only real", "not square"):
            self.assertRegex(done.stderr, f"skipped .*{reason}")

    def test_bad_input_is_named(self):
        (self.folder / "cg.json").write_text('{"method": "cg"}')
        for arguments, cause in {
            "--suite products": "products",
            "--implementations ours": "ours",
            "--problems absent.mtx": "absent.mtx",
            "--config absent.json": "absent.json",
            "--config cg.json": "cg.json: the method must be amg",
            "--json-file absent/out": "absent/out",
        }.items():
            self.assertIn(cause, self.bench(arguments, status=2).stderr)

    def test_a_broken_file_fails_the_run_but_not_the_other_problems(self):
        (self.folder / "broken.mtx").write_text("no banner\n")
        done = self.bench("--suite read --problems broken.mtx,poisson:3", status=1)
        self.assertIn("FAILED broken.mtx", done.stderr)
        self.assertIn("poisson:3", done.stdout)


class Mkl(Case):
    def test_its_product_passes_the_check(self):
        if not PROGRAM.with_name("hornbeam-bench-mkl").exists():
            self.skipTest("CMake did not find MKL")
        records = self.records("--suite spmv --problems convection:12 --implementations mkl")
        self.assertEqual([record["implementation"] for record in records], ["mkl"])


class Pardiso(Case):
    def test_it_solves_every_kind_of_matrix(self):
        self.assert_peer_factors_every_kind("pardiso", "reference")


class Cudss(Case):
    def test_it_solves_every_kind_of_matrix(self):
        self.require_gpu()
        self.assert_peer_factors_every_kind("cudss", "cuda")


class Petsc(Case):
    def test_the_multigrid_peers_solve(self):
        if not PROGRAM.with_name("hornbeam-bench-petsc").exists():
            self.skipTest("CMake did not find PETSc")
        done = self.bench("--json --suite solve --problems convection:12,elasticity:6 --implementations hypre,gamg")
        records = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([r["implementation"] for r in records], ["hypre", "gamg"] * 2)
        for record in records:
            self.assert_solved(record)
            self.assertLess(record["iterations"], 40, "Jacobi would need more")

    def test_incomplete_factors_take_its_iterations(self):
        if not PROGRAM.with_name("hornbeam-bench-petsc").exists():
            self.skipTest("CMake did not find PETSc")
        done = self.bench("--json --suite incomplete --problems convection:12,mesh:12")
        records = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([r["implementation"] for r in records], ["hornbeam", "hornbeam:multicolour", "petsc-aij"] * 2)
        for own, peer in zip(records[::3], records[2::3]):
            self.assert_solved(own)
            self.assertAlmostEqual(own["iterations"], peer["iterations"], delta=1)


class Ranks(Case):
    def test_hornbeam_on_ranks_passes_its_checks_and_counts_its_traffic(self):
        if not PROGRAM.with_name("hornbeam-bench-ranks").exists():
            self.skipTest("this build has no MPI")
        chosen = "--ranks 2 --implementations hornbeam:mpi,hornbeam:pipelined"
        step, pipelined, solve = self.records(f"--suite step,solve --problems diffusion:12 {chosen}")
        self.assertEqual((step["ranks"], step["reductions"], pipelined["reductions"]), (2, 2, 1))
        self.assertEqual((step["messages"], step["message_bytes"]), (1, 8 * 12 * 12))
        self.assert_solved(solve)
        self.assertLess(*(r["iterations"] for r in self.records(f"--suite solve --problems elasticity:8 {chosen}")), 30)


class Gpu(Case):
    def test_every_implementation_passes_its_checks(self):
        self.require_gpu()
        self.write_small_matrices()
        records = self.records("--suite spmv,step,timestep --problems diffusion:11,convection:11,set", "cuda")
        self.assert_measured(records, "spmv", None, ["cusparse-csr1", "cusparse-csr2", "cusparse-sell"])
        self.assert_measured(records, "step", "cg", ["vendor-loop", "vendor-axpy"])
        self.assert_measured(records, "step", "bicgstab", ["vendor-loop", "vendor-axpy"])
        self.assert_measured(records, "step", "gmres", ["vendor-loop"])
        resident = next(r for r in records if (r.get("matrix"), r.get("values")) == ("constant", "on_refresh"))
        self.assertEqual(resident["transferred_bytes"], 3 * 8 * 11**3, "b and x go in, and x comes back")
        solves = self.records("--suite solve --problems diffusion:16", "cuda")
        self.assert_measured(solves, "solve", "cg", ["hornbeam:auto"])
        self.assert_solved(solves[0])


class Chart(Case):
    def chart(self, status=0):
        return self.start(sys.executable, CHART, "results", "-o", "chart.svg", status=status)

    def test_bars_are_ratios_to_the_best_peer(self):
        common = {"suite": "step", "problem": "a<b", "device": "some & GPU", "method": "cg"}
        times = {"hornbeam": 1e-3, "unmirrored": 2e-3, "slow": 9e-3, "fast": 3e-3}
        lines = [json.dumps({**common, "implementation": name, "seconds": time}) for name, time in times.items()]
        (self.folder / "results").write_text("\n".join(lines))
        self.chart()
        svg = ElementTree.parse(self.folder / "chart.svg")
        words = {text.text for text in svg.iter(f"{SVG}text")}
        self.assertLessEqual({"Krylov step on some & GPU", "CG, a<b", "3.00×", "1 ms; fast 3 ms"}, words)
        *_, own, unmirrored, peer_line = svg.iter(f"{SVG}rect")
        unit = float(peer_line.get("x")) - float(own.get("x"))
        self.assertAlmostEqual(float(own.get("width")) / unit, 3, delta=0.05)
        self.assertAlmostEqual(float(unmirrored.get("width")) / unit, 1.5, delta=0.05)

    def test_it_draws_what_the_program_writes(self):
        self.bench("--suite step --problems poisson:5 --implementations hornbeam,eigen --json-file results")
        self.chart()
        self.assertIn("CG, poisson:5", (self.folder / "chart.svg").read_text(encoding="utf-8"))

    def test_other_input_is_refused(self):
        for content, cause in {"\nsuite problem\n": "results:2", "": "no problem"}.items():
            (self.folder / "results").write_text(content)
            self.assertIn(cause, self.chart(status=2).stderr)
        self.assertFalse((self.folder / "chart.svg").exists())


if __name__ == "__main__":
    result = unittest.main(argv=sys.argv[1:], exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
