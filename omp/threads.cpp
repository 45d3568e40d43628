#include "omp/threads.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>

#include "omp/team_pool.hpp"

namespace hornbeam::detail::omp {

Threads::Threads(const Cores& cores) : cores_(&cores), count_(cores.threads()) {}

void Threads::share_erased(Index tasks, bool worthwhile, Call run, const void* work) const {
    if (!worthwhile || count_ == 1 || tasks < 2) return run(work, 0, 0, tasks);
    BorrowedTeam(*cores_).run({run, work, std::array<Index, 2>{0, tasks}});
}

void Threads::share_in_stages_erased(std::span<const Index> starts, Call run, const void* work) const {
    BorrowedTeam(*cores_).run({run, work, starts});
}

void Threads::deal(Index tasks, const std::function<void(Index)>& task) const {
    std::exception_ptr failure;
    std::atomic<bool> failed = false;
    std::atomic<Index> next = 0;
    share(std::min<Index>(tasks, count_), true, [&](Index /*first*/, Index /*last*/) {
        try {
            for (Index i = 0; !failed && (i = next++) < tasks;) task(i);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    });
    if (failure) std::rethrow_exception(failure);
}

}  // namespace hornbeam::detail::omp
