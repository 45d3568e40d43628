#pragma once

// CUDA's built-ins, for SPIR-V. llvm-spirv turns these mangled names into instructions. OpenCL C's own names
// would stay unresolved, which a driver need not report.

#define HB_MATH(libdevice, spirv) asm(spirv)

inline constexpr bool has_warps = false;

namespace spirv {

__device__ __attribute__((const)) unsigned long thread(int) asm("_Z32__spirv_BuiltInLocalInvocationIdi");
__device__ __attribute__((const)) unsigned long block(int) asm("_Z26__spirv_BuiltInWorkgroupIdi");
__device__ __attribute__((const)) unsigned long threads(int) asm("_Z28__spirv_BuiltInWorkgroupSizei");
__device__ __attribute__((const)) unsigned long blocks(int) asm("_Z28__spirv_BuiltInNumWorkgroupsi");
__device__ __attribute__((convergent)) void barrier(int, int, int) asm("_Z22__spirv_ControlBarrieriii");
__device__ void fence(int, int) asm("_Z21__spirv_MemoryBarrierii");

// The numbers of SPIR-V's scopes and memory semantics.
enum { device = 1, work_group = 2 };
enum { sequential = 0x10, local_memory = 0x100, global_memory = 0x200 };

}  // namespace spirv

#define threadIdx dim3(spirv::thread(0))
#define blockIdx dim3(spirv::block(0), spirv::block(1))
#define blockDim dim3(spirv::threads(0))
#define gridDim dim3(spirv::blocks(0), spirv::blocks(1))

__device__ inline void __threadfence() {
    spirv::fence(spirv::device, spirv::sequential | spirv::global_memory);
}

__device__ __forceinline__ void __syncthreads() {
    spirv::barrier(spirv::work_group, spirv::work_group,
                   spirv::sequential | spirv::local_memory | spirv::global_memory);
}

/// A team is one lane.
__device__ inline void __syncwarp(unsigned /*lanes*/ = 0) {}

// These are never defined, so the build fails if a kernel reaches one.
__device__ int __syncthreads_or(int);
__device__ unsigned __activemask();
__device__ unsigned __ballot_sync(unsigned, bool);
__device__ int __shfl_sync(unsigned, int, int, int = 32);
__device__ int __shfl_xor_sync(unsigned, int, int);
__device__ int __shfl_up_sync(unsigned, int, int);
