// The textbook methods from cuSPARSE's CSR product and cuBLAS, with scalars on the host.

#include <cublas_v2.h>

#include "benchmark/peers/cusparse.hpp"
#include "benchmark/peers/entrywise_product.hpp"
#include "benchmark/peers/textbook.hpp"

namespace hornbeam::bench {
namespace {

constexpr double one = 1;
constexpr double nothing = 0;

void check_blas(cublasStatus_t status, const char* call) {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw DeviceError(std::string(call) + ": " + cublasGetStatusString(status));
}

/// BLAS has no y ← x + beta · y. One way moves fewer bytes, and the other uses kernels made for vectors.
enum class Update { geam, scal_and_axpy };

class VendorCalls final : public VectorCalls {
public:
    VendorCalls(const SolveTask& task, Update update)
        : size_(static_cast<int>(task.x.rows())),
          update_(update),
          stream_(stream_of(task.x.executor())),
          inverse_diagonal_(task.inverse_diagonal.data()),
          weights_(task.x.executor(), gmres_restart + 1),
          product_({task.problem, task.b, task.x}, CUSPARSE_SPMV_CSR_ALG1) {
        cublasHandle_t handle = nullptr;
        check_blas(cublasCreate(&handle), "cublasCreate");
        blas_.reset(handle);
        check_blas(cublasSetStream(handle, stream_), "cublasSetStream");
    }

    void multiply(const double* x, double* y) override { product_(x, y); }

    void precondition(const double* x, double* y) override {
        check(launch_entrywise_product(stream_, size_, inverse_diagonal_, x, y), "entrywise_product");
    }

    double dot(const double* x, const double* y) override {
        double sum = 0;
        check_blas(cublasDdot(blas_.get(), size_, x, 1, y, 1, &sum), "cublasDdot");
        return sum;
    }

    void axpy(double alpha, const double* x, double* y) override {
        check_blas(cublasDaxpy(blas_.get(), size_, &alpha, x, 1, y, 1), "cublasDaxpy");
    }

    void xpby(const double* x, double beta, double* y) override {
        if (update_ == Update::scal_and_axpy) {
            scale(beta, y);
            axpy(1, x, y);
            return;
        }
        check_blas(cublasDgeam(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, size_, 1, &beta, y, size_, &one, x,
                               size_, y, size_),
                   "cublasDgeam");
    }

    void scale(double alpha, double* x) override {
        check_blas(cublasDscal(blas_.get(), size_, &alpha, x, 1), "cublasDscal");
    }

    void copy(const double* x, double* y) override {
        check_blas(cublasDcopy(blas_.get(), size_, x, 1, y, 1), "cublasDcopy");
    }

    void zero(double* x) override {
        check(cudaMemsetAsync(x, 0, size_ * sizeof(double), stream_), "cudaMemsetAsync");
    }

    void project(Basis basis, const double* x, std::span<double> h) override {
        gemv(CUBLAS_OP_T, one, basis, h.size(), x, nothing, weights_.mutable_data());
        check(cudaMemcpyAsync(h.data(), weights_.data(), h.size_bytes(), cudaMemcpyDeviceToHost, stream_),
              "cudaMemcpyAsync");
        check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
    }

    void combine(double alpha, Basis basis, std::span<const double> h, double* y) override {
        // From pageable memory, the call has read h by the time it returns.
        check(cudaMemcpyAsync(weights_.mutable_data(), h.data(), h.size_bytes(), cudaMemcpyHostToDevice,
                              stream_),
              "cudaMemcpyAsync");
        gemv(CUBLAS_OP_N, alpha, basis, h.size(), weights_.data(), one, y);
    }

private:
    void gemv(cublasOperation_t operation, double alpha, Basis basis, std::size_t columns, const double* x,
              double beta, double* y) {
        check_blas(cublasDgemv(blas_.get(), operation, size_, static_cast<int>(columns), &alpha,
                               basis.columns, static_cast<int>(basis.stride), x, 1, &beta, y, 1),
                   "cublasDgemv");
    }

    int size_;
    Update update_;
    cudaStream_t stream_;
    const double* inverse_diagonal_;
    Array<double> weights_;
    CusparseProduct<double> product_;
    Owned<cublasHandle_t, cublasDestroy> blas_;
};

}  // namespace

void enter_vendor_loops(Race& race, const SolveTask& task) {
    const auto enter = [&](const char* name, Update update) {
        race.enter(name, "",
                   [&] { return textbook_solver(task, std::make_shared<VendorCalls>(task, update)); });
    };
    enter("vendor-loop", Update::geam);
    // GMRES makes that update only once in a cycle.
    if (task.method != "gmres") enter("vendor-axpy", Update::scal_and_axpy);
}

}  // namespace hornbeam::bench
