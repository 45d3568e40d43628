// This program defines three of the vendor's functions, and so sees the library's calls before it passes them
// on.

#include <cuda.h>
#include <cusparse.h>
#include <dlfcn.h>

#include <optional>
#include <thread>

#include "test/cuda/runtime.hpp"
#include "test/support/suite.hpp"

namespace {

int cusparse_products = 0;
cudaMemPool_t last_pool = nullptr;
/// If set, a thread with no context has a GPU that does not exist, as it has GPU 0 for an executor on GPU 1.
thread_local bool starts_elsewhere = false;

template <class Function>
Function* real(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool has_context() {
    CUcontext context = nullptr;
    reinterpret_cast<decltype(&cuCtxGetCurrent)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxGetCurrent"))(
        &context);
    return context != nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetDevice(int* device) {
    if (!starts_elsewhere || has_context()) return real<decltype(cudaGetDevice)>("cudaGetDevice")(device);
    *device = 99;
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
    const cudaError_t status = real<decltype(cudaMemPoolCreate)>("cudaMemPoolCreate")(pool, properties);
    last_pool = *pool;
    return status;
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t operation, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void* beta,
                              cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t algorithm,
                              void* buffer) {
    ++cusparse_products;
    return real<decltype(cusparseSpMV)>("cusparseSpMV")(handle, operation, alpha, a, x, beta, y, type,
                                                        algorithm, buffer);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace hornbeam::test {
namespace {

/// Checks the product with a matrix that has these columns in each row, and says whether cuSPARSE took it.
bool reaches_cusparse(const std::vector<std::vector<Index>>& rows) {
    Matrix model{.columns = 4};
    for (const std::vector<Index>& row : rows) {
        for (const Index column : row) model.add(column, static_cast<double>(model.values.size() + 1));
        model.end_row();
    }
    const int before = cusparse_products;
    const Block x{1, 10, 100, 1000};
    EXPECT_TRUE(equal(AnyCsr(exec(), real_double, model).times(x), model * x));
    return cusparse_products > before;
}

TEST(CudaSpied, CusparseGetsNoDuplicates) {
    EXPECT_TRUE(reaches_cusparse({{0, 3}, {}, {3}, {0, 1, 2}}));
    EXPECT_FALSE(reaches_cusparse({{0, 3}, {}, {3}, {0, 2, 2}}));
    EXPECT_FALSE(reaches_cusparse({{0, 0}, {}, {3}, {0, 1, 2}}));
    EXPECT_FALSE(reaches_cusparse({{0, 3}, {}, {3}, {2, 0, 2}}));
}

TEST(CudaSpied, AnExecutorKeepsLittleOnceItsDataIsGone) {
    const Executor gpu = fresh_executor();
    const auto reserved = [pool = last_pool] {
        std::uint64_t bytes = 0;
        check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
        return bytes >> 20U;
    };
    std::optional<Array<char>> array(std::in_place, gpu, Index{500} << 20);
    EXPECT_GE(reserved(), 500U);
    array.reset();
    EXPECT_LE(reserved(), 64U);
}

TEST(CudaSpied, AThreadOnAnotherGpuIsLeftWithoutAContext) {
    const auto work = [] {
        starts_elsewhere = true;
        {
            const Executor gpu = fresh_executor();
            EXPECT_FALSE(has_context()) << "after making an executor";
            const Matrix model = tridiagonal(200'000, 4);
            const Block b = random_block({model.rows(), 1});
            const AnyCsr matrix(gpu, real_double, model);
            EXPECT_TRUE(equal(matrix.times(b), model * b));
            EXPECT_FALSE(has_context()) << "after a product";
            const AnySolver solver(gpu, matrix, Cg{.preconditioner = Amg{}});
            EXPECT_FALSE(has_context()) << "after a set-up";
            EXPECT_TRUE(solves(solver.solve(b), real_double, model, b));
            gpu.release_memory();
            EXPECT_FALSE(has_context()) << "after a solve";
        }
        EXPECT_FALSE(has_context()) << "after the destructors";
    };
    std::thread([&] { EXPECT_NO_THROW(work()); }).join();
}

}  // namespace
}  // namespace hornbeam::test
