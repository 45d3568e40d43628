#include "benchmark/bandwidth.hpp"

#include <algorithm>

#include "benchmark/peers/peers.hpp"

namespace hornbeam::bench {
namespace {

constexpr Index mebibyte = Index{1} << 20;

Runner host_copy(const Dense<double>& from, const Dense<double>& to) {
    const int threads = from.executor().threads();
    return repeat_on(from.executor(), [from, to, threads] {
        const double* source = from.data();
        double* target = to.mutable_data();
        // One large piece for each thread, so that the C library writes past the cache.
#pragma omp parallel for
        for (int thread = 0; thread < threads; ++thread) {
            const Index first = from.rows() * thread / threads;
            std::copy(source + first, source + from.rows() * (thread + 1) / threads, target + first);
        }
    });
}

double bytes_per_second(const Bench& bench, Index bytes, Runner copy) {
    Race race(bench, {"bandwidth", ""});
    race.add("copy", std::move(copy));
    const std::vector<Score> scores = race.run({.rounds = 9});
    if (scores.empty()) throw Error("the bandwidth could not be measured");
    return static_cast<double>(bytes) / scores.front().seconds;
}

}  // namespace

double measure_copy_bandwidth(const Bench& bench) {
    const Index bytes = (bench.exec.is_host() ? 512 : 1024) * mebibyte;
    const Dense<double> from(bench.exec, {bytes / Index{sizeof(double)}, 1});
    const Dense<double> to(bench.exec, from.size());
    from.fill(1);  // Untouched pages of zeros would all be one page, in the cache.
    if constexpr (built_with_cuda) {
        if (bench.exec.device()) return bytes_per_second(bench, 2 * bytes, device_copy(from, to));
    }
    if (!bench.exec.is_host())
        return bytes_per_second(bench, 2 * bytes, repeat_on(bench.exec, [&] { to.copy_from(from); }));
    return bytes_per_second(bench, 2 * bytes, host_copy(from, to));
}

double measure_bus_bandwidth(const Bench& bench) {
    if constexpr (built_with_cuda) {
        constexpr Index bytes = 128 * mebibyte;
        return bytes_per_second(bench, bytes, pinned_upload(Array<char>(bench.exec, bytes)));
    }
    throw Unsupported("this build has no CUDA");
}

}  // namespace hornbeam::bench
