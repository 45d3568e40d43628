#include <algorithm>

#include "core/matrix/sparse/patterns.hpp"
#include "core/preconditioners/checks.hpp"
#include "core/preconditioners/from_entries.hpp"
#include "core/preconditioners/incomplete/host_factors.hpp"
#include "core/preconditioners/incomplete/ldu.hpp"

namespace hornbeam::detail {
namespace {

/// `sources` has the row that each place takes its pivot from. It is empty if no row has moved.
std::shared_ptr<Renumbering> pivot_order(const HostTransfer& host_transfer, Index rows,
                                         const std::vector<Node>& sources) {
    return std::make_shared<Renumbering>(
        Renumbering{rows, std::ranges::is_sorted(sources) ? Buffer<Node>{} : host_transfer.send(sources)});
}

/// Factors that were computed on the host, brought to the executor.
template <class T>
struct SentFactors {
    SentFactors(const System<T>& system, const HostFactors<HostValue<T>>& host)
        : ldu(std::make_shared<Ldu<T>>(system.executor(), system.host_transfer().send(host.lower),
                                       system.host_transfer().send(host.upper))),
          pivoting{pivot_order(system.host_transfer(), system.size().rows, host.row_sources),
                   pivot_order(system.host_transfer(), system.size().rows, host.column_sources)} {
        const HostTransfer host_transfer = system.host_transfer();
        host_transfer.send(host.lower.values, ldu->lower().values);
        host_transfer.send(host.upper.values, ldu->upper().values);
        host_transfer.send(host.inverse_pivots, ldu->inverse_pivots());
        ldu->written(host.replaced_pivots);
    }

    [[nodiscard]] OperatorPointer<T> inverse() const {
        if (pivoting.rows->sources.size() + pivoting.columns->sources.size() == 0) return ldu;
        return std::make_shared<Renumbered<T>>(ldu, pivoting);
    }

    std::shared_ptr<Ldu<T>> ldu;
    Transform pivoting;
};

/// Whether exact factors would have no more entries than this, without pivoting.
template <class T>
bool exact_factors_fit(System<T>& system, double entries) {
    const HostGraph symmetric = system.host_transfer().fetch(
        symmetrised(system.backend(), {system.analysis().sorted().graph}, system.analysis().shape()));
    const auto limit = static_cast<Index>((std::min(entries, 0x1p62) - symmetric.rows()) / 2);
    return count_factor_entries(symmetric, limit) <= limit;
}

/// Sharing the fill evenly cuts the long rows of separators short, so where the fill may suffice, it first
/// lets each row take what it wants.
template <class T>
HostFactors<HostValue<T>> ilut_factors(System<T>& system, const Ilut& options) {
    constexpr double hoped_saving = 2;
    const auto a = system.host_transfer().fetch(usable_entries(system));
    if (exact_factors_fit(system, hoped_saving * options.max_fill * static_cast<double>(a.entries()))) {
        if (auto factors = threshold_factors(a, options, epsilon<T>, Rationing::none))
            return *std::move(factors);
    }
    return *threshold_factors(a, options, epsilon<T>, Rationing::even);
}

/// The pattern and the pivots come from the first values, on the host. Later values are factored on that
/// pattern, on the executor.
template <class T>
class ThresholdLu final : public Delegating<T> {
public:
    ThresholdLu(const SystemPointer<T>& system, const HostFactors<HostValue<T>>& first)
        : ThresholdLu(system, SentFactors<T>(*system, first), first.replaced_pivots) {}

    Refresh refresh() override {
        const AxisMap columns = factors_.pivoting.columns->axis();
        factors_.ldu->load(usable_entries(*system_), columns);
        const Word replaced = factors_.ldu->eliminate(*system_, columns).replaced;
        return static_cast<Index>(replaced) > first_replaced_ ? Refresh::needs_rebuild : Refresh::done;
    }

private:
    ThresholdLu(SystemPointer<T> system, SentFactors<T> factors, Index replaced)
        : Delegating<T>(factors.inverse()),
          system_(std::move(system)),
          factors_(std::move(factors)),
          first_replaced_(replaced) {}

    SystemPointer<T> system_;
    SentFactors<T> factors_;
    Index first_replaced_;
};

}  // namespace

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const Ilut& options) {
    return preprocessed(system, {options.ordering, options.scaling}, [=](const SystemPointer<T>& ready) {
        return std::make_shared<ThresholdLu<T>>(ready, ilut_factors(*ready, options));
    });
}

HB_BUILD_FROM_ENTRIES(Ilut);

}  // namespace hornbeam::detail
