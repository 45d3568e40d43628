#include "core/batch/krylov_job.hpp"
#include "core/batch/pivoting_job.hpp"
#include "core/batch/serial_group.hpp"
#include "omp/install.hpp"

namespace hornbeam::detail::omp {
namespace {

template <class T>
class ParallelBatches final : public BatchKernels<T> {
public:
    ParallelBatches(const Parallel& on, LaneLu<T> lu) : on_(on), lu_(lu) {}

    /// It is the same for every instruction set, so that the choice of a method is too.
    [[nodiscard]] double lu_advantage(int /*slot_count*/) const override { return 3; }
    [[nodiscard]] int slice_rows() const override { return 1; }

    void run(const LuJob<T>& job, Buffer<std::byte>& scratch) const override {
        share(job, lu_.lanes, lu_.run, scratch);
    }
    void run(const PivotingJob<T>& job, Buffer<std::byte>& scratch) const override {
        share(job, 1, run_groups<SerialGroup<T>, PivotingJob<T>>, scratch);
    }
    void run(const KrylovJob<T>& job, Buffer<std::byte>& scratch) const override {
        share(job, 1, run_groups<SerialGroup<T>, KrylovJob<T>>, scratch);
    }

private:
    template <class Job>
    void share(const Job& job, int lanes, void (*run_some)(const Job&, Index, Index, void*),
               Buffer<std::byte>& scratch) const {
        constexpr Index page = 4096;
        const Index groups = divide_up(job.systems.count, lanes);
        const Index bytes = round_up(Index{job.slot_count()} * lanes * Index{sizeof(T)}, page);
        const bool is_shared = groups > 1 && groups * job.slot_count() >= Threads::least_shared_rows;
        std::byte* memory = scratch.reserve(on_.backend(), bytes * (is_shared ? on_.threads().count() : 1));
        if (!is_shared) return run_some(job, 0, groups, memory);
        on_.threads().share_in_stages(std::array{Index{0}, groups}, [&](int thread, Index first, Index last) {
            run_some(job, first, last, memory + thread * bytes);
        });
    }

    Parallel on_;
    LaneLu<T> lu_;
};

}  // namespace

void install_batches(KernelTable& table, const Parallel& on, const BatchTable& lanes) {
    KernelTable::for_each_type(
        [&]<class T>() { table.add<ParallelBatches<T>>(on, std::get<LaneLu<T>>(lanes)); });
}

}  // namespace hornbeam::detail::omp
