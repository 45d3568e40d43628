#pragma once

#include "core/matrix/packed/layouts.hpp"
#include "gpu/product.cuh"

namespace hornbeam::detail::HB_GPU {

/// The columns of one lane's entries. The whole warp must call decode().
template <Layout Kind>
class SliceColumns {
public:
    __device__ SliceColumns(const Slices& slices, unsigned first_row, Index start, unsigned row) {
        const unsigned lane = threadIdx.x % warp_size;
        if constexpr (Kind == Layout::windowed) {
            codes_ = opaque(slices.codes + start);
            pages_ = slices.table + first_row / window_rows * window_pages;
            base_ = __ldg(pages_ + lane % window_pages);
        } else if constexpr (Kind == Layout::patterned) {
            codes_ = opaque(slices.table + __ldg(slices.codes + first_row + lane) * pattern_step);
            base_ = row;
        } else {
            codes_ = opaque(slices.table + start);
        }
    }

    [[nodiscard]] __device__ unsigned load(bool live, unsigned position, int step) const {
        if constexpr (Kind == Layout::patterned) return load_if<CacheUse::often>(live, codes_ + step);
        return load_if<CacheUse::once>(live, codes_ + position);
    }

    [[nodiscard]] __device__ unsigned decode(unsigned code) const {
        if constexpr (Kind == Layout::windowed) {
            const unsigned page = code >> page_bits;
            return (has_warps ? __shfl_sync(all_lanes, base_, page) : pages_[page]) | code % page_columns;
        }
        return base_ + code;
    }

private:
    const std::conditional_t<Kind == Layout::windowed, std::uint16_t, std::int32_t>* codes_;
    const std::int32_t* pages_ = nullptr;
    unsigned base_ = 0;  ///< windowed: the page that this lane holds for the warp. patterned: the row.
};

/// What a lane must know of the others in its slice, whose lengths descend. The whole warp must make each
/// call.
class SliceLanes {
public:
    __device__ SliceLanes(const Lane* lanes, int own_length) : lanes_(lanes), own_length_(own_length) {}

    [[nodiscard]] __device__ int longest() const {
        return has_warps ? __shfl_sync(all_lanes, own_length_, 0) : lanes_[0].length;
    }

