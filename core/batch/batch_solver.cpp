// Chooses the method of a batch, brings its arguments to the executor, and hands the systems that one method
// leaves to the next.

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "core/base/exclusive_use.hpp"
#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/base/options/validate.hpp"
#include "core/base/traps.hpp"
#include "core/batch/elimination_plan.hpp"
#include "core/batch/staged_rows.hpp"
#include "core/runtime/deadline.hpp"
#include "core/solver/convergence/stop_rule.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam {
namespace detail {
namespace {

constexpr Index most_lu_multiply_adds = 20'000'000;
constexpr Index most_restart = 200;
/// A larger system that needs pivots of its own goes to Direct.
constexpr int most_dense_rows = 160;

void check_options(const BatchOptions& options) {
    validate(Stop{options.tolerance, {}, options.max_iterations});
    if (options.restart < 1 || options.restart > most_restart)
        throw InvalidInput(
            fmt::format("restart must be from 1 to {}, but is {}", most_restart, options.restart));
    if (static_cast<unsigned>(options.method) > static_cast<unsigned>(BatchMethod::gmres) ||
        static_cast<unsigned>(options.preconditioner) > static_cast<unsigned>(BatchPreconditioner::none))
        throw InvalidInput("the method or the preconditioner is unknown");
}

std::vector<Index> unsolved(const BatchResult& result, bool with_non_finite) {
    std::vector<Index> systems;
    for (Index k = 0; k < std::ssize(result.statuses); ++k) {
        const Status status = result.statuses[k];
        if (status != Status::converged && (with_non_finite || status != Status::non_finite))
            systems.push_back(k);
    }
    return systems;
}

}  // namespace

template <class T>
class BatchState {
    using V = Public<T>;
    using Mode = typename LuJob<T>::Mode;

public:
    BatchState(const Executor& exec, BatchPattern pattern, const BatchOptions& options)
        : exec_(exec),
          backend_(backend_of(exec)),
          kernels_(BatchKernels<T>::of(backend_)),
          pattern_(std::move(pattern)),
          options_(options),
          starts_(arrays_.add(backend_, pattern_.starts)),
          columns_(arrays_.add(backend_, pattern_.columns)) {
        const bool is_automatic = options.method == BatchMethod::automatic;
        if (is_automatic || options.method == BatchMethod::lu)
            plan_ = EliminationPlan::complete(pattern_, backend_.master(), most_lu_multiply_adds);
        if (options.method == BatchMethod::lu && !plan_) {
            throw Unsupported(
                fmt::format("LU would take over {} multiply-adds for each system; choose another method",
                            most_lu_multiply_adds));
        }
        // A Krylov method takes some fifty iterations, each with a product and a few passes over vectors.
        const double iterative = 50.0 * (pattern_.entries() + 5 * pattern_.rows());
        is_direct_ = plan_ && (!is_automatic || static_cast<double>(plan_->multiply_adds()) <=
                                                    iterative * kernels_.lu_advantage(plan_->factor_slots() +
                                                                                      2 * pattern_.rows()));
        if (is_direct_) {
            static_cast<void>(lu());
            return;
        }
        sliced_ = slice_pattern(pattern_, kernels_.slice_rows(), backend_, arrays_);
        if (options.preconditioner == BatchPreconditioner::ilu)
            ilu_ = EliminationPlan::incomplete(pattern_).upload(pattern_, backend_, arrays_);
    }

    void factor(const Dense<V>& values) {
        Claims claims;
        in_use_.claim(claims);
        require_size(values.size(), {values.rows(), pattern_.entries()}, "the block of values");
        kept_values_.reset();
        const Dense<V> copy = clone(exec_, StagedRows<T>::by_columns(values));
        const Dense<V> own = StagedRows<T>::is_row_major(values) ? copy.transposed() : copy;
        if (is_direct_ && values.rows() > 0) {
            kept_factors_.reserve(backend_,
                                  round_up(values.rows(), BatchKernels<T>::most_lanes) * lu().factor_slots);
            kernels_.run(
                LuJob<T>{systems_of(read_view(own), {}, {}), lu(), Mode::factor, kept_factors_.data()},
                scratch_);
        }
        backend_.synchronize();
        kept_values_ = own;
    }

