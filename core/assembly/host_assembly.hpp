#pragma once

#include <algorithm>

#include "core/assembly/assembly_kernels_impl.hpp"

namespace hornbeam::detail {

/// Matrix assembly on a CPU. Each row is summed in place, while it is in cache.
template <class On, class T>
class HostAssembly final : public PortableAssembly<On, T> {
public:
    using PortableAssembly<On, T>::PortableAssembly;

    void assemble_matrix(const Scatter& scatter, const T* values, T* matrix) const override {
        if (scatter.wide_places.size() > 0)
            return add_rows(scatter, scatter.wide_places.data(), values, matrix);
        add_rows(scatter, scatter.narrow_places.data(), values, matrix);
    }

private:
    template <class Place>
    void add_rows(const Scatter& scatter, const Place* places, const T* values, T* matrix) const {
        const Scatter::View view = scatter.view();
        const Index last_run = scatter.runs.size() - 1;
        this->on().for_each_task(view.graph.rows, [=](Index row) {
            T* sums = matrix + view.graph.begin(row);
            std::fill_n(sums, view.graph.length(row), T{0});
            const Place* place = places + view.first_places[row];
            for (Position r = view.first_runs[row]; r < view.first_runs[row + 1]; ++r) {
                prefetch(values, view.runs[std::min(r + runs_ahead, last_run)]);
                const Run run = view.runs[r];
                const T* value = values + run.first;
#pragma GCC unroll 4
                for (Index k = 0; k < run.length; ++k) {
                    if (place[k] != Places<Place>::skipped) sums[place[k]] += value[k * run.stride];
                }
                place += run.length;
            }
        });
    }

    /// Runs are too short for the hardware prefetcher. g++ drops a call that does nothing but prefetch,
    /// unless it is inlined first.
    [[gnu::always_inline]] static void prefetch(const T* values, Run run) {
        constexpr Index line = 64 / sizeof(T);
        const Index length = std::min<Index>(run.length, 4 * line);
        for (Index k = 0; k < length; k += line) __builtin_prefetch(values + run.first + k);
        __builtin_prefetch(values + run.first + length - 1);
    }

    static constexpr Index runs_ahead = 16;
};

}  // namespace hornbeam::detail
