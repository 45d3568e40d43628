#include "core/preconditioners/direct/numeric_factors.hpp"

#include <fmt/core.h>

#include "core/base/instantiate.hpp"

namespace hornbeam::detail {
namespace {

template <class T>
using Single = WithPrecision<T, float>;

/// F is the type of the factors.
template <class T, class F>
class FactorsIn final : public NumericFactors<T> {
public:
    FactorsIn(System<T>& system, SymbolicFactors<T>& symbolic, FactorKind kind, Backend& home)
        : system_(system),
          symbolic_(symbolic),
          kind_(kind),
          solve_(std::make_shared<FrontalSolve<F>>(Access::executor(home), symbolic.tree(), kind)) {
        const OperatorPointer<F> reachable = on_executor<F>(system.executor(), solve_, system.listener());
        if constexpr (std::is_same_v<T, F>) {
            inverse_ = std::make_shared<Renumbered<T>>(reachable, symbolic.transform());
        } else {
            inverse_ = std::make_shared<Renumbered<T>>(std::make_shared<InOtherPrecision<T>>(reachable),
                                                       symbolic.transform());
        }
    }

    [[nodiscard]] bool factor(PivotFloor floor) override {
        const Buffer<F> lower = symbolic_.template lower<F>(kind_);
        const Buffer<F> upper = symbolic_.template upper<F>(kind_);
        if (const Buffer<std::int8_t>& signs = symbolic_.plan().signs; signs.size() > 0) {
            regularised_ =
                ArrowheadKernels<F>::of(system_.backend())
                    .regularise(symbolic_.pattern(), symbolic_.transform().columns->sources.data(),
                                signs.data(), least_regularisation<T>(), floor.replacement, lower.data());
        }
        if (&solve_->backend() == &system_.backend())
            return solve_->factor({symbolic_.pattern(), lower.data(), upper.data()}, floor);
        const HostTransfer transfer = system_.host_transfer();
        const HostGraph pattern = transfer.fetch(symbolic_.pattern());
        const Graph view{pattern.rows(), pattern.rows(), pattern.entries(), pattern.starts.data(),
                         pattern.targets.data()};
        return solve_->factor({view, transfer.fetch(lower.data(), lower.size()).data(),
                               transfer.fetch(upper.data(), upper.size()).data()},
                              floor);
    }

    [[nodiscard]] const OperatorPointer<T>& inverse() const override { return inverse_; }
    [[nodiscard]] Index regularised() const override { return regularised_; }

    [[nodiscard]] std::vector<std::complex<double>> pivots() const override {
        std::vector<std::complex<double>> values;
        for (const F pivot : solve_->pivots().to_vector()) values.emplace_back(real(pivot), imag(pivot));
        return values;
    }

    [[nodiscard]] std::vector<Node> replaced_pivots() const override {
        const std::vector<std::uint8_t> flags = solve_->replaced().to_vector();
        std::vector<Node> replaced;
        for (Node i = 0; i < std::ssize(flags); ++i) {
            if (flags[i] != 0) replaced.push_back(i);
        }
        return replaced;
    }

    [[nodiscard]] std::vector<double> pivot_sizes() const override {
        const std::vector<F> pivots = solve_->pivots().to_vector();
        std::vector<double> sizes(pivots.size());
        std::ranges::transform(pivots, sizes.begin(),
                               [](F pivot) { return std::abs(real(pivot)) + std::abs(imag(pivot)); });
        return sizes;
    }

    [[nodiscard]] double growth() const override { return solve_->growth(); }

private:
    System<T>& system_;
    SymbolicFactors<T>& symbolic_;
    FactorKind kind_;
    std::shared_ptr<FrontalSolve<F>> solve_;
    OperatorPointer<T> inverse_;
    Index regularised_ = 0;
};

/// With the arrowheads' values, and room for a few vectors.
template <class F, class T>
Index bytes_needed_as(const Backend& home, const SymbolicFactors<T>& symbolic, FactorKind kind) {
    constexpr Index vectors = 16;
    const Index arrowheads = symbolic.pattern().entries * (kind == FactorKind::lu ? 2 : 1);
    return FrontalKernels<F>::of(home).peak_bytes(*symbolic.tree(), kind) +
           (arrowheads + vectors * symbolic.pattern().rows) * Index{sizeof(T)};
}

template <class T>
Index bytes_needed(const Backend& home, const SymbolicFactors<T>& symbolic, FactorKind kind,
                   Precision precision) {
    return precision == Precision::single ? bytes_needed_as<Single<T>>(home, symbolic, kind)
                                          : bytes_needed_as<T>(home, symbolic, kind);
}

/// Planning the memory has a cost of its own, which is saved where even dense fronts side by side would fit.
template <class T>
bool surely_fits(const Backend& home, const AssemblyTree& tree) {
    double entries = 0;
    for (const Front& front : std::span(tree.fronts.data(), tree.fronts.size()))
        entries += (front.rows() + 16.0) * (front.rows() + 16.0);
    constexpr double workspace = 0x1p28;
    return 2 * entries * sizeof(T) + workspace < static_cast<double>(home.memory_left());
}

}  // namespace

template <class T>
Backend* home_for_factors(System<T>& system, const SymbolicFactors<T>& symbolic, FactorKind kind,
                          Precision precision) {
    for (Backend* home : {&FrontalKernels<T>::home_for(system.backend()), &system.backend().master()}) {
        if (surely_fits<T>(*home, *symbolic.tree()) ||
            bytes_needed(*home, symbolic, kind, precision) <= home->memory_left())
            return home;
    }
    return nullptr;
}

template <class T>
std::unique_ptr<NumericFactors<T>> make_numeric_factors(System<T>& system, SymbolicFactors<T>& symbolic,
                                                        FactorKind kind, Precision precision) {
    Backend* home = home_for_factors(system, symbolic, kind, precision);
    if (home == nullptr) {
        const Backend& host = system.backend().master();
        throw OutOfMemory(fmt::format(
            "the factors need {} bytes, and the {} executor has {} left of its memory or its memory_limit; "
            "choose an iterative method",
            bytes_needed(host, symbolic, kind, precision), host.name(), host.memory_left()));
    }
    if (precision == Precision::single)
        return std::make_unique<FactorsIn<T, Single<T>>>(system, symbolic, kind, *home);
    return std::make_unique<FactorsIn<T, T>>(system, symbolic, kind, *home);
}

#define HB_NUMERIC_FACTORS(V)                                                                             \
    template Backend* home_for_factors(System<Native<V>>&, const SymbolicFactors<Native<V>>&, FactorKind, \
                                       Precision);                                                        \
    template std::unique_ptr<NumericFactors<Native<V>>> make_numeric_factors(                             \
        System<Native<V>>&, SymbolicFactors<Native<V>>&, FactorKind, Precision)
HB_FOR_EACH_VALUE(HB_NUMERIC_FACTORS);

}  // namespace hornbeam::detail
