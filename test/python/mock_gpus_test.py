"""For the mock of CUDA in test/cuda/mock, preloaded. Its GPUs hold data and run nothing, so the CPU solves."""

import ctypes
import gc
import multiprocessing
import sys
import weakref
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import hornbeam
import numpy as np
from support import SolverTest, random_system

cuda = ctypes.CDLL("libcuda.so.1")
cuda.mock_reserved_bytes.restype = ctypes.c_int64


def new_stream():
    stream = ctypes.c_void_p()
    cuda.cudaStreamCreateWithFlags(ctypes.byref(stream), 1)
    return SimpleNamespace(ptr=stream.value)


class OnGpu:
    """An array on the second GPU that has __cuda_array_interface__ and nothing else."""

    def __init__(self, values, *, read_only=False, **fields):
        memory = ctypes.c_void_p()
        cuda.cudaSetDevice(1)
        cuda.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(values.nbytes))
        cuda.cudaSetDevice(0)
        self.values = np.ndarray(values.shape, values.dtype, (ctypes.c_char * values.nbytes).from_address(memory.value))
        self.values[...] = values
        layout = {"shape": values.shape, "typestr": values.dtype.str, "data": (memory.value, read_only), "version": 3}
        self.__cuda_array_interface__ = layout | fields


class Executors(SolverTest):
    def setUp(self):
        gc.collect()
        hornbeam.release_memory()
        self.assertEqual((cuda.mock_live_pools(), cuda.mock_reserved_bytes()), (0, 0))

    def test_many_solvers_share_a_pool(self):
        A, x, b = random_system()
        on_gpu = OnGpu(b)
        solvers = [self.solver(A, "gmres") for _ in range(500)]
        for solver in solvers:
            self.assert_finds(solver.solve(on_gpu), x)
        self.assertEqual(cuda.mock_live_pools(), 1)

    def test_one_for_each_gpu_and_stream(self):
        stream = new_stream()
        self.assertIs(hornbeam.Executor(), hornbeam.Executor("cuda:0"))
        self.assertIs(
            hornbeam.Executor("cuda", stream=stream), hornbeam.Executor(stream=SimpleNamespace(**vars(stream)))
        )
        others = ({"name": "cuda:1"}, {"stream": stream}, {"threads": 1}, {"memory_limit": 9}, {"memory_limit": 9}, {})
        self.assertEqual(len({hornbeam.Executor(**arguments) for arguments in others}), len(others))

    def test_short_lived_streams_leave_no_pools(self):
        for _ in range(500):
            stream = new_stream()
            self.assertEqual(hornbeam.Executor("cuda", stream=stream).stream, stream.ptr)
        self.assertEqual(cuda.mock_live_pools(), 0)

    def test_releasing_memory_spares_an_executor_in_use(self):
        held, left = hornbeam.Executor("cuda:0"), weakref.ref(hornbeam.Executor("cuda:1"))
        self.assertIsNotNone(left())
        hornbeam.release_memory()
        held.release_memory()
        self.assertEqual((left(), cuda.mock_live_pools()), (None, 1))
        self.assertIs(hornbeam.Executor("cuda"), held)

    def test_a_forked_child_gets_none_of_its_parents(self):
        inherited = hornbeam.Executor("auto", threads=1)

        def child():
            self.assertRaisesRegex(hornbeam.DeviceError, "forked", hornbeam.Executor, "cuda", threads=1)
            self.assertRaisesRegex(hornbeam.DeviceError, "forked", inherited.synchronize)
            hornbeam.release_memory()
            A, x, b = random_system()
            self.assert_finds(hornbeam.solve(A, b, executor=hornbeam.Executor("auto", threads=1)), x)

        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        process.join(120)
        self.assertEqual((process.exitcode, inherited.device), (0, 0))


class Arrays(SolverTest):
    def test_the_cuda_array_interface(self):
        A, x, b = random_system("complex128")
        solver = self.solver(A)
        found, result = solver.solve(OnGpu(b, read_only=True))
        self.assert_finds((found, result), x)
        self.assertGreater(result.transferred_bytes, 0)
        guess = OnGpu(0 * x)
        self.assertIs(solver.solve(b, guess, overwrite_x0=True)[0], guess)
        np.testing.assert_allclose(guess.values, x, atol=1e-6)
        columns = OnGpu(np.r_[b, 2 * b], shape=(120, 2), strides=(16, 16 * 120))
        self.assert_finds(solver.solve(columns), np.c_[x, 2 * x])

    def test_its_stream_is_waited_for(self):
        A, x, b = random_system()
        stream = new_stream()
        late = OnGpu(0 * b, stream=stream.ptr)
        fill = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: np.copyto(late.values, b))
        cuda.cudaLaunchHostFunc(ctypes.c_void_p(stream.ptr), fill, None)
        self.assert_finds(self.solve(A, late), x)

    def test_what_it_may_not_be(self):
        A, _, b = random_system()
        solver = self.solver(A)
        for kind, words, fields in (
            (hornbeam.WrongType, "mask", {"mask": OnGpu(b > 0)}),
            (hornbeam.WrongType, "stream 0", {"stream": 0}),
            (hornbeam.WrongType, "float16", {"typestr": "<f2"}),
            (hornbeam.WrongMemory, "does not know", {"data": (b.ctypes.data, False)}),
            (hornbeam.InvalidInput, "read-only", {"read_only": True}),
            (hornbeam.InvalidInput, "120 rows", {"shape": (0,), "data": (0, False)}),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                solver.solve(b, OnGpu(b, **fields), overwrite_x0=True)

    def test_a_tensor_is_exported_while_its_gpu_is_current(self):
        A, x, b = random_system()
        current, on_gpu = [0], OnGpu(b)

        @contextmanager
        def device(number):
            current.append(number)
            yield
            current.pop()

        class Tensor:
            __module__, is_cuda = "torch", True

            def get_device(self):
                return 1

            def __dlpack_device__(self):
                return 2, 1

            def __dlpack__(self, **_):
                if current[-1] != 1:
                    raise BufferError("Can't export tensors on a different CUDA device index")
                return on_gpu.values.__dlpack__()

        with mock.patch.dict(sys.modules, torch=SimpleNamespace(__name__="torch", cuda=SimpleNamespace(device=device))):
            self.assert_finds(self.solver(A).solve(Tensor(), 0 * x, overwrite_x0=True), x)
        self.assertEqual(current, [0])
