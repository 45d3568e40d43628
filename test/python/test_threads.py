import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse
from support import SolverTest, laplacian, random_system


class Threads(SolverTest):
    def test_ctrl_c_stops_a_solve_while_another_thread_runs(self):
        # These bounds make the iteration all but stand still. The timer can only fire if the GIL is free.
        solver = self.solver(laplacian(100), "chebyshev", min_eigenvalue=1e5, max_eigenvalue=2e5)
        b = np.ones(10_000)
        outcomes = []
        timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)
        solver.start_profile()
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            outcomes.append(solver.solve(b, max_iterations=10**12, time_limit=30))
            timer.join()
        self.assertEqual(outcomes, [])
        self.assertNotIn("iterations", solver.profile(), "the solve ran to its end")
        self.assertEqual(solver.solve(b, max_iterations=3)[1].iterations, 3)

    def test_a_time_limit_and_ctrl_c_stop_a_set_up(self):
        # Without a limit on their fill, these factors take minutes.
        A = scipy.sparse.kronsum(laplacian(40), laplacian(10), format="csr")
        factors = {"method": "ilut", "drop_tolerance": 0, "max_fill": 1e4, "ordering": "natural", "scaling": "none"}
        _, result = self.solve(A, np.ones(A.shape[0]), method="gmres", preconditioner=factors, time_limit=0.1)
        self.assertEqual((result.status, result.iterations), ("time_limit", 0))

        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            self.solver(A, "gmres", preconditioner=factors)

    def test_each_thread_solves_its_own_system(self):
        systems = [random_system(seed=seed) for seed in range(8)]
        with ThreadPoolExecutor(4) as pool:
            outcomes = pool.map(lambda system: self.solve(system[0], system[2]), systems)
        for outcome, (_, x, _) in zip(outcomes, systems):
            self.assert_finds(outcome, x)
