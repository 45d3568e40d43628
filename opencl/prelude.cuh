#pragma once

// What the kernels of core/ and gpu/ take from CUDA's headers. clang reads this before all else in each of
// its three passes over a file: for SPIR-V, for PTX, and for the host.

#pragma clang system_header

#define __CUDACC__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __grid_constant__
#ifdef __NVPTX__
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __launch_bounds__(...)
#endif

struct dim3 {
    constexpr dim3(unsigned width = 1, unsigned height = 1) : x(width), y(height) {}

    unsigned x;
    unsigned y;
    unsigned z = 1;
};

// clang names these in its launch stubs and in its wrapper of <new>. Nothing calls them.
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, struct ihipStream_t*);
extern "C" __device__ void* malloc(unsigned long);
extern "C" __device__ void free(void*);

#ifdef __NVPTX__
#include "opencl/ptx.cuh"
#else
#include "opencl/spirv.cuh"
#endif

// These come before <cmath>, so that its using-declarations take them into std too.
__device__ double hypot(double, double) HB_MATH("__nv_hypot", "_Z17__spirv_ocl_hypotdd");
__device__ double ldexp(double, int) HB_MATH("__nv_ldexp", "_Z17__spirv_ocl_ldexpdi");
__device__ int ilogb(double) HB_MATH("__nv_ilogb", "_Z17__spirv_ocl_ilogbd");
__device__ double pow(double, double) HB_MATH("__nv_pow", "_Z15__spirv_ocl_powdd");
__device__ double exp(double) HB_MATH("__nv_exp", "_Z15__spirv_ocl_expd");
__device__ inline double sqrt(double x) { return __builtin_sqrt(x); }
__device__ inline double rint(double x) { return __builtin_rint(x); }
__device__ inline long long llround(double x) { return static_cast<long long>(__builtin_round(x)); }
__device__ inline int abs(int x) { return x < 0 ? -x : x; }

// Otherwise libstdc++'s overloads for float, being constexpr, would compile for the device too.
namespace std {
__device__ float hypot(float, float) HB_MATH("__nv_hypotf", "_Z17__spirv_ocl_hypotff");
__device__ float exp(float) HB_MATH("__nv_expf", "_Z15__spirv_ocl_expf");
__device__ float log(float) HB_MATH("__nv_logf", "_Z15__spirv_ocl_logf");
}  // namespace std

__device__ inline void* memcpy(void* to, const void* from, unsigned long bytes) {
    return __builtin_memcpy(to, from, bytes);
}
__device__ inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
__device__ inline int __ffs(unsigned bits) { return __builtin_ffs(static_cast<int>(bits)); }
__device__ inline int __clz(unsigned bits) { return __builtin_clzg(bits, 32); }

// Hints for the cache are dropped, but for the one that makes another block's writes visible.
template <class T>
__device__ T __ldg(const T* from) {
    return *from;
}
template <class T>
__device__ T __ldca(const T* from) {
    return *from;
}
template <class T>
__device__ T __ldcg(const T* from) {
    return *static_cast<const volatile T*>(from);
}

template <class I, class Term>
__device__ I atomicAdd(I* word, Term term) {
    return __atomic_fetch_add(word, static_cast<I>(term), __ATOMIC_RELAXED);
}
template <class I>
__device__ I atomicOr(I* word, I bits) {
    return __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}
template <class I>
__device__ I atomicMin(I* word, I value) {
    return __atomic_fetch_min(word, value, __ATOMIC_RELAXED);
}
template <class I>
__device__ I atomicMax(I* word, I value) {
    return __atomic_fetch_max(word, value, __ATOMIC_RELAXED);
}
template <class I>
__device__ I atomicCAS(I* word, I expected, I desired) {
    __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}
/// Only for counting arrivals: nobody may come after the thread that sees `last`.
__device__ inline unsigned atomicInc(unsigned* word, unsigned last) {
    const unsigned seen = atomicAdd(word, 1);
    if (seen == last) *word = 0;
    return seen;
}
