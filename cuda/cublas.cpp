// cuBLAS is loaded on first use: merely linking it would cost every program 0.17 s and 212 MB.

#include <cublas_v2.h>

#include "core/base/instantiate.hpp"
#include "core/base/shared_library.hpp"
#include "cuda/graph.hpp"
#include "cuda/vendors.hpp"

namespace hornbeam::detail::cuda {

/// A matrix as BLAS takes it: column-major, or the transpose of such.
struct BlasMatrix {
    cublasOperation_t operation;
    Index leading;
};

namespace {

template <class T>
std::optional<BlasMatrix> as_blas(Strided<T> m) {
    if (!is_vendor_aligned(m.data)) return {};
    const auto [rows, columns] = m.size;
    if ((m.strides.row == 1 || rows == 1) && (m.strides.column >= rows || columns == 1)) {
        return BlasMatrix{CUBLAS_OP_N, columns == 1 ? rows : m.strides.column};
    }
    if ((m.strides.column == 1 || columns == 1) && (m.strides.row >= columns || rows == 1)) {
        return BlasMatrix{CUBLAS_OP_T, rows == 1 ? columns : m.strides.row};
    }
    return {};
}

template <class T>
Strided<T> transposed(Strided<T> m) {
    return {m.data, {m.size.columns, m.size.rows}, {m.strides.column, m.strides.row}};
}

void check_blas(cublasStatus_t status, const char* what) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    cudaGetLastError();
    const std::string message = std::string(what) + " failed with cuBLAS status " + std::to_string(status);
    if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
    throw DeviceError(message);
}

}  // namespace

class Vendors::Blas {
public:
    explicit Blas(cudaStream_t stream,
                  const std::string& name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR))
        : library_(name) {
        if (!library_)
            throw DeviceError("a dense product on the GPU needs " + name + ", which cannot be loaded");
        cublasHandle_t handle = nullptr;
        check_blas(HB_FIND(library_, cublasCreate_v2)(&handle), "starting cuBLAS");
        handle_.reset(handle, [destroy = HB_FIND(library_, cublasDestroy_v2), device = current_device()](
                                  cublasHandle_t owned) { clean_up_on(device, [&] { destroy(owned); }); });
        check_blas(HB_FIND(library_, cublasSetStream_v2)(handle, stream), "giving cuBLAS its stream");
    }

    template <class T>
    void gemm(T alpha, Strided<const T> a, BlasMatrix form_a, Strided<const T> x, BlasMatrix form_x, T beta,
              Strided<T> y, Index leading_y) const {
        using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, Index, Index, Index,
                                    const void*, const T*, Index, const T*, Index, const void*, T*, Index);
        const char* name = sizeof(Real<T>) == 4 ? (is_complex<T> ? "cublasCgemm_v2_64" : "cublasSgemm_v2_64")
                                                : (is_complex<T> ? "cublasZgemm_v2_64" : "cublasDgemm_v2_64");
        const VendorScalar<T> aligned_alpha{alpha};
        const VendorScalar<T> aligned_beta{beta};
        check_blas(
            library_.find<Gemm>(name)(handle_.get(), form_a.operation, form_x.operation, y.size.rows,
                                      y.size.columns, a.size.columns, &aligned_alpha, a.data, form_a.leading,
                                      x.data, form_x.leading, &aligned_beta, y.data, leading_y),
            "a dense product");
    }

private:
    SharedLibrary library_;
    std::shared_ptr<cublasContext> handle_;
};

template <class Use>
void Vendors::with_blas(Use use) {
    const OnDevice current(device_.device());
    const std::scoped_lock lock(mutex_);
    if (!blas_) blas_ = std::make_shared<Blas>(device_.queue());
    use(*blas_);
}

template <class T>
bool Vendors::dense_product(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y) {
    if (y.size.rows == 0 || y.size.columns == 0 || a.size.columns == 0 || recording_stream(device_))
        return false;
    const std::optional<BlasMatrix> form_y = as_blas(y);
    if (!form_y) return false;
    if (form_y->operation == CUBLAS_OP_T) {
        a = transposed(std::exchange(x, transposed(a)));
        y = transposed(y);
    }
    const std::optional<BlasMatrix> form_a = as_blas(a);
    const std::optional<BlasMatrix> form_x = as_blas(x);
    if (!form_a || !form_x) return false;
    with_blas([&](const Blas& blas) { blas.gemm(alpha, a, *form_a, x, *form_x, beta, y, form_y->leading); });
    return true;
}

template <class T>
bool Vendors::inner_products(MultiVectorView<const T> a, MultiVectorView<const T> b,
                             MultiVectorView<T> result) {
    if (a.size.rows == 0 || a.size.columns == 0 || b.size.columns == 0 || recording_stream(device_) ||
        !is_vendor_aligned(a.data) || !is_vendor_aligned(b.data) || !is_vendor_aligned(result.data))
        return false;
    with_blas([&](const Blas& blas) {
        blas.gemm<T>(T{1}, transposed<const T>(a), {CUBLAS_OP_C, a.stride}, b, {CUBLAS_OP_N, b.stride}, T{0},
                     result, result.stride);
    });
    return true;
}

#define HB_PRODUCT(V)                                                                                   \
    template bool Vendors::dense_product(Native<V>, Strided<const Native<V>>, Strided<const Native<V>>, \
                                         Native<V>, Strided<Native<V>>);                                \
    template bool Vendors::inner_products(MultiVectorView<const Native<V>>,                             \
                                          MultiVectorView<const Native<V>>, MultiVectorView<Native<V>>)
HB_FOR_EACH_VALUE(HB_PRODUCT);

}  // namespace hornbeam::detail::cuda
