// Whether a system in host memory is worth sending to a GPU.

#include <algorithm>
#include <cmath>

#include "core/base/traps.hpp"
#include "core/runtime/access.hpp"
#include "core/solver/auto/cost_model.hpp"

namespace hornbeam {

bool repays_gpu(const Executor& cpu, Index rows, Index entries) {
    using namespace detail;
    // The set-up and the iterations of multigrid.
    constexpr Work solve{185, 1500};
    constexpr double bus_seconds_per_byte = 1 / 8e9;
    // A thread needs about so many bytes of the matrix to be of use, and the threads share the memory.
    constexpr double least_bytes_per_thread = 5e5;

    const HeldTraps held;
    const double bytes = 12 * static_cast<double>(checked_count(entries, "entries")) +
                         16 * static_cast<double>(checked_count(rows, "rows"));
    const double threads = std::clamp<double>(bytes / least_bytes_per_thread, 1, cpu.threads());
    const auto seconds = [&](const Speeds& speeds, double share) {
        return solve.products * share * bytes * speeds.seconds_per_byte +
               solve.launches * speeds.seconds_per_launch;
    };
    return seconds(gpu_speeds, 1) + bytes * bus_seconds_per_byte <
           seconds(Access::backend(cpu).tuning().speeds, 1 / std::sqrt(threads));
}

}  // namespace hornbeam