    /// Without `given` values, for the kept ones.
    BatchResult solve(const Dense<V>* given, const Dense<V>& b, const Dense<V>& x) {
        const Deadline deadline;
        Claims claims;
        in_use_.claim(claims);
        if (given == nullptr && !kept_values_)
            throw InvalidInput("there are no values; pass them, or call factor() first");
        const Dense<V>& values = given != nullptr ? *given : *kept_values_;
        const Index count = values.rows();
        require_size(values.size(), {count, pattern_.entries()}, "the block of values");
        require_size(b.size(), {count, pattern_.rows()}, "b");
        require_size(x.size(), b.size(), "x");
        require_apart(b, x, "b and x");
        require_apart(values, x, "the values and x");
        BatchResult result{.is_direct = is_direct_};
        if (count == 0) return result;

        const TransferListener listener = [&](const Transfer& transfer) {
            result.transferred_bytes += transfer.bytes;
        };
        statuses_.reserve(backend_, count);
        residuals_.reserve(backend_, count);
        iterations_.reserve(backend_, count);
        const BatchSystems<T> all = systems_of(values_.read(backend_, values, listener),
                                               b_.read(backend_, b, listener), x_.write(backend_, x));
        if (is_direct_) {
            kernels_.run(LuJob<T>{all, lu(), given != nullptr ? Mode::factor_and_solve : Mode::solve,
                                  kept_factors_.data()},
                         scratch_);
        } else {
            iterate(all);
        }
        // A GPU works meanwhile.
        result.statuses.resize(count);
        result.relative_residuals.resize(count);
        result.iterations.resize(count);
        statuses_.download(result.statuses);
        const auto count_failures = [&] {
            return result.failures = count - std::ranges::count(result.statuses, Status::converged);
        };
        if (count_failures() > 0 && (is_direct_ || options_.method == BatchMethod::automatic)) {
            retry(all, result);
            count_failures();
        }
        residuals_.download(result.relative_residuals);
        if (!is_direct_) iterations_.download(result.iterations);
        x_.write_back(backend_, x, listener);
        x.executor().synchronize();
        result.seconds = deadline.clock().seconds();
        return result;
    }

private:
    /// Its programs are written on first use.
    const EliminationView& lu() {
        if (!lu_) lu_ = plan_->upload(pattern_, backend_, arrays_);
        return *lu_;
    }

    [[nodiscard]] BatchSystems<T> systems_of(Strided<const T> values, Strided<const T> b,
                                             Strided<T> x) const {
        return {.rows = pattern_.rows(),
                .entries = pattern_.entries(),
                .starts = starts_,
                .columns = columns_,
                .has_duplicates = pattern_.distinct.entries() < pattern_.entries(),
                .values = values,
                .b = b,
                .x = x,
                .chosen = nullptr,
                .count = values.size.rows,
                .tolerance = StopRule::of<T>({options_.tolerance}).tolerance,
                .is_strict = options_.tolerance.has_value(),
                .statuses = statuses_.data(),
                .residuals = residuals_.data(),
                .iterations = iterations_.data()};
    }

    /// Where factors come next, a system that is slow to converge soon goes to them.
    void iterate(const BatchSystems<T>& systems) {
        const Index budget = options_.method == BatchMethod::automatic ? 100 + pattern_.rows() / 2
                                                                       : std::numeric_limits<int>::max();
        kernels_.run(KrylovJob<T>{systems, sliced_, ilu_, options_.method, options_.preconditioner,
                                  static_cast<int>(std::min(options_.max_iterations, budget)),
                                  static_cast<int>(std::min<Index>(options_.restart, pattern_.rows()))},
                     scratch_);
    }

    void retry(BatchSystems<T> systems, BatchResult& result) {
        std::vector<Index> left = unsolved(result, is_direct_);
        result.retried = std::ssize(left);
        const auto run_on_those_left = [&](auto job) {
            if (left.empty()) return;
            const Buffer<Index> chosen(backend_, left);
            job.systems.chosen = chosen.data();
            job.systems.count = chosen.size();
            kernels_.run(job, scratch_);
            statuses_.download(result.statuses);
            left = unsolved(result, false);
        };
        if (!is_direct_ && plan_ && !left.empty())
            run_on_those_left(LuJob<T>{systems, lu(), Mode::factor_and_solve, nullptr});
        if (pattern_.rows() <= most_dense_rows) return run_on_those_left(PivotingJob<T>{systems});
        for (const Index system : left) result.statuses[system] = solve_on_host(systems, system);
    }

