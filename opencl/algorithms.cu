// A scan, and a stable radix sort. Each thread takes a few consecutive items of its block's tile.

#include <bit>

#include "gpu/reduce.cuh"

namespace hornbeam::detail::opencl {
namespace {

constexpr int items_per_thread = 8;
constexpr int tile_items = items_per_thread * block_size;
constexpr int digit_bits = 4;
constexpr int digits = 1 << digit_bits;

/// Calls f(i) for this thread's items.
template <class F>
__device__ __forceinline__ void for_own_items(Index size, F f) {
    const Index first = blockIdx.x * Index{tile_items} + threadIdx.x * items_per_thread;
    for (Index i = first; i < smaller<Index>(first + items_per_thread, size); ++i) f(i);
}

/// The sum over the earlier threads of this thread's group of 16.
template <class S>
__device__ __forceinline__ S sum_before_in_group(S own) {
    __shared__ S terms[block_size];
    terms[threadIdx.x] = own;
    __syncthreads();
    S sum = 0;
    for (unsigned k = threadIdx.x / 16 * 16; k < threadIdx.x; ++k) sum += terms[k];
    return sum;
}

__global__ void sum_tiles(const Index* counts, Index size, Index* sums) {
    Index sum = 0;
    for_own_items(size, [&](Index i) { sum += counts[i]; });
    sum = block_sum(sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

/// `starts` is null if there is one tile.
__global__ void scan_tiles(Index* counts, Index size, const Index* starts) {
    __shared__ Index of_groups[block_size / 16];
    Index own = 0;
    for_own_items(size, [&](Index i) { own += counts[i]; });
    Index sum = sum_before_in_group(own);
    if (threadIdx.x % 16 == 15) of_groups[threadIdx.x / 16] = sum + own;
    __syncthreads();
    for (unsigned group = 0; group < threadIdx.x / 16; ++group) sum += of_groups[group];
    if (starts != nullptr) sum += starts[blockIdx.x];
    for_own_items(size, [&](Index i) { sum += std::exchange(counts[i], sum); });
}

template <class Key, class Place>
struct SortPass {
    const Key* keys;
    const Place* places;  ///< Null for 0, 1, 2, ...
    Key* sorted_keys;
    Place* sorted_places;
    Index size;
    int shift;
    Index* starts;  ///< For each digit, and within that for each tile.

    [[nodiscard]] __device__ int digit(Index i) const { return static_cast<int>(keys[i] >> shift) % digits; }
};

/// Counts the tile's items of each digit, or with `Moves`, puts them where the scanned counts say.
template <bool Moves, class Key, class Place>
__global__ void sort_tiles(SortPass<Key, Place> pass) {
    // For each digit and thread, its items. Then, those of that digit in earlier threads.
    __shared__ std::uint16_t counts[digits * block_size];
    static_assert(block_size / digits == 16, "a group of threads scans the counts of one digit");
    for (int digit = 0; digit < digits; ++digit) counts[digit * block_size + threadIdx.x] = 0;
    for_own_items(pass.size, [&](Index i) { ++counts[pass.digit(i) * block_size + threadIdx.x]; });
    __syncthreads();
    std::uint16_t* stretch = counts + threadIdx.x * digits;
    int own = 0;
    for (int k = 0; k < digits; ++k) own += stretch[k];
    int sum = sum_before_in_group(own);
    if constexpr (Moves) {
        for (int k = 0; k < digits; ++k) sum += std::exchange(stretch[k], sum);
        __syncthreads();
        for_own_items(pass.size, [&](Index i) {
            const int digit = pass.digit(i);
            const Index to = pass.starts[digit * Index{gridDim.x} + blockIdx.x] +
                             counts[digit * block_size + threadIdx.x]++;
            pass.sorted_keys[to] = pass.keys[i];
            pass.sorted_places[to] = pass.places != nullptr ? pass.places[i] : static_cast<Place>(i);
        });
    } else if (threadIdx.x % 16 == 15) {
        pass.starts[threadIdx.x / 16 * Index{gridDim.x} + blockIdx.x] = sum + own;
    }
}

}  // namespace

template <class Key, class Place>
void sort_positions(Device& device, const Key* keys, Index size, Index bound, Key* sorted, Place* order) {
    if (size == 0) return;
    const Index passes = divide_up(std::bit_width(static_cast<std::uint64_t>(bound)), digit_bits);
    const unsigned tiles = blocks_for(size, tile_items, most_blocks);
    const Buffer<Key> spare_keys(device, size);
    const Buffer<Place> spare_places(device, size);
    const Buffer<Index> starts(device, Index{digits} * tiles);
    SortPass<Key, Place> pass{keys, nullptr, nullptr, nullptr, size, 0, starts.data()};
    for (Index left = passes; left > 0; --left, pass.shift += digit_bits) {
        // The last pass writes the caller's arrays.
        pass.sorted_keys = left % 2 == 1 ? sorted : spare_keys.data();
        pass.sorted_places = left % 2 == 1 ? order : spare_places.data();
        launch(device, sort_tiles<false, Key, Place>, tiles, block_size, pass);
        device.scan(starts.data(), starts.size());
        launch(device, sort_tiles<true, Key, Place>, tiles, block_size, pass);
        pass.keys = pass.sorted_keys;
        pass.places = pass.sorted_places;
    }
}

template void sort_positions(Device&, const Index*, Index, Index, Index*, Index*);
template void sort_positions(Device&, const std::int32_t*, Index, Index, std::int32_t*, std::uint32_t*);

void Device::scan(Index* counts, Index size) {
    if (size == 0) return;
    const unsigned tiles = blocks_for(size, tile_items, most_blocks);
    const Buffer<Index> starts(*this, tiles > 1 ? tiles : 0);
    if (tiles > 1) {
        opencl::launch(*this, sum_tiles, tiles, block_size, counts, size, starts.data());
        scan(starts.data(), tiles);
    }
    opencl::launch(*this, scan_tiles, tiles, block_size, counts, size, starts.data());
}

}  // namespace hornbeam::detail::opencl
