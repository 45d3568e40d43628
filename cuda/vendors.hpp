#pragma once

#include <library_types.h>

#include "core/matrix/csr/csr_kernels.hpp"
#include "cuda/device.hpp"

struct cusparseContext;

namespace hornbeam::detail::cuda {

/// The vendor's libraries, each started on first use.
class Vendors {
public:
    explicit Vendors(Device& device) : device_(device) {}

    /// By cuBLAS. Returns false, having done nothing, for strides or alignments that it does not take.
    template <class T>
    bool dense_product(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y);
    template <class T>
    bool inner_products(MultiVectorView<const T> a, MultiVectorView<const T> b, MultiVectorView<T> result);

    /// By cuSPARSE, and by `own` for what that does not take. It may be `own` itself. The matrix
    /// must have no duplicate entries.
    template <class T>
    std::unique_ptr<Multiplier<T>> sparse_multiplier(CsrData<T> matrix, std::unique_ptr<Multiplier<T>> own);

private:
    template <class T>
    class Sparse;
    class Blas;

    /// Calls `use` with cuBLAS, on the right device and for this thread alone.
    template <class Use>
    void with_blas(Use use);

    Device& device_;
    std::mutex mutex_;  ///< A vendor's handle serves one thread at a time.
    std::shared_ptr<cusparseContext> sparse_;
    std::shared_ptr<Blas> blas_;
};

/// CUDA's complex types are aligned to their size, and std::complex only to half of it.
template <class T>
bool is_vendor_aligned(const T* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) % sizeof(T) == 0;
}

template <class T>
inline constexpr cudaDataType vendor_type = sizeof(Real<T>) == 4 ? (is_complex<T> ? CUDA_C_32F : CUDA_R_32F)
                                                                 : (is_complex<T> ? CUDA_C_64F : CUDA_R_64F);

/// A scalar as a vendor reads it.
template <class T>
struct alignas(16) VendorScalar {
    T value;
};

}  // namespace hornbeam::detail::cuda
