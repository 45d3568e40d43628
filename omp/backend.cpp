#include "omp/backend.hpp"

#include <algorithm>

#include "core/preconditioners/direct/host/host_frontal.hpp"
#include "core/runtime/environment.hpp"
#include "core/runtime/host_backend.hpp"
#include "omp/cores.hpp"
#include "omp/install.hpp"
#include "omp/simd/tile_table.hpp"

namespace hornbeam::detail::omp {
namespace {

#ifdef __x86_64__
SimdTable avx512_with_avx2_gathers() {
    SimdTable table = avx512::table;
    const auto borrow = []<class T>(SimdKernels<T>& kernels) {
        kernels.slices = std::get<SimdKernels<T>>(avx2::table.typed).slices;
        kernels.csr = std::get<SimdKernels<T>>(avx2::table.typed).csr;
    };
    std::apply([&](auto&... typed) { (borrow(typed), ...); }, table.typed);
    return table;
}
#endif

struct Instructions {
    SimdTable simd;
    TileTable tiles;
    BatchTable batches;
};

Instructions choose_instructions() {
    constexpr std::array<std::string_view, 3> names{"portable", "avx2", "avx512"};
    [[maybe_unused]] const std::string_view limit = choice_from_environment("HORNBEAM_CPU_ISA", names);
#ifdef __x86_64__
    __builtin_cpu_init();  // a global executor may be made before the runtime has done it
    const bool has_avx2 =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    if (has_avx512 && limit == "avx512") return {avx512_with_avx2_gathers(), avx512::tiles, avx512::batches};
    if (has_avx2 && limit != "portable") return {avx2::table, avx2::tiles, avx2::batches};
#endif
    return {portable::table, portable::tiles, portable::batches};
}

class OmpBackend final : public HostBackend {
public:
    explicit OmpBackend(const ExecutorOptions& options)
        : HostBackend("omp", options.memory_limit),
          cores_(options.threads),
          threads_(cores_),
          instructions_(choose_instructions()) {
        add_to_description("omp: " + std::to_string(threads()) +
                           (threads() == 1 ? " CPU thread, " : " CPU threads, ") +
                           std::string(instructions_.simd.name));
        const Parallel on(*this, threads_, instructions_.simd);
        install_dense(kernel_table(), on, instructions_.tiles);
        install_matrices(kernel_table(), on);
        install_solvers(kernel_table(), on);
        install_sparse(kernel_table(), on);
        install_multigrid(kernel_table(), on);
        install_preconditioners(kernel_table(), on);
        install_assembly(kernel_table(), on);
        install_batches(kernel_table(), on, instructions_.batches);
        KernelTable::for_each_type([&]<class T>() {
            kernel_table().add<HostFrontalKernels<T>>(*this,
                                                      std::get<frontal::TileKernels<T>>(instructions_.tiles));
        });
    }

    [[nodiscard]] int threads() const override { return threads_.count(); }

    void parallel_for(Index tasks, const std::function<void(Index)>& task) override {
        threads_.deal(tasks, task);
    }

    // Partitioned like rows, so that new memory is first touched by the thread that will use it (NUMA).
    void zero(void* to, Index bytes) override {
        share_bytes(bytes, [=](Index first, Index count) {
            std::memset(static_cast<std::byte*>(to) + first, 0, count);
        });
    }

    void copy(void* to, const void* from, Index bytes) override {
        share_bytes(bytes, [=](Index first, Index count) {
            std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                        count);
        });
    }

private:
    template <class Work>
    void share_bytes(Index bytes, const Work& work) const {
        constexpr Index page = 4096;
        threads_.share(divide_up(bytes, page), bytes >= 64 * page, [&](Index first, Index last) {
            if (first < last) work(first * page, std::min(last * page, bytes) - first * page);
        });
    }

    Cores cores_;
    Threads threads_;
    Instructions instructions_;
};

}  // namespace

std::shared_ptr<Backend> make_backend(const ExecutorOptions& options) {
    return std::make_shared<OmpBackend>(options);
}

}  // namespace hornbeam::detail::omp
