#include "core/batch/krylov_job.hpp"
#include "core/batch/lu_job.hpp"
#include "core/batch/pivoting_job.hpp"
#include "core/batch/serial_group.hpp"
#include "reference/launcher.hpp"

namespace hornbeam::detail::reference {
namespace {

template <class T>
class OneByOne final : public BatchKernels<T> {
public:
    explicit OneByOne(Backend& backend) : backend_(backend) {}

    [[nodiscard]] double lu_advantage(int /*slot_count*/) const override { return 1; }
    [[nodiscard]] int slice_rows() const override { return 1; }

    void run(const LuJob<T>& job, Buffer<std::byte>& scratch) const override { run_all(job, scratch); }
    void run(const PivotingJob<T>& job, Buffer<std::byte>& scratch) const override { run_all(job, scratch); }
    void run(const KrylovJob<T>& job, Buffer<std::byte>& scratch) const override { run_all(job, scratch); }

private:
    template <class Job>
    void run_all(const Job& job, Buffer<std::byte>& scratch) const {
        run_groups<SerialGroup<T>>(job, 0, job.systems.count,
                                   scratch.reserve(backend_, job.slot_count() * Index{sizeof(T)}));
    }

    Backend& backend_;
};

}  // namespace

void install_batches(KernelTable& table, Backend& backend) {
    KernelTable::for_each_type([&]<class T>() { table.add<OneByOne<T>>(backend); });
}

}  // namespace hornbeam::detail::reference
