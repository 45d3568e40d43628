#pragma once

// Predicated loads, which give zero if their condition is false. For NVIDIA they are written in PTX, because
// for `live ? *from : 0` nvcc recomputes each address under the condition, which doubles an SpMV's
// instructions.

#include "gpu/platform.cuh"

namespace hornbeam::detail::HB_GPU {

/// The cache policy of a load. In both cases, the kernel must not write the data that it loads.
enum class CacheUse {
    once,  ///< It should not push other data out of the caches.
    often,
};

#if defined(HB_OPENCL) && !defined(__NVPTX__)

template <CacheUse Kind, class T>
__device__ T load_if(bool live, const T* from) {
    return live ? *from : T{0};
}

template <class T>
__device__ const T* opaque(const T* pointer) {
    return pointer;
}

#else

#define HB_LOAD_IF(instruction, constraint)                                    \
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p " instruction " %0, [%1]; }" \
        : constraint(bits)                                                     \
        : "l"(from), "r"(int{live}))

template <CacheUse Kind, class T>
__device__ __forceinline__ T load_if(bool live, const T* from) {
    if constexpr (is_complex<T>) {
        return {load_if<Kind>(live, &from->re), load_if<Kind>(live, &from->im)};
    } else {
        std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t> bits = 0;
        constexpr bool once = Kind == CacheUse::once;
        if constexpr (sizeof(T) == 8 && once) HB_LOAD_IF("ld.global.cs.b64", "+l");
        if constexpr (sizeof(T) == 8 && !once) HB_LOAD_IF("ld.global.nc.b64", "+l");
        if constexpr (sizeof(T) == 4 && once) HB_LOAD_IF("ld.global.cs.b32", "+r");
        if constexpr (sizeof(T) == 4 && !once) HB_LOAD_IF("ld.global.nc.b32", "+r");
        if constexpr (sizeof(T) == 2) HB_LOAD_IF("ld.global.cs.u16", "+r");
        if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(bits);
        } else {
            T value;
            memcpy(&value, &bits, sizeof(T));
            return value;
        }
    }
}

#undef HB_LOAD_IF

/// Keeps the compiler from recomputing a pointer, so that adding a 32-bit index to it is one instruction.
template <class T>
__device__ __forceinline__ const T* opaque(const T* pointer) {
    asm("" : "+l"(pointer));
    return pointer;
}

#endif

template <class T>
__device__ __forceinline__ T load_often(const T* from) {
    if constexpr (is_complex<T>) {
        return {__ldg(&from->re), __ldg(&from->im)};
    } else {
        return __ldg(from);
    }
}

}  // namespace hornbeam::detail::HB_GPU
