#pragma once

// SpMV on unpacked CSR arrays whose rows are of similar length, with a few lanes for each row. Neighbouring
// threads then read neighbouring entries without any staging.

#include "core/matrix/sparse/selection_kernels.hpp"
#include "gpu/launcher.cuh"
#include "gpu/product.cuh"

namespace hornbeam::detail::HB_GPU {

/// A lane loads so many entries of a row at once.
inline constexpr int entries_at_once = 4;

/// Each team takes `Rows` rows. There are several only if one lane can load any row at once, as in an
/// interpolation.
template <class T, int Rows>
__global__ void __launch_bounds__(block_size, resident_blocks_for(sizeof(T) == 4 ? 6 : 4))
    whole_rows_product(Graph a, const T* values, int team_bits, const __grid_constant__ Product<T> product,
                       SumScratch scratch) {
    const int lane_bits = Rows > 1 ? 0 : team_bits;
    const unsigned lanes = 1U << lane_bits;
    const unsigned teams = block_size >> lane_bits;
    const unsigned lane = threadIdx.x & (lanes - 1);
    const auto rows = static_cast<unsigned>(a.rows);
    RowWriter<T> writer(product);
    for (unsigned first = blockIdx.x * teams * Rows; first < rows; first += gridDim.x * teams * Rows) {
        const auto row_of = [&](int i) { return first + i * teams + (threadIdx.x >> lane_bits); };
        const auto writes = [&](int i) { return row_of(i) < rows && lane == 0; };
        // Later columns find the rows in cache.
#pragma unroll 1
        for (int column = 0; column < product.x.size.columns; ++column) {
            const T* x = opaque(product.x.column(column));
            T sums[Rows]{};
            T partners[Rows];
#pragma unroll
            for (int i = 0; i < Rows; ++i) {
                const Position begin = load_if<CacheUse::often>(row_of(i) < rows, a.starts + row_of(i));
                const Position length =
                    load_if<CacheUse::often>(row_of(i) < rows, a.starts + row_of(i) + 1) - begin;
                partners[i] = writer.partner(writes(i), row_of(i));
                unsigned k = lane;
#pragma unroll 1
                do {
                    const Node* targets = a.targets + begin + k;
                    const T* own = values + begin + k;
#pragma unroll
                    for (int b = 0; b < entries_at_once; ++b, k += lanes) {
                        const bool live = k < length;
                        sums[i] += load_if<CacheUse::often>(live, own + b * lanes) *
                                   load_if<CacheUse::often>(
                                       live, x + load_if<CacheUse::often>(live, targets + b * lanes));
                    }
                } while (Rows == 1 && k < length);
            }
            if constexpr (has_warps) sums[0] = lane_sum(sums[0], static_cast<int>(lanes));
#pragma unroll
            for (int i = 0; i < Rows; ++i) {
                if (writes(i)) writer.write(row_of(i), column, sums[i], partners[i]);
            }
        }
    }
    writer.finish(scratch);
}

template <class T>
class WholeRows final : public Multiplier<T> {
public:
    /// Null if some row would hold up the others.
    static std::unique_ptr<WholeRows> make(Device& device, const CsrData<T>& matrix) {
        const Pattern a = matrix.pattern;
        if (a.entries == 0 || matrix.row_ids != nullptr || width_of(a.row_ptrs.type) != 4 ||
            width_of(a.col_idxs.type) != 4 || a.row_ptrs.base != 0 ||
            std::max(a.size.rows, a.size.columns) > std::numeric_limits<Node>::max())
            return nullptr;
        const Index mean = divide_up(a.entries, a.size.rows);
        const Index threads = Index{device.multiprocessors()} * 4 * block_size;
        // A lane takes four to eight entries, and fewer while the rows do not fill the GPU.
        int lanes = 1;
        while (lanes < device.widest_team() && lanes < mean &&
               (8 * lanes < mean || 2 * lanes * a.size.rows <= threads))
            lanes *= 2;
        // A longer row would outlast all the others together.
        const Index longest_allowed =
            std::min(8 * mean + 32, lanes * std::max<Index>(32, 2 * a.entries / threads));
        if (mean > longest_allowed) return nullptr;
        // With so few columns, no row can take long.
        if (a.size.columns <= 256 * lanes && a.size.rows <= threads)
            return std::make_unique<WholeRows>(device, matrix, lanes, false);
        const Index longest = SelectionKernels::of(device).longest_row(graph_of(a));
        if (longest > longest_allowed) return nullptr;
        return std::make_unique<WholeRows>(device, matrix, lanes, lanes == 1 && longest <= entries_at_once);
    }

    WholeRows(Device& device, CsrData<T> matrix, int lanes, bool has_short_rows)
        : device_(device), matrix_(matrix), lanes_(lanes), has_short_rows_(has_short_rows) {}

    /// Whether each thread takes two rows.
    [[nodiscard]] bool has_short_rows() const { return has_short_rows_; }

    bool multiply(const Product<T>& product) override {
        const auto kernel = has_short_rows() ? whole_rows_product<T, 2> : whole_rows_product<T, 1>;
        const Index tiles =
            divide_up(matrix_.pattern.size.rows, has_short_rows() ? 2 * block_size : block_size / lanes_);
        in_column_groups(device_, product, [&](const Product<T>& part) {
            launch(device_, kernel, product_blocks(device_, kernel, tiles, part), block_size,
                   graph_of(matrix_.pattern), matrix_.values, bits_for(lanes_), part, device_.sum_scratch());
        });
        return product.dots != nullptr;
    }

private:
    Device& device_;
    CsrData<T> matrix_;
    int lanes_;
    bool has_short_rows_;
};

}  // namespace hornbeam::detail::HB_GPU
