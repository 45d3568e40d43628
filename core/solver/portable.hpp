#pragma once

#include "core/methods/bicgstab.hpp"
#include "core/methods/cg.hpp"
#include "core/methods/gmres.hpp"
#include "core/methods/ir.hpp"
#include "core/options/visit.hpp"
#include "core/solver/kernels.hpp"

namespace hornbeam::detail {

template <class On, class Options, class T>
class PortableAlgorithm final : public Algorithm<T> {
    using Work = Workspace<Options, T>;

public:
    PortableAlgorithm(On on, Options options) : on_(on), options_(std::move(options)) {}

    [[nodiscard]] bool is_symmetric() const override { return Work::is_symmetric; }
    [[nodiscard]] bool needs_host(Index iterations) const override {
        return Work::needs_host(options_, iterations);
    }
    void reserve(const Round<T>& round) override { work_.reserve(round, options_); }
    void run(const Round<T>& round) override { iterate(on_, round, work_); }

private:
    On on_;
    Options options_;
    Work work_;
};

template <class On, class T>
class PortableSolver final : public SolverKernels<T> {
public:
    explicit PortableSolver(On on) : on_(on) {}

    [[nodiscard]] std::unique_ptr<Algorithm<T>> make_algorithm(const SolverOptions& options) const override {
        std::unique_ptr<Algorithm<T>> algorithm;
        visit_held<Methods>(options, [&]<class Options>(const Options& held) {
            algorithm = std::make_unique<PortableAlgorithm<On, Options, T>>(on_, held);
        });
        return algorithm;
    }

    void subtract_from(Block<const T> b, Block<T> r, const Real<T>* weights, SquareSum* sums) const override {
        on_.column_sums(r.size, sums, [=] HB_KERNEL(Index i, Index j) {
            const T residual = b(i, j) - r(i, j);
            r(i, j) = residual;
            return square_terms(residual, weights == nullptr ? 1.0 : weights[i]);
        });
    }

    void arm(const SquareSum* sums, InnerStop stop, bool first, Progress* progress,
             Index columns) const override {
        on_.for_each(columns, [=] HB_KERNEL(Index j) {
            const double norm = norm_of(sums[j]);
            Progress own = progress[j];
            if (first) {
                const int exponent = round_exponent(norm, stop.magnitude);
                const double target = ldexp(larger(stop.tolerance * norm, stop.absolute_tolerance), exponent);
                const double ceiling = ldexp(norm, exponent) / epsilon<T>;
                own = {Phase::restart,      exponent,      0,     target, ceiling, 0,
                       stop.max_iterations, largest_index, false, nullptr};
            }
            own.norm = ldexp(norm, own.exponent);
            const bool runs = own.phase == Phase::restart && is_finite(norm) && own.norm > own.target &&
                              own.iteration < own.last_iteration;
            own.phase = runs ? Phase::running : Phase::idle;
            progress[j] = own;
        });
    }

    void scale_for_round(Block<const T> residual, const Real<T>* weights, const Progress* progress,
                         Block<T> r) const override {
        on_.for_each_column(r.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(progress[j].exponent);
            return [=](Index i) {
                r(i, j) = scale.times<T>(weights == nullptr ? residual(i, j) : weights[i] * residual(i, j));
            };
        });
    }

    void count_overflows(Block<const T> d, const Progress* progress, Block<const T> x,
                         SquareSum* counts) const override {
        const auto setup = [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(-progress[j].exponent);
            return [=](Index i) {
                return SquareSum{is_finite(x(i, j) + scale.times<T>(d(i, j))) ? 0.0 : 1.0, 0, 0};
            };
        };
        on_.template sum<SquareSum>(x.size, ColumnKernel<decltype(setup)>{setup},
                                    StoreTotal<SquareSum>{counts});
    }

    void add_correction(Block<const T> d, const Progress* progress, const SquareSum* overflows,
                        Block<T> x) const override {
        on_.for_each_column(x.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(-progress[j].exponent);
            const bool adds =
                progress[j].phase != Phase::idle && (overflows == nullptr || overflows[j][0] == 0);
            return [=](Index i) {
                if (adds) x(i, j) += scale.times<T>(d(i, j));
            };
        });
    }

    void set_correction(Block<const T> d, const Progress* progress, Block<T> x) const override {
        on_.for_each_column(x.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(-progress[j].exponent);
            const bool failed = progress[j].phase == Phase::non_finite || !is_finite(progress[j].norm);
            const bool has_correction = !failed && progress[j].phase != Phase::idle;
            const T otherwise{failed ? not_a_number<T> : 0};
            return [=](Index i) { x(i, j) = has_correction ? scale.times<T>(d(i, j)) : otherwise; };
        });
    }

private:
    On on_;
};

}  // namespace hornbeam::detail
