#include "omp/threads.hpp"

#include <omp.h>

#include <atomic>
#include <exception>

namespace hornbeam::detail::omp {

Threads::Threads(int count) : count_(count > 0 ? count : omp_get_max_threads()) {}

void Threads::share_erased(Index tasks, bool worthwhile, Call run, const void* work) const {
    if (!worthwhile || count_ == 1 || tasks < 2) {
        run(work, 0, tasks);
        return;
    }
#pragma omp parallel num_threads(count_)
    {
        // Inside the caller's own parallel region, the team may be smaller than asked for.
        const Index team = omp_get_num_threads();
        const Index own = omp_get_thread_num();
        run(work, tasks * own / team, tasks * (own + 1) / team);
    }
}

void Threads::share_in_stages_erased(std::span<const Index> starts, Call run, const void* work) const {
#pragma omp parallel num_threads(count_)
    {
        const Index team = omp_get_num_threads();
        const Index own = omp_get_thread_num();
        for (std::size_t stage = 0; stage + 1 < starts.size(); ++stage) {
            const Index tasks = starts[stage + 1] - starts[stage];
            run(work, starts[stage] + tasks * own / team, starts[stage] + tasks * (own + 1) / team);
#pragma omp barrier
        }
    }
}

void Threads::deal(Index tasks, const std::function<void(Index)>& task) const {
    std::exception_ptr failure;
    std::atomic<bool> failed = false;
#pragma omp parallel for schedule(dynamic) num_threads(count_) if (tasks > 1)
    for (Index i = 0; i < tasks; ++i) {
        try {
            if (!failed) task(i);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace hornbeam::detail::omp
