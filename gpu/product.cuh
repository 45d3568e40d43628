#pragma once

// Helpers that the SpMV kernels share.

#include "core/matrix/csr/csr_kernels.hpp"
#include "gpu/load.cuh"
#include "gpu/reduce.cuh"

namespace hornbeam::detail::HB_GPU {

/// A kernel for several right-hand sides takes up to this many.
inline constexpr int most_product_columns = 8;

// A launch bound above this causes a compiler warning. The driver ignores it when it compiles PTX.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750 && !defined(HORNBEAM_PTX_FOR_LATER_GPUS)
inline constexpr int most_resident_blocks = 1024 / block_size;  ///< On a multiprocessor of Turing.
#else
inline constexpr int most_resident_blocks = 1536 / block_size;
#endif

constexpr int resident_blocks_for(int wanted) {
    return wanted < most_resident_blocks ? wanted : most_resident_blocks;
}

/// Stores the rows of an SpMV's result, and accumulates its fused dot products.
template <class T>
class RowWriter {
public:
    __device__ explicit RowWriter(const Product<T>& product) : product_(product) {}

    /// Loads the row's entry of w, or else of the first column that beta multiplies. Call it before summing
    /// the row, to hide the load's latency.
    [[nodiscard]] __device__ T partner(bool writes, Index row) const {
        const bool dots = product_.dots != nullptr;
        return load_if<CacheUse::often>(writes && (dots || product_.beta != T{0}),
                                        (dots ? product_.w : addend().data) + row);
    }

    __device__ void write(Index row, Index column, T sum, T partner) {
        T result = product_.alpha * sum;
        if (product_.beta != T{0}) result += product_.beta * (column == 0 ? partner : addend()(row, column));
        if (product_.gamma != 0) result += product_.gamma * product_.x(row, column);
        product_.y(row, column) = result;
        dots_ += dot_terms(partner, sum);
    }

    /// Every thread of the grid must call.
    __device__ void finish(SumScratch scratch) const {
        if (has_warps && product_.dots != nullptr)
            grid_sum(dots_, scratch, [&](const ProductDots<T>& total) { *product_.dots = total; });
    }

private:
    /// in_column_groups() has set it.
    [[nodiscard]] __device__ const MultiVectorView<const T>& addend() const { return product_.addend; }

    const Product<T>& product_;
    ProductDots<T> dots_{};
};

/// How many warps should share the entries of a row, so that few rows still fill the device.
inline int parts_for(const Device& device, Index rows, Index row_length, int batch) {
    const Index enough_threads = Index{device.multiprocessors()} * 2 * block_size;
    int parts = 1;
    while (parts < smaller(warps_per_block, device.widest_team()) && Index{parts} * batch < row_length &&
           parts * rows < enough_threads)
        parts *= 2;
    return parts;
}

/// For a block divided into `parts` groups that work on the same rows: the first group gets the sums over all
/// groups.
template <class T>
__device__ __forceinline__ T sum_of_parts(T own, int parts) {
    __shared__ T shares[block_size];
    __syncthreads();
    shares[threadIdx.x] = own;
    __syncthreads();
    const int rows = block_size / parts;
    for (int other = 1; other < parts && threadIdx.x < rows; ++other)
        own += shares[threadIdx.x + other * rows];
    return own;
}

/// Calls launch_part with the product cut into groups of at most `most_columns` columns. Without warps, the
/// dot products take a pass of their own.
template <class T, class LaunchPart>
void in_column_groups(Device& device, const Product<T>& product, LaunchPart launch_part,
                      Index most_columns = most_product_columns) {
    const MultiVectorView<const T> addend =
        product.addend.data != nullptr ? product.addend : MultiVectorView<const T>(product.y);
    ProductDots<T>* fused = device.widest_team() > 1 ? product.dots : nullptr;
    for (Index first = 0; first < product.x.size.columns; first += most_columns) {
        const Index count = smaller(most_columns, product.x.size.columns - first);
        launch_part(Product<T>{product.x.columns(first, count), product.y.columns(first, count),
                               product.alpha, product.beta, fused, product.w, addend.columns(first, count),
                               product.gamma});
    }
    if (fused != product.dots)
        DenseKernels<T>::of(device).dots({product.w, product.y.size, {1, 0}}, product.y, product.dots);
}

/// The grid size: one block for each tile. With fused dot products, a resident grid strides over the tiles
/// instead, since each block adds to the cost of the reduction.
template <class T, class Kernel>
unsigned product_blocks(Device& device, Kernel kernel, Index tiles, const Product<T>& product) {
    return blocks_for(
        tiles, 1,
        product.dots == nullptr ? most_blocks : device.blocks_at_once(reinterpret_cast<const void*>(kernel)));
}

}  // namespace hornbeam::detail::HB_GPU
