#pragma once

// SpMV on unpacked CSR arrays with two whole rows for each thread. Where rows have at most four entries, as
// those of an interpolation do, neighbouring threads read neighbouring entries without any staging.

#include "core/matrix/sparse/selection_kernels.hpp"
#include "gpu/launcher.cuh"
#include "gpu/product.cuh"

namespace hornbeam::detail::HB_GPU {

inline constexpr int most_short_entries = 4;
inline constexpr int short_rows_per_thread = 2;

template <class T>
__global__ void __launch_bounds__(block_size)
    short_rows_product(const __grid_constant__ CsrData<T> a, const __grid_constant__ Product<T> product,
                       SumScratch scratch) {
    constexpr Index tile_rows = Index{block_size} * short_rows_per_thread;
    const auto* starts = static_cast<const std::uint32_t*>(a.pattern.row_ptrs.data);
    const auto* columns = static_cast<const std::uint32_t*>(a.pattern.col_idxs.data);
    const Index rows = a.pattern.size.rows;
    RowWriter<T> writer(product);
    for (Index first = blockIdx.x * tile_rows + threadIdx.x; first < rows; first += gridDim.x * tile_rows) {
        for (int column = 0; column < product.x.size.columns; ++column) {
            const T* x = product.x.column(column);
            T sums[short_rows_per_thread]{};
            T partners[short_rows_per_thread];
#pragma unroll
            for (int i = 0; i < short_rows_per_thread; ++i) {
                const Index row = smaller(first + i * block_size, rows - 1);
                const std::uint32_t begin = __ldg(starts + row);
                const std::uint32_t length = __ldg(starts + row + 1) - begin;
                partners[i] = writer.partner(first + i * block_size < rows, row);
#pragma unroll
                for (int k = 0; k < most_short_entries; ++k) {
                    const bool live = k < length;
                    sums[i] += load_if<CacheUse::often>(live, a.values + begin + k) *
                               load_if<CacheUse::often>(
                                   live, x + load_if<CacheUse::often>(live, columns + begin + k));
                }
            }
#pragma unroll
            for (int i = 0; i < short_rows_per_thread; ++i) {
                if (first + i * block_size < rows)
                    writer.write(first + i * block_size, column, sums[i], partners[i]);
            }
        }
    }
    writer.finish(scratch);
}

template <class T>
class ShortRowsMultiplier final : public Multiplier<T> {
public:
    ShortRowsMultiplier(Device& device, CsrData<T> matrix) : device_(device), matrix_(matrix) {}

    /// A small matrix would not repay the look at its rows.
    static bool suits(Device& device, const CsrData<T>& matrix) {
        constexpr Index least_rows = 50'000;
        const Pattern a = matrix.pattern;
        if (a.size.rows < least_rows || a.entries > most_short_entries * a.size.rows ||
            matrix.row_ids != nullptr || width_of(a.row_ptrs.type) != 4 || width_of(a.col_idxs.type) != 4 ||
            a.row_ptrs.base != 0)
            return false;
        return SelectionKernels::of(device).longest_row(graph_of(a)) <= most_short_entries;
    }

    bool multiply(const Product<T>& product) override {
        const auto kernel = short_rows_product<T>;
        const Index tiles = divide_up(matrix_.pattern.size.rows, block_size * short_rows_per_thread);
        in_column_groups(device_, product, [&](const Product<T>& part) {
            launch(device_, kernel, product_blocks(device_, kernel, tiles, part), block_size, matrix_, part,
                   device_.sum_scratch());
        });
        return product.dots != nullptr;
    }

private:
    Device& device_;
    CsrData<T> matrix_;
};

}  // namespace hornbeam::detail::HB_GPU
