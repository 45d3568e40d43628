// The peer `cudss`: NVIDIA's cuDSS 1, with its threaded ordering.

#include <cudss.h>

#include <array>
#include <filesystem>

#include "benchmark/csr_arrays.hpp"
#include "benchmark/peers/cuda_calls.hpp"
#include "benchmark/peers/direct_solver.hpp"
#include "core/base/shared_library.hpp"

namespace hornbeam::bench {
namespace {

using detail::SharedLibrary;

const SharedLibrary& cudss_library() {
    static const SharedLibrary library("libcudss.so." + std::to_string(CUDSS_VERSION_MAJOR));
    return library;
}

void check_cudss(cudssStatus_t status, const char* call) {
    if (status != CUDSS_STATUS_SUCCESS)
        throw DeviceError(std::string(call) + " returned " + std::to_string(status));
}

#define HB_CUDSS_FUNCTION(name) cudss_library().find<decltype(name)>(#name)
#define HB_CUDSS(name, ...) check_cudss(HB_CUDSS_FUNCTION(name)(__VA_ARGS__), #name)

using CudssHandle = std::shared_ptr<cudssContext>;
using CudssMatrix = std::shared_ptr<cudssMatrix>;

CudssHandle start_cudss(const Executor& exec) {
    cudssHandle_t made = nullptr;
    HB_CUDSS(cudssCreate, &made);
    CudssHandle handle(made, HB_CUDSS_FUNCTION(cudssDestroy));
    HB_CUDSS(cudssSetStream, made, stream_of(exec));
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(HB_CUDSS_FUNCTION(cudssCreate)), &library);
    const auto threading_layer =
        std::filesystem::path(library.dli_fname)
            .replace_filename("libcudss_mtlayer_gomp.so." + std::to_string(CUDSS_VERSION_MAJOR));
    HB_CUDSS(cudssSetThreadingLayer, made, threading_layer.c_str());
    return handle;
}

template <Value V>
cudssMatrixType_t cudss_type(MatrixKind kind) {
    if (kind == MatrixKind::general) return CUDSS_MTYPE_GENERAL;
    if (kind == MatrixKind::definite) return is_complex<V> ? CUDSS_MTYPE_HPD : CUDSS_MTYPE_SPD;
    return is_complex<V> && kind == MatrixKind::hermitian ? CUDSS_MTYPE_HERMITIAN : CUDSS_MTYPE_SYMMETRIC;
}

template <Value V>
class Cudss final : public DirectSolver<V> {
    static constexpr cudaDataType_t value_type = is_complex<V> ? CUDA_C_64F : CUDA_R_64F;

public:
    Cudss(CudssHandle handle, const Csr<V>& matrix, MatrixKind kind)
        : handle_(std::move(handle)), exec_(matrix.executor()), vectors_(exec_, {matrix.rows(), 1}) {
        cudssConfig_t config = nullptr;
        HB_CUDSS(cudssConfigCreate, &config);
        config_.reset(config, HB_CUDSS_FUNCTION(cudssConfigDestroy));
        cudssData_t data = nullptr;
        HB_CUDSS(cudssDataCreate, handle_.get(), &data);
        data_.reset(data, [destroy = HB_CUDSS_FUNCTION(cudssDataDestroy),
                           owner = handle_](cudssData_t owned) { destroy(owner.get(), owned); });
        const CsrArrays<V> a(matrix);
        cudssMatrix_t described = nullptr;
        HB_CUDSS(cudssMatrixCreateCsr, &described, a.rows, a.columns, a.nonzeros, a.row_ptrs, nullptr,
                 a.col_idxs, a.values, CUDA_R_32I, CUDA_R_32I, value_type, cudss_type<V>(kind),
                 kind == MatrixKind::general ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO);
        matrix_.reset(described, HB_CUDSS_FUNCTION(cudssMatrixDestroy));
        execute(CUDSS_PHASE_ANALYSIS, vectors_, vectors_);
        factor();
    }

    void refresh() override { factor(); }
    void solve(const Dense<V>& b, const Dense<V>& x) override { execute(CUDSS_PHASE_SOLVE, b, x); }
    [[nodiscard]] Index entries() const override { return get<std::int64_t>(CUDSS_DATA_LU_NNZ); }
    /// cuDSS's own estimate.
    [[nodiscard]] Index peak_bytes() const override {
        return get<std::array<std::int64_t, 16>>(CUDSS_DATA_MEMORY_ESTIMATES)[1];
    }

private:
    static CudssMatrix describe(const Dense<V>& vectors) {
        cudssMatrix_t described = nullptr;
        HB_CUDSS(cudssMatrixCreateDn, &described, vectors.rows(), vectors.columns(), vectors.rows(),
                 vectors.data(), value_type, CUDSS_LAYOUT_COL_MAJOR);
        return {described, HB_CUDSS_FUNCTION(cudssMatrixDestroy)};
    }

    void execute(int phase, const Dense<V>& b, const Dense<V>& x) const {
        HB_CUDSS(cudssExecute, handle_.get(), phase, config_.get(), data_.get(), matrix_.get(),
                 describe(x).get(), describe(b).get());
    }

    void factor() const {
        execute(CUDSS_PHASE_FACTORIZATION, vectors_, vectors_);
        exec_.synchronize();
        if (const int pivot = get<int>(CUDSS_DATA_INFO); pivot != 0)
            throw Error("cuDSS failed at the pivot " + std::to_string(pivot));
    }

    template <class Figure>
    [[nodiscard]] Figure get(cudssDataParam_t parameter) const {
        Figure figure{};
        std::size_t written = 0;
        HB_CUDSS(cudssDataGet, handle_.get(), data_.get(), parameter, &figure, sizeof figure, &written);
        return figure;
    }

    CudssHandle handle_;
    Executor exec_;
    Dense<V> vectors_;  ///< For the phases that take vectors, and do not read them.
    std::shared_ptr<cudssConfig> config_;
    CudssMatrix matrix_;
    std::shared_ptr<cudssData> data_;
};

}  // namespace

template <Value V>
DirectMaker<V> load_cudss(const Executor& exec) {
    if (!cudss_library()) return {};
    return [handle = start_cudss(exec)](const Csr<V>& matrix, MatrixKind kind) {
        return std::make_unique<Cudss<V>>(handle, matrix, kind);
    };
}

template DirectMaker<double> load_cudss(const Executor&);
template DirectMaker<std::complex<double>> load_cudss(const Executor&);

}  // namespace hornbeam::bench
