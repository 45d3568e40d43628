// The only file that includes CUB, which is slow to compile.

#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/launch.cuh"

namespace hornbeam::detail::cuda {
namespace {

template <class Place>
__global__ void count_up(Place* positions, Index size) {
    const Index i = blockIdx.x * Index{block_size} + threadIdx.x;
    if (i < size) positions[i] = static_cast<Place>(i);
}

/// CUB is called twice: once for the size of its scratch memory, and once to do the work.
template <class Call>
void with_scratch(Device& device, const char* what, Call call) {
    const OnDevice current(device.device());
    cudaGetLastError();  // CUB would take an error that the application left unread for its own
    std::size_t bytes = 0;
    check(call(nullptr, bytes), what);
    const Buffer<std::byte> scratch(device, static_cast<Index>(bytes) + 1);
    check(call(scratch.data(), bytes), what);
}

}  // namespace

template <class Key, class Place>
void sort_positions(Device& device, const Key* keys, Index size, Index bound, Key* sorted, Place* order) {
    using Bits = std::make_unsigned_t<Key>;
    if (size == 0) return;
    const Buffer<Place> positions(device, size);
    launch(device, count_up<Place>, blocks_for(size, block_size, most_blocks), block_size, positions.data(),
           size);
    const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bound)));
    with_scratch(device, "a sort on the GPU", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, reinterpret_cast<const Bits*>(keys),
                                               reinterpret_cast<Bits*>(sorted), positions.data(), order, size,
                                               0, bits, device.queue());
    });
}

template void sort_positions(Device&, const Index*, Index, Index, Index*, Index*);
template void sort_positions(Device&, const std::int32_t*, Index, Index, std::int32_t*, std::uint32_t*);

void Device::scan(Index* counts, Index size) {
    if (size == 0) return;
    with_scratch(*this, "a scan on the GPU", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts, counts, size, queue());
    });
}

}  // namespace hornbeam::detail::cuda