    /// How many have an entry at this step. The steps must ascend.
    [[nodiscard]] __device__ int live_at(int step, bool is_live) {
        if constexpr (has_warps) {
            live_ = __popc(__ballot_sync(all_lanes, is_live));
        } else {
            while (live_ > 0 && lanes_[live_ - 1].length <= step) --live_;
        }
        return live_;
    }

private:
    const Lane* lanes_;
    int own_length_;
    int live_ = warp_size;
};

/// Sliced SpMV, with one warp for each slice. With `Split`, several warps share a slice's steps, which keeps
/// the GPU busy when rows are few. All the loads of a batch are issued before the first is used.
template <class T, Layout Kind, int Columns, bool Split, int Batch, int MinBlocks>
__global__ void __launch_bounds__(block_size, resident_blocks_for(MinBlocks))
    sliced_product(Slices slices, const T* all_values, int split_parts,
                   const __grid_constant__ Product<T> product, SumScratch scratch) {
    const unsigned lane = threadIdx.x % warp_size;
    const int columns = Columns == 1 ? 1 : static_cast<int>(product.x.size.columns);
    const int parts = Split ? split_parts : 1;
    const unsigned tile_slices = warps_per_block / parts;
    const int part = Split ? static_cast<int>(threadIdx.x / warp_size / tile_slices) : 0;
    const auto count = static_cast<unsigned>(slices.count);
    RowWriter<T> writer(product);

    for (unsigned tile = blockIdx.x * tile_slices; tile < count; tile += gridDim.x * tile_slices) {
        // A warp past the end does the last slice again, and writes nothing.
        const unsigned wanted = tile + threadIdx.x / warp_size - part * tile_slices;
        const unsigned slice = smaller(wanted, count - 1);
        const unsigned first = slice * warp_size;
        const Lane own = slices.lanes[first + lane];
        const Index start = __ldg(slices.starts + slice) + lane;
        const unsigned row = first + own.row;
        const SliceColumns<Kind> places(slices, first, start, row);
        const T* values = opaque(all_values + start);
        const T* x = opaque(product.x.data);
        const bool writes = row < static_cast<unsigned>(slices.rows) && part == 0 && slice == wanted;
        const T partner = writer.partner(writes, row);

        T sums[Columns] = {};
        unsigned position = 0;
        SliceLanes others(slices.lanes + first, own.length);
        const int longest = others.longest();
#pragma unroll 1
        for (int step = part * Batch; step < longest; step += parts * Batch) {
            if constexpr (Split && has_warps) position = lane_sum(smaller(int{own.length}, step));
            const int left = own.length - step;
            T entries[Batch];
            unsigned codes[Batch];
#pragma unroll
            for (int b = 0; b < Batch; ++b) {
                codes[b] = places.load(b < left, position, step + b);
                entries[b] = load_if<CacheUse::once>(b < left, values + position);
                position += others.live_at(step + b, b < left);
            }
            T xs[Batch][Columns];
#pragma unroll
            for (int b = 0; b < Batch; ++b) {
                const unsigned column = places.decode(codes[b]);
#pragma unroll
                for (int j = 0; j < Columns; ++j) {
                    xs[b][j] =
                        load_if<CacheUse::often>(b < left && j < columns, x + j * product.x.stride + column);
                }
            }
#pragma unroll
            for (int b = 0; b < Batch; ++b) {
#pragma unroll
                for (int j = 0; j < Columns; ++j) sums[j] += entries[b] * xs[b][j];
            }
        }
        if constexpr (Split) sums[0] = sum_of_parts(sums[0], parts);
#pragma unroll
        for (int j = 0; j < Columns; ++j) {
            if (writes && j < columns) writer.write(row, j, sums[j], partner);
        }
    }
    if constexpr (Columns == 1) writer.finish(scratch);
}

template <class T, Layout Kind>
void multiply_slices_as(Device& device, const Slices& slices, const T* values, const Product<T>& whole) {
    constexpr int batch = sizeof(T) > 8 ? 4 : 8;
    // A column index that comes from memory adds a dependent load to each entry. More warps hide that latency
    // better than longer batches do.
    constexpr bool lean = Kind != Layout::patterned && !is_complex<T>;
    constexpr int usual_batch = lean ? 6 : batch;
    constexpr int usual_blocks = lean ? 5 : 4;
    in_column_groups(device, whole, [&](const Product<T>& product) {
        const bool several = product.x.size.columns > 1;
        const int parts =
            several ? 1 : parts_for(device, slices.rows, divide_up(slices.entries, slices.rows), batch);
        auto kernel = sliced_product<T, Kind, 1, false, usual_batch, usual_blocks>;
        if (parts > 1) kernel = sliced_product<T, Kind, 1, true, batch, 4>;
        if (several) kernel = sliced_product<T, Kind, most_product_columns, false, batch / 4, 3>;
        const unsigned blocks =
            product_blocks(device, kernel, divide_up(slices.count, warps_per_block / parts), product);
        launch(device, kernel, blocks, block_size, slices, values, parts, product, device.sum_scratch());
    });
}

template <class T>
void multiply_slices(Device& device, const Slices& slices, const T* values, const Product<T>& product) {
    const auto multiply = slices.layout == Layout::windowed    ? multiply_slices_as<T, Layout::windowed>
                          : slices.layout == Layout::patterned ? multiply_slices_as<T, Layout::patterned>
                                                               : multiply_slices_as<T, Layout::sliced>;
    multiply(device, slices, values, product);
}

}  // namespace hornbeam::detail::HB_GPU
