#include "hornbeam/mpi/executor.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/base/traps.hpp"
#include "core/runtime/access.hpp"
#include "core/runtime/cpu_quota.hpp"
#include "mpi/communicator.hpp"
#include "top/make_executor.hpp"

namespace hornbeam::detail {
namespace {

struct PlaceInNode {
    int rank = 0;
    /// This rank's share of the CPUs: each CPU in its affinity mask is divided among the ranks that may use
    /// it. At most an equal share of the container's quota.
    int cpus = 0;
};

PlaceInNode find_place(const Communicator& communicator) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof(allowed), &allowed);
    std::array<int, CPU_SETSIZE> users{};
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) users[cpu] = CPU_ISSET(cpu, &allowed) ? 1 : 0;

    PlaceInNode place;
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(handle_of(communicator), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    MPI_Comm_rank(node, &place.rank);
    int ranks = 1;
    MPI_Comm_size(node, &ranks);
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node));
    MPI_Comm_free(&node);

    double share = 1e-6;  // so that three thirds are one
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) share += CPU_ISSET(cpu, &allowed) ? 1.0 / users[cpu] : 0;
    place.cpus = std::max(std::min(static_cast<int>(share), cpu_quota() / ranks), 1);
    return place;
}

/// Binding counts as a setting because it narrows the main thread's affinity to one place, which would spoil
/// the CPU count.
bool openmp_has_settings() {
    return std::ranges::any_of(std::array{"OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND"},
                               [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

Executor make_rank_executor(std::string_view name, MPI_Comm comm, const ExecutorOptions& options) {
    const HeldTraps held;
    const std::shared_ptr<Communicator> communicator = communicator_of(comm);
    if (!communicator) return make_executor(name, options);
    const Ranks ranks(communicator.get());
    ranks.check();
    const PlaceInNode place = find_place(*communicator);
    ExecutorOptions own = options;
    if (own.threads == 0 && !openmp_has_settings()) own.threads = place.cpus;

    return make_together(ranks, [&] {
        Executor exec = make_executor_in_turn(name, own, place.rank);
        if (!ranks.any(exec.is_host()) || exec.is_host() || name != "auto") return exec;
        Executor cpu = make_executor(exec.master().name(), own);
        backend_of(cpu).add_to_description(" (not " + exec.name() + ": another rank has no GPU)");
        return cpu;
    });
}

}  // namespace hornbeam::detail
