#pragma once

#include "core/runtime/backend.hpp"
#include "core/runtime/large_blocks.hpp"

namespace hornbeam::detail {

/// What the CPU backends share: host memory, and work that is done when its call returns.
class HostBackend : public Backend {
public:
    [[nodiscard]] MemorySpace space() const final { return {}; }
    [[nodiscard]] Tuning tuning() const final {
        return {.scratch_bytes = 1 << 20,
                .rounds_per_wait = 1,
                .least_packed_entries = 2000,
                .least_rows_per_rank = 400,
                .stretches = 32,
                .least_stretch_rows = 4096,
                .single_precision_intensity = 200,
                .suits_deep_trees = true,
                .has_quick_plain_products = true,
                // Of one core. All grow about alike with the cores.
                .speeds = {1 / 12e9, 2e-7, 1 / 30e9, 1.2e-6}};
    }
    [[nodiscard]] Backend& master() final { return *this; }
    [[nodiscard]] void* stream() const final { return nullptr; }
    void synchronize() final {}
    void release_memory() final { large_blocks_.release(); }
    [[nodiscard]] std::shared_ptr<void> keep_freed_memory() final;
    [[nodiscard]] std::shared_ptr<void> admit(const void* pointer) final;

    void zero(void* to, Index bytes) override;
    void copy(void* to, const void* from, Index bytes) override;
    void upload(void* to, const void* from_host, Index bytes) final { copy(to, from_host, bytes); }
    void download(void* to_host, const void* from, Index bytes) final { copy(to_host, from, bytes); }

    void fetch(void* result, Index /*bytes*/, const std::function<void(void*)>& produce) final {
        produce(result);
    }
    void scan(Index* counts, Index size) final;
    void sort(const Index* keys, Index size, Index bound, Index* order) final;
    void call(const std::function<void()>& callback) final { callback(); }

protected:
    using Backend::Backend;

private:
    [[nodiscard]] Index total_memory() const final;
    [[nodiscard]] void* acquire(Index bytes) final;
    void release(void* memory, Index bytes) noexcept final;

    LargeBlocks large_blocks_;
    std::atomic<unsigned> large_allocations_ = 0;
};

}  // namespace hornbeam::detail
