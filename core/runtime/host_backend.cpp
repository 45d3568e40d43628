#include "core/runtime/host_backend.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <string_view>

#include "core/runtime/buffer.hpp"

namespace hornbeam::detail {
namespace {

constexpr Index cache_line = 64;
constexpr Index huge_page = LargeBlocks::huge_page;

#ifdef __SANITIZE_ADDRESS__
bool is_large(Index /*bytes*/) { return false; }  // It watches only what malloc hands out.
#else
bool is_large(Index bytes) { return bytes >= 2 * huge_page; }
#endif

/// One call for all pages takes half the time of a fault on each. Linux has it from 5.14 on.
void map_pages([[maybe_unused]] void* memory, [[maybe_unused]] Index bytes) {
#ifdef MADV_POPULATE_WRITE
    constexpr Index least_bytes = Index{1} << 18;
    if (bytes < least_bytes) return;
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGE_SIZE));
    auto length = static_cast<std::size_t>(bytes);
    if (std::align(page, page, memory, length) != nullptr)
        madvise(memory, length / page * page, MADV_POPULATE_WRITE);
#endif
}

using PointerQuery = int (*)(unsigned, int*, void**, const void*);

/// Null unless the program has loaded the CUDA driver. It is looked for only after new libraries have come.
PointerQuery drivers_pointer_query() {
    static std::atomic<PointerQuery> query = nullptr;
    static std::atomic<unsigned long long> loads_seen = 0;
    if (query != nullptr) return query;
    unsigned long long loads = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* count) {
            *static_cast<unsigned long long*>(count) = library->dlpi_adds;
            return 1;
        },
        &loads);
    if (loads == loads_seen) return query;
    const auto is_driver = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
        return static_cast<int>(std::string_view(library->dlpi_name).find("libcuda.so") !=
                                std::string_view::npos);
    };
    // The handle stays open, so that the function does too.
    void* driver =
        dl_iterate_phdr(is_driver, nullptr) == 0 ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver != nullptr) query = reinterpret_cast<PointerQuery>(dlsym(driver, "cuPointerGetAttributes"));
    loads_seen = loads;
    return query;
}

bool is_device_memory(const void* pointer) {
    const PointerQuery ask = drivers_pointer_query();
    // The values are those of cuda.h, which a build without CUDA does not have.
    constexpr unsigned device_memory_type = 2;
    std::array<int, 2> questions{2 /* MEMORY_TYPE */, 8 /* IS_MANAGED */};
    unsigned memory_type = 0;
    unsigned managed = 0;
    std::array<void*, 2> answers{&memory_type, &managed};
    return ask != nullptr && ask(2, questions.data(), answers.data(), pointer) == 0 &&
           memory_type == device_memory_type && managed == 0;
}

}  // namespace

std::shared_ptr<void> HostBackend::admit(const void* pointer) {
    if (is_device_memory(pointer)) {
        throw WrongMemory(
            "this pointer is to GPU memory, but the view names the host executor '" + name() +
            "'; view it on make_executor(\"cuda\"), and use clone(exec.master(), ...) for a host copy");
    }
    return {};
}

void HostBackend::zero(void* to, Index bytes) { std::memset(to, 0, bytes); }

void HostBackend::copy(void* to, const void* from, Index bytes) { std::memcpy(to, from, bytes); }

void HostBackend::scan(Index* counts, Index size) {
    std::exclusive_scan(counts, counts + size, counts, Index{0});
}

void HostBackend::sort(const Index* keys, Index size, Index bound, Index* order) {
    const auto buffer = Buffer<Index>::zeros(*this, bound);
    Index* next = buffer.data();
    for (Index k = 0; k < size; ++k) ++next[keys[k]];
    scan(next, bound);
    for (Index k = 0; k < size; ++k) order[next[keys[k]]++] = k;
}

Index HostBackend::total_memory() const {
    static const Index bytes = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGE_SIZE);
    return bytes;
}

void* HostBackend::acquire(Index bytes) {
    if (!is_large(bytes)) {
        void* memory = std::aligned_alloc(cache_line, round_up(bytes, cache_line));
        if (memory != nullptr) map_pages(memory, bytes);
        return memory;
    }
    // Huge pages spare the TLB. Vectors that all began on one would fight over the same cache sets, so each
    // begins a little further in.
    const Index offset = Index{large_allocations_++ % 16} * 69 * cache_line;
    std::byte* block = large_blocks_.take(round_up(bytes + offset, huge_page));
    return block == nullptr ? nullptr : block + offset;
}

void HostBackend::release(void* memory, Index bytes) noexcept {
    if (!is_large(bytes)) return std::free(memory);
    const Index offset = reinterpret_cast<std::intptr_t>(memory) % huge_page;
    large_blocks_.give_back(static_cast<std::byte*>(memory) - offset, round_up(bytes + offset, huge_page));
}

std::shared_ptr<void> HostBackend::keep_freed_memory() {
    large_blocks_.start_keeping();
    return {nullptr, [this, alive = shared_from_this()](void*) { large_blocks_.stop_keeping(); }};
}

}  // namespace hornbeam::detail
