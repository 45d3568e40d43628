#include "opencl/queue.hpp"

namespace hornbeam::detail::opencl {
namespace {

constexpr Index alignment = 256;
constexpr Index smallest_slab = Index{16} << 20;

}  // namespace

Queue::~Queue() {
    handle_.finish();
    for (const auto& [memory, slab] : slabs_) free_slab(memory, slab.bytes);
}

const std::shared_ptr<Context>& Queue::context() const {
    require_unforked();
    return context_;
}

const cl::CommandQueue& Queue::handle() const {
    require_unforked();
    return handle_;
}

Index Queue::slab_bytes() const {
    Index bytes = 0;
    for (const auto& [memory, slab] : slabs_) bytes += slab.bytes;
    return bytes;
}

bool Queue::add_slab(Index bytes) {
    void* memory = clSVMAlloc(context_->handle()(), CL_MEM_READ_WRITE, bytes, 0);
    if (memory == nullptr) return false;
    context_->add_reachable(memory, bytes);
    slabs_.emplace(static_cast<std::byte*>(memory), Slab{bytes}).first->second.free.give_back(0, bytes);
    return true;
}

void Queue::free_slab(std::byte* memory, Index bytes) const {
    context_->remove_reachable(memory, bytes);
    clSVMFree(context_->handle()(), memory);
}

void* Queue::allocate(Index bytes, Index budget) {
    const DeviceFacts& device = context()->device();
    const std::scoped_lock lock(mutex_);
    bytes = round_up(bytes, alignment);
    for (auto& [memory, slab] : slabs_) {
        if (const Index offset = slab.free.take(bytes); offset >= 0) return memory + offset;
    }
    // Each slab trebles the memory, until that would take much of what others may need.
    const Index held = slab_bytes();
    const Index roomy = std::min({std::max({smallest_slab, 2 * held, 4 * bytes}), budget - held,
                                  device.hardware.total_memory / 16, device.largest_allocation});
    if (held + bytes > budget || !add_slab(std::max(bytes, roomy / alignment * alignment))) {
        trim();
        // A driver may grant more than the device has, and fail only at a launch.
        if (slab_bytes() + bytes > device.hardware.total_memory || !add_slab(bytes)) return nullptr;
    }
    return allocate(bytes, budget);
}

void Queue::give_back(void* memory, Index bytes) {
    const std::scoped_lock lock(mutex_);
    auto& [start, slab] = *std::prev(slabs_.upper_bound(static_cast<std::byte*>(memory)));
    slab.free.give_back(static_cast<std::byte*>(memory) - start, round_up(bytes, alignment));
}

void Queue::trim(Index kept_bytes) {
    const cl::CommandQueue& queue = handle();
    const std::scoped_lock lock(mutex_);
    if (slab_bytes() <= kept_bytes) return;
    check(queue.finish(), "work on the OpenCL device");  // clSVMFree does not wait
    std::erase_if(slabs_, [&](const auto& held) {
        const auto& [memory, slab] = held;
        if (slab.free.bytes() == slab.bytes) free_slab(memory, slab.bytes);
        return slab.free.bytes() == slab.bytes;
    });
}

}  // namespace hornbeam::detail::opencl
