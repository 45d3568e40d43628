#include <cstdint>
#include <vector>

#include "test/cuda/runtime.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

using Reals = std::vector<double>;

Block block_of(const Reals& reals) {
    Block block(Size{reals.size(), 1});
    block.entries = widen(reals);
    return block;
}

TEST(CudaMemory, HostDataLabelledCudaSaysWhatToWrite) {
    Reals values{4};
    const std::vector<int> row_ptrs{0, 1};
    const std::vector<int> col_idxs{0};
    EXPECT_ERROR(WrongMemory, array_view(exec(), values), "master()", "clone");
    EXPECT_ERROR(WrongMemory, dense_view(exec(), values), "master()", "clone");
    EXPECT_ERROR(WrongMemory, csr_view(exec(), {1, 1}, row_ptrs, col_idxs, values), "master()", "clone");
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(CudaMemory, DeviceDataLabelledHostIsRefused) {
    const UserBuffer buffer(MemoryKind::device, {1, 2, 3});
    EXPECT_ERROR(WrongMemory, dense_view(host(), buffer.span()), "cuda");
    EXPECT_ERROR(WrongMemory, dense_view(host(), buffer.span().subspan(1)));
    EXPECT_ERROR(WrongMemory, Array<double>(exec(), buffer.span()));
    EXPECT_ERROR(WrongMemory, dense_view(make_executor("reference"), buffer.span()));
    const Array<double> pooled(exec(), 3);
    EXPECT_ERROR(WrongMemory, array_view(host(), std::span(pooled.data(), 3)));
}

TEST(CudaMemory, ElementsOfDeviceDataCannotBeTouched) {
    const Array<double> array(exec(), 3);
    EXPECT_ERROR(WrongMemory, array.at(0), "clone");
    EXPECT_ERROR(WrongMemory, array.set(0, 1));
    EXPECT_ERROR(WrongMemory, Dense(array).at(0), "clone");
    EXPECT_ERROR(WrongMemory, Dense(array).set(0, 0, 1));
}

TEST(CudaMemory, MatrixArraysMustShareAMemory) {
    const Array<int> row_ptrs(host(), {0, 1});
    const Array<int> col_idxs(exec(), {0});
    EXPECT_ERROR(Error, Csr<double>({1, 1}, row_ptrs, col_idxs, Array<double>(exec(), 1)), "executor");
}

/// Solves with b and x in the caller's own memory of this kind, viewed from `side`.
void expect_served(MemoryKind kind, const Executor& side) {
    const UserBuffer b(kind, {2, 4, 10});
    const UserBuffer x(kind, {0, 0, 0});
    const Dense<double> view = dense_view(side, x.span());
    EXPECT_EQ(view.data(), x.data());
    const SolveResult result = make_solver(csr(exec(), small::t())).solve(dense_view(side, b.span()), view);
    EXPECT_TRUE(finds({result, block_of(peek(x))}, real_double, small::x()));
    EXPECT_TRUE(side.is_host() || result.transferred_bytes == 0);
}

TEST(CudaMemory, CallersDeviceMemoryIsUsedInPlace) { expect_served(MemoryKind::device, exec()); }

TEST(CudaMemory, ManagedMemoryIsValidOnBothSides) {
    expect_served(MemoryKind::managed, exec());
    expect_served(MemoryKind::managed, host());
}

TEST(CudaMemory, PinnedMemoryIsHostMemory) {
    expect_served(MemoryKind::pinned, host());

    // A copy from pinned memory could still be running when the caller reuses it.
    const Reals ones(1 << 21, 1.0);
    const UserBuffer pinned(MemoryKind::pinned, ones);
    const Array<double> copy = clone(exec(), array_view(host(), pinned.span()));
    pinned.span().back() = 2;
    EXPECT_TRUE(copy.to_vector() == ones);
}

TEST(CudaMemory, OverlapIsSeenAcrossTheTwoViewsOfManagedMemory) {
    const UserBuffer both(MemoryKind::managed, {2, 4, 10});
    const Solver<double> solver = make_solver(csr(exec(), small::t()));
    EXPECT_ERROR(InvalidInput, solver.solve(dense_view(host(), both.span()), dense_view(exec(), both.span())),
                 "overlap");
}

TEST(CudaMemory, CallersBufferAndPoolOutliveAnExecutor) {
    const Reals content{1, 2, 3};
    const UserBuffer buffer(MemoryKind::device, content);
    cudaMemPool_t pool = nullptr;
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    {
        const Executor executor = fresh_executor();
        const AnySolver solver(executor, csr(executor, small::t()), Cg{});
        EXPECT_TRUE(
            solver.solve(dense_view(executor, buffer.span()), dense(executor, {0, 0, 0})).converged());
        executor.release_memory();
    }
    EXPECT_EQ(peek(buffer), content);
    for (const cudaMemPoolAttr attribute : {cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrUsedMemHigh}) {
        std::uint64_t bytes = 1;
        check(cudaMemPoolGetAttribute(pool, attribute, &bytes));
        EXPECT_EQ(bytes, 0U) << "the default pool was touched: attribute " << attribute;
    }
}

TEST(CudaFailure, ExhaustionLeavesNoErrorBehind) {
    // Not more than the device has, so that it is CUDA that refuses.
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total));
    EXPECT_ERROR(OutOfMemory, Array<char>(exec(), static_cast<Index>(total) - 1));
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    EXPECT_EQ(dense(exec(), {3, 4}).norm(), 5);
}

}  // namespace
}  // namespace hornbeam::test
