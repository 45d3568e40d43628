import re
import subprocess
import sys
import unittest
from pathlib import Path

from support import SolverTest, optional

ROOT = Path(__file__).parents[2]


class Examples(SolverTest):
    @unittest.skipUnless(optional("skfem"), "scikit-fem is not installed")
    def test_each_checks_its_own_answer(self):
        for name in ("poisson", "elasticity", "stokes"):
            with self.subTest(name):
                subprocess.run([sys.executable, "-B", ROOT / f"examples/python/{name}.py", self.executor], check=True)

    def test_the_manual(self):
        self.run_blocks("python")

    @unittest.skipUnless(optional("torch"), "PyTorch is not installed")
    def test_the_manual_with_pytorch(self):
        self.run_blocks("python torch")

    def run_blocks(self, fence):
        pages = [ROOT / "README.md", *ROOT.glob("doc/*.md")]
        pattern = re.compile(rf"^```{fence}\n(.*?)^```", re.MULTILINE | re.DOTALL)
        programs = {page: "".join(pattern.findall(page.read_text(encoding="utf-8"))) for page in pages}
        self.assertTrue(any(programs.values()))
        for page, program in programs.items():
            exec(compile(program, page, "exec"), {})
