#pragma once

#include "core/runtime/free_ranges.hpp"
#include "opencl/context.hpp"

namespace hornbeam::detail::opencl {

/// An in-order queue, with the memory that its work uses. A driver takes milliseconds to allocate, and each
/// allocation slows every launch, so that comes from a few slabs. Memory that is given back may be taken
/// again at once, since later work runs later.
class Queue {
public:
    Queue(std::shared_ptr<Context> context, cl::CommandQueue handle)
        : context_(std::move(context)), handle_(std::move(handle)) {}
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;
    ~Queue();

    /// These two throw DeviceError in a forked child.
    [[nodiscard]] const std::shared_ptr<Context>& context() const;
    [[nodiscard]] const cl::CommandQueue& handle() const;
    [[nodiscard]] const DeviceFacts& device() const { return context_->device(); }
    [[nodiscard]] MemorySpace space() const {
        return {.kind = MemorySpace::Kind::opencl, .context = context_.get()};
    }

    /// Null if there is no more memory. The slabs grow past `budget` only by what this call needs.
    [[nodiscard]] void* allocate(Index bytes, Index budget);
    void give_back(void* memory, Index bytes);
    /// Frees the slabs that are not in use, if all of them together have more than so many bytes.
    void trim(Index kept_bytes = 0);

private:
    struct Slab {
        Index bytes;
        FreeRanges free{};
    };

    [[nodiscard]] Index slab_bytes() const;
    [[nodiscard]] bool add_slab(Index bytes);
    void free_slab(std::byte* memory, Index bytes) const;

    std::shared_ptr<Context> context_;
    cl::CommandQueue handle_;
    std::recursive_mutex mutex_;
    std::map<std::byte*, Slab> slabs_;
};

}  // namespace hornbeam::detail::opencl
