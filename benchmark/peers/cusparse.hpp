#pragma once

#include <cusparse.h>

#include <any>

#include "benchmark/peers/cuda_calls.hpp"
#include "benchmark/peers/peers.hpp"

namespace hornbeam::bench {

/// cusparseSpMV on the executor's stream, with its buffer and its preprocessing done once.
template <Value V>
class CusparseProduct {
public:
    /// A CSR algorithm reads the problem's arrays on the executor, and CUSPARSE_SPMV_SELL_ALG1 a converted
    /// copy. The task's vectors serve the set-up, which may overwrite y.
    CusparseProduct(const ProductTask<V>& task, cusparseSpMVAlg_t algorithm);

    /// Queues y ← Ax.
    void operator()(const V* x, V* y);

private:
    using VectorDescriptor = Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;

    void describe_csr(const Csr<V>& matrix);
    void describe_sliced_ell(const Problem<V>& problem);
    static VectorDescriptor describe_vector(const Dense<V>& vector);

    template <class Function, class Last>
    cusparseStatus_t call(Function function, Last last) const;

    cusparseSpMVAlg_t algorithm_;
    std::any matrix_arrays_;
    Array<char> buffer_;
    Owned<cusparseHandle_t, cusparseDestroy> handle_;
    Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat> matrix_;
    VectorDescriptor x_;
    VectorDescriptor y_;
};

}  // namespace hornbeam::bench
