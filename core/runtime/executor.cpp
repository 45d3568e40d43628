#include "core/runtime/access.hpp"

namespace hornbeam {

Executor Executor::master() const { return detail::Access::executor(backend_->master()); }

std::string Executor::name() const { return backend_->name(); }

std::string Executor::description() const { return backend_->description(); }

bool Executor::is_host() const { return backend_->has_host_memory(); }

std::optional<int> Executor::device() const {
    const detail::MemorySpace space = backend_->space();
    return space.kind == detail::MemorySpace::Kind::cuda ? std::optional(space.device) : std::nullopt;
}

bool Executor::shares_memory_with(const Executor& other) const {
    return backend_->space() == other.backend_->space();
}

void* Executor::stream() const { return backend_->stream(); }

int Executor::threads() const { return backend_->threads(); }

void Executor::synchronize() const { backend_->synchronize(); }

Index Executor::memory_in_use() const { return backend_->memory_in_use(); }

Index Executor::peak_memory() const { return backend_->peak_memory(); }

void Executor::release_memory() const { backend_->release_memory(); }

}  // namespace hornbeam
