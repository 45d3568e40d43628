#pragma once

#include <vector>

#include "core/runtime/buffer.hpp"
#include "core/runtime/ranks.hpp"
#include "core/solver/convergence/convergence_kernels.hpp"

namespace hornbeam::detail {

/// A histogram of the rows' sizes over all ranks, and the groups that it shows.
class SizeHistogram {
public:
    static constexpr Index most_groups = 16;

    void reserve(Backend& backend) { on_executor_.grow(backend, SizeBand::count, NewElements::untouched); }

    /// Builds the histogram. The bins are aligned to `scale`, so that scaling the whole system by a power of
    /// two changes no grouping.
    template <class T>
    void take(const Ranks& ranks, RowData<T> data, double scale) {
        constexpr Index samples = 1024;
        Backend& backend = ranks.backend();
        const Index stride = std::max<Index>(data.rows / samples, 1);
        shift_ = exponent_of(scale) & (SizeBand::bits - 1);
        reserve(backend);
        backend.zero(on_executor_.data(), on_executor_.bytes());
        ConvergenceKernels<T>::of(backend).survey(data, shift_, stride, on_executor_.data());
        collect(ranks, data.rows, stride);
    }

    /// The groups that must each pass the convergence test, from the largest rows down. There is at least
    /// one, and together they hold every row.
    [[nodiscard]] std::vector<RowGroup> groups() const;

    /// As groups(), when the keys are the sizes of connected components. Those do not decay gradually, so
    /// every large step down starts a group.
    [[nodiscard]] std::vector<RowGroup> groups_of_components() const;

    /// The binary exponents of the least and the greatest of the rows' largest entries.
    [[nodiscard]] std::pair<int, int> range_of_entries() const;

    /// A SizeBand that has rows.
    struct Band {
        int number;
        int heaviest;
        int lightest;
        bool is_loaded;
        /// Fractions of all rows, estimated from the samples.
        double share;
        double loaded_share;
    };

private:
    void collect(const Ranks& ranks, Index rows, Index stride);
    [[nodiscard]] std::vector<RowGroup> groups_from(const std::vector<const Band*>& tops) const;
    [[nodiscard]] double lower_limit(int band) const;

    Buffer<SizeBand> on_executor_;
    std::vector<SizeBand> on_host_;
    std::vector<Band> bands_;  ///< From the largest sizes down.
    int shift_ = 0;
};

}  // namespace hornbeam::detail
