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
    [[nodiscard]] bool minimises_residual() const override { return Work::minimises_residual; }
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
        visit_held<Iterations>(options, [&]<class Options>(const Options& held) {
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
            const bool asks = first || (own.phase == Phase::restart && own.iteration > own.first_iteration);
            if (first) {
                own = {};
                own.exponent = round_exponent(norm, stop.magnitude);
                // A recurrence that has fallen by all its digits says nothing, and would go on to underflow.
                own.target = ldexp(norm, own.exponent) * larger<double>(stop.tolerance, epsilon<T>);
                own.ceiling = ldexp(norm, own.exponent) / epsilon<T>;
                own.last_iteration = stop.max_iterations;
                own.pause_at = largest_index;
            }
            own.norm = ldexp(norm, own.exponent);
            own.first_iteration = own.iteration;
            const bool runs =
                asks && is_finite(norm) && own.norm > own.target && own.iteration < own.last_iteration;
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

    void form_trial(Block<const T> x, const Progress* progress, Block<T> d,
                    SquareSum* overflows) const override {
        const auto setup = [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(-progress[j].exponent);
            const bool took_part = progress[j].phase != Phase::idle;
            return [=](Index i) {
                const T trial = x(i, j) + scale.times<T>(d(i, j));
                const bool usable = took_part && is_finite(trial);
                d(i, j) = usable ? trial : x(i, j);
                return SquareSum{usable ? 0.0 : 1.0, 0, 0};
            };
        };
        on_.template sum<SquareSum>(x.size, ColumnKernel<decltype(setup)>{setup},
                                    StoreTotal<SquareSum>{overflows});
    }

    void add_correction(Block<const T> d, const Progress* progress, Block<T> x) const override {
        on_.for_each_column(x.size, [=] HB_KERNEL(Index j) {
            const PowerOfTwo scale(-progress[j].exponent);
            const bool took_part = progress[j].phase != Phase::idle;
            return [=](Index i) {
                if (took_part) x(i, j) += scale.times<T>(d(i, j));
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