    Status solve_on_host(const BatchSystems<T>& systems, Index system) {
        const Executor host = exec_.master();
        StridedCopier<T> copier;
        const auto row_of = [&]<class U>(Strided<U> all) {
            return Strided<U>{&all(system, 0), {all.size.columns, 1}, {all.strides.column, 0}};
        };
        const Array<V> values(host, pattern_.entries());
        const Dense<V> b(host, {pattern_.rows(), 1});
        const Dense<V> x(host, b.size());
        copier.copy(backend_, row_of(systems.values), backend_of(host), write_view(Dense<V>(values)));
        copier.copy(backend_, row_of(systems.b), backend_of(host), write_view(b));
        const std::vector<int> columns(pattern_.columns.begin(), pattern_.columns.end());
        const Csr<V> matrix({b.rows(), b.rows()}, array_view(host, pattern_.starts),
                            array_view(host, columns), values);
        SolveResult outcome;
        outcome.status = Status::non_finite;
        if (is_finite(Dense<V>(values).norm()) && is_finite(b.norm())) {
            try {
                outcome = make_solver(matrix, Direct{.stop = {options_.tolerance}, .accepts_singular = true})
                              .solve(b, x);
            } catch (const SetupFailed&) {
                outcome.status = Status::breakdown;
            }
        }
        if (!outcome.converged() &&
            !(outcome.iterations > 0 && outcome.relative_residual <= loosest_residual<Real<T>>())) {
            x.fill(0);
            outcome.relative_residual = 1;
            if (outcome.status != Status::non_finite) outcome.status = Status::breakdown;
        }
        copier.copy(backend_of(host), read_view(x), backend_, row_of(systems.x));
        residuals_.upload(std::array{static_cast<float>(outcome.relative_residual)}, system);
        iterations_.upload(std::array{0}, system);
        return outcome.status;
    }

    Executor exec_;
    Backend& backend_;
    const BatchKernels<T>& kernels_;
    BatchPattern pattern_;
    BatchOptions options_;
    UploadedArrays arrays_;
    const int* starts_;
    const BatchColumn* columns_;
    bool is_direct_ = false;
    std::optional<EliminationPlan> plan_;
    std::optional<EliminationView> lu_;
    SlicedView sliced_{};
    EliminationView ilu_;
    std::optional<Dense<V>> kept_values_;
    Buffer<T> kept_factors_;
    StagedRows<T> values_, b_, x_;
    Buffer<Status> statuses_;
    Buffer<float> residuals_;
    Buffer<std::int32_t> iterations_;
    Buffer<std::byte> scratch_;
    ExclusiveUse in_use_;
};

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const BatchResult& result) {
    out << fmt::format("{} of {} systems converged", std::ssize(result.statuses) - result.failures,
                       result.statuses.size());
    const auto first =
        std::ranges::find_if(result.statuses, [](Status status) { return status != Status::converged; });
    if (first == result.statuses.end()) return out;
    return out << fmt::format("; the first that did not is {}, with {}", first - result.statuses.begin(),
                              to_string(*first));
}

namespace {

template <class State>
State& live(const std::shared_ptr<State>& state) {
    if (!state) detail::refuse_empty_handle();
    return *state;
}

}  // namespace

template <Value V>
BatchResult BatchSolver<V>::solve(const Dense<V>& values, const Dense<V>& b, const Dense<V>& x) const {
    const detail::HeldTraps held;
    return live(state_).solve(&values, b, x);
}

template <Value V>
void BatchSolver<V>::factor(const Dense<V>& values) const {
    const detail::HeldTraps held;
    live(state_).factor(values);
}

template <Value V>
BatchResult BatchSolver<V>::solve(const Dense<V>& b, const Dense<V>& x) const {
    const detail::HeldTraps held;
    return live(state_).solve(nullptr, b, x);
}

template <Value V>
BatchSolver<V> make_batch_solver(const Executor& exec, const IndexArray& row_ptrs, const IndexArray& col_idxs,
                                 const BatchOptions& options, CsrOptions indices) {
    using namespace detail;
    const HeldTraps held;
    check_options(options);
    return Access::handle<BatchSolver<V>>(std::make_shared<BatchState<Native<V>>>(
        exec, BatchPattern(row_ptrs, col_idxs, indices.base), options));
}

HB_INSTANTIATE_PUBLIC(BatchSolver);
#define HB_MAKE_BATCH_SOLVER(V)                                                                      \
    template BatchSolver<V> make_batch_solver(const Executor&, const IndexArray&, const IndexArray&, \
                                              const BatchOptions&, CsrOptions)
HB_FOR_EACH_VALUE(HB_MAKE_BATCH_SOLVER);

}  // namespace hornbeam
