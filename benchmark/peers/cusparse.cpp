#include "benchmark/peers/cusparse.hpp"

#include "benchmark/peers/sliced_ell.hpp"

namespace hornbeam::bench {
namespace {

template <Value V>
constexpr cudaDataType value_type = is_complex<V> ? CUDA_C_64F : CUDA_R_64F;

// cuSPARSE reads these as its own complex type, which is aligned more strictly than the standard's.
template <Value V>
alignas(16) constexpr V one{1};
template <Value V>
alignas(16) constexpr V zero{0};

void check(cusparseStatus_t status, const char* call) {
    if (status != CUSPARSE_STATUS_SUCCESS) {
        throw DeviceError(std::string(call) + ": " + cusparseGetErrorString(status));
    }
}

}  // namespace

template <Value V>
CusparseProduct<V>::CusparseProduct(const ProductTask<V>& task, cusparseSpMVAlg_t algorithm)
    : algorithm_(algorithm),
      buffer_(task.x.executor(), 0),
      x_(describe_vector(task.x)),
      y_(describe_vector(task.y)) {
    const Executor& exec = task.x.executor();
    cusparseHandle_t handle = nullptr;
    check(cusparseCreate(&handle), "cusparseCreate");
    handle_.reset(handle);
    check(cusparseSetStream(handle, stream_of(exec)), "cusparseSetStream");
    if (algorithm == CUSPARSE_SPMV_SELL_ALG1) {
        describe_sliced_ell(task.problem);
    } else {
        describe_csr(task.problem.on_executor);
    }

    std::size_t bytes = 0;
    check(call(cusparseSpMV_bufferSize, &bytes), "cusparseSpMV_bufferSize");
    buffer_ = Array<char>(exec, std::max<Index>(static_cast<Index>(bytes), 256));
    const cusparseStatus_t status = call(cusparseSpMV_preprocess, buffer_.mutable_data());
    // Not every algorithm has a step of preprocessing.
    if (status != CUSPARSE_STATUS_NOT_SUPPORTED) check(status, "cusparseSpMV_preprocess");
}

template <Value V>
void CusparseProduct<V>::operator()(const V* x, V* y) {
    check(cusparseDnVecSetValues(x_.get(), const_cast<V*>(x)), "cusparseDnVecSetValues");
    check(cusparseDnVecSetValues(y_.get(), y), "cusparseDnVecSetValues");
    check(call(cusparseSpMV, buffer_.mutable_data()), "cusparseSpMV");
}

template <Value V>
void CusparseProduct<V>::describe_csr(const Csr<V>& matrix) {
    matrix_arrays_ = matrix;
    const CsrArrays<V> a(matrix);
    cusparseConstSpMatDescr_t descriptor = nullptr;
    check(cusparseCreateConstCsr(&descriptor, a.rows, a.columns, a.nonzeros, a.row_ptrs, a.col_idxs, a.values,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                 value_type<V>),
          "cusparseCreateConstCsr");
    matrix_.reset(descriptor);
}

template <Value V>
void CusparseProduct<V>::describe_sliced_ell(const Problem<V>& problem) {
    const Csr<V>& matrix = problem.on_executor;
    const Executor& exec = matrix.executor();
    const SlicedEll<V> on_host = to_sliced_ell(problem.on_host);
    const SlicedEll<V> ell{clone(exec, on_host.slice_offsets), clone(exec, on_host.col_idxs),
                           clone(exec, on_host.values)};
    exec.synchronize();
    matrix_arrays_ = ell;
    cusparseConstSpMatDescr_t descriptor = nullptr;
    check(cusparseCreateConstSlicedEll(&descriptor, matrix.rows(), matrix.columns(), matrix.nonzeros(),
                                       ell.values.size(), SlicedEll<V>::slice_rows, ell.slice_offsets.data(),
                                       ell.col_idxs.data(), ell.values.data(), CUSPARSE_INDEX_32I,
                                       CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, value_type<V>),
          "cusparseCreateConstSlicedEll");
    matrix_.reset(descriptor);
}

template <Value V>
typename CusparseProduct<V>::VectorDescriptor CusparseProduct<V>::describe_vector(const Dense<V>& vector) {
    cusparseDnVecDescr_t descriptor = nullptr;
    check(cusparseCreateDnVec(&descriptor, vector.rows(), vector.mutable_data(), value_type<V>),
          "cusparseCreateDnVec");
    return VectorDescriptor(descriptor);
}

/// The three functions of a product differ only in their last argument.
template <Value V>
template <class Function, class Last>
cusparseStatus_t CusparseProduct<V>::call(Function function, Last last) const {
    return function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one<V>, matrix_.get(), x_.get(),
                    &zero<V>, y_.get(), value_type<V>, algorithm_, last);
}

template <Value V>
void enter_cusparse(Race& race, const ProductTask<V>& task) {
    const auto enter = [&](const char* name, cusparseSpMVAlg_t algorithm) {
        race.enter(name, "", [&] {
            const auto product = std::make_shared<CusparseProduct<V>>(task, algorithm);
            return repeat_on(task.x.executor(),
                             [task, product] { (*product)(task.x.data(), task.y.mutable_data()); });
        });
    };
    enter("cusparse-csr1", CUSPARSE_SPMV_CSR_ALG1);
    enter("cusparse-csr2", CUSPARSE_SPMV_CSR_ALG2);
    enter("cusparse-sell", CUSPARSE_SPMV_SELL_ALG1);
}

template class CusparseProduct<double>;
template void enter_cusparse(Race&, const ProductTask<double>&);
template void enter_cusparse(Race&, const ProductTask<std::complex<double>>&);

}  // namespace hornbeam::bench
