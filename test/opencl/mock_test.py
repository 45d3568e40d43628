"""The hornbeam program on the devices of mock_driver.cpp, on which every launch fails."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

FAULTS = {"single": "double precision", "old": "shared virtual memory", "sources": "SPIR-V"}
DEVICE_ERROR = 3


class MockDevices(unittest.TestCase):
    def setUp(self):
        self.cache = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_on(self, devices, command):
        settings = {"MOCK_DEVICES": devices, "HORNBEAM_OPENCL_CACHE": str(self.cache)}
        arguments = [os.environ["HORNBEAM_PROGRAM"], *command.split()]
        return subprocess.run(arguments, env=os.environ | settings, capture_output=True, text=True, check=False)

    def refusal(self, devices, executor="opencl"):
        done = self.run_on(devices, f"solve poisson:3 --solver cg --executor {executor}")
        self.assertEqual(done.returncode, DEVICE_ERROR, done.stdout + done.stderr)
        return done.stderr

    def test_each_device_is_listed_with_gpus_that_serve_first(self):
        output = self.run_on("single cpu old sources gpu", "devices").stdout
        lines = [line.split(maxsplit=2) for line in output.splitlines() if line.startswith("opencl")]
        self.assertEqual([line[0] for line in lines], ["opencl", *(f"opencl:{k}" for k in range(1, 5))])
        self.assertEqual([line[1] for line in lines], 2 * ["available"] + 3 * ["unavailable"])
        for line, words in zip(lines, ["gpu", "cpu", *FAULTS.values()], strict=True):
            self.assertIn(words, line[2])

    def test_a_device_that_cannot_serve_is_refused_by_name_before_any_work(self):
        for device, fault in FAULTS.items():
            message = self.refusal(device)
            self.assertRegex(message, f"{device} .* lacks .*{fault}")
            self.assertNotIn("mock:", message)

    def test_no_device_is_an_error(self):
        self.assertIn("no OpenCL driver", self.refusal(""))

    def test_auto_takes_only_a_gpu_that_serves(self):
        done = self.run_on("cpu single", "solve poisson:3 --executor auto")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout, "not opencl: the single .* double precision")
        self.assertIn("mock: launch", self.refusal("cpu gpu", "auto"))

    def test_a_failed_build_gives_its_log(self):
        message = self.refusal("unbuildable")
        self.assertIn("the mock's log", message)
        self.assertNotIn("mock: launch", message)

    def test_a_failed_launch_is_an_error(self):
        self.assertIn("a kernel launch failed", self.refusal("gpu"))

    def test_a_compiled_program_is_kept_for_its_device_unless_damaged(self):
        self.assertIn("mock: SPIR-V", self.refusal("gpu"))
        again = self.refusal("gpu")
        self.assertIn("mock: binary machine code\n", again)
        self.assertNotIn("SPIR-V", again)
        (file,) = self.cache.glob("*/*")
        self.assertNotIn("binary", self.refusal("other"))
        file.write_bytes(file.read_bytes()[:-1])
        self.assertNotIn("binary", self.refusal("gpu"))
        self.assertIn("binary", self.refusal("gpu"))

    def test_a_cache_that_cannot_be_written_is_passed_over(self):
        self.cache = self.cache / "file"
        self.cache.touch()
        self.assertIn("mock: launch", self.refusal("gpu"))


if __name__ == "__main__":
    unittest.main()
