#include "core/runtime/backend.hpp"

#include <fmt/core.h>

#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {

Backend::Backend(std::string name, std::optional<Index> memory_limit)
    : name_(std::move(name)), memory_limit_(memory_limit) {}

std::shared_ptr<void> Backend::allocate(Index count, Index element_size) {
    if (count == 0) return {};
    // Every step of a set-up takes memory, so this is where one can be cut short.
    Deadline::checkpoint();
    // Far above any machine, and low enough that sums of sizes cannot wrap.
    constexpr Index most_bytes = Index{1} << 56;
    if (count > most_bytes / element_size) {
        throw OutOfMemory(
            fmt::format("{} elements of {} bytes are more than any memory holds", count, element_size));
    }
    const Index bytes = count * element_size;
    const Index held = in_use_ += bytes;
    const bool over_limit = memory_limit_ && held > *memory_limit_;
    void* memory = nullptr;
    try {
        if (over_limit) {
            throw OutOfMemory(
                fmt::format("the {} executor holds {} bytes, and {} more would pass its memory_limit of {}",
                            name_, held - bytes, bytes, *memory_limit_));
        }
        memory = acquire(bytes);
        if (memory == nullptr) {
            throw OutOfMemory(
                fmt::format("the {} executor is out of memory: it holds {} bytes, and cannot get {} more",
                            name_, held - bytes, bytes));
        }
    } catch (...) {
        in_use_ -= bytes;
        throw;
    }
    for (std::atomic<Index>* highest : {&peak_, &recent_peak_}) {
        for (Index peak = *highest; peak < held && !highest->compare_exchange_weak(peak, held);) {
        }
    }
    return {memory, [self = shared_from_this(), bytes](void* freed) {
                self->release(freed, bytes);
                self->in_use_ -= bytes;
            }};
}

void copy_bytes(Backend& to, void* target, Backend& from, const void* source, Index bytes) {
    if (bytes == 0) return;
    if (&to == &from) {
        to.copy(target, source, bytes);
    } else if (from.has_host_memory()) {
        to.upload(target, source, bytes);
    } else if (to.has_host_memory()) {
        from.download(target, source, bytes);
    } else if (from.space().kind == to.space().kind && from.space().context == to.space().context) {
        from.synchronize();
        to.copy(target, source, bytes);
        to.synchronize();
    } else {
        const std::shared_ptr<void> on_host = from.master().allocate(bytes, 1);
        from.download(on_host.get(), source, bytes);
        to.upload(target, on_host.get(), bytes);
    }
}

}  // namespace hornbeam::detail
