#pragma once

// The kernels of this folder are written in CUDA's dialect. A backend supplies a Device, and:
//
//   launch(), launch_shared()   which start a kernel, and throw if that fails
//   sized_shared<MostBytes>()   in a kernel, the shared memory that launch_shared() was asked for
//   has_warps                   in a kernel, whether neighbouring threads can exchange registers
//   few_band_terms              how many diagonals fit among the arguments of a kernel on any device
//   most_block_threads          the most that a launch may ask for
//
// Without warps, every team is one lane. Whether a barrier is reached must then follow from the kernel's
// arguments alone, before its threads first take different branches. Otherwise PoCL 7 computes wrong results,
// or crashes.

#ifdef HB_OPENCL
#include "opencl/launch.cuh"
#else
#include "cuda/launch.cuh"
#endif
