// Checks the arguments of an eigenvalue solve, and chooses its method.

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/base/options/validate.hpp"
#include "core/base/traps.hpp"
#include "core/eigenvalues/lanczos.hpp"
#include "core/eigenvalues/lobpcg.hpp"
#include "core/runtime/deadline.hpp"
#include "core/solver/auto/set_ups.hpp"
#include "core/solver/convergence/stop_rule.hpp"
#include "core/solver/factory.hpp"
#include "core/solver/same_options.hpp"
#include "core/solver/solver_base.hpp"

namespace hornbeam {
namespace detail {
namespace {

/// The dense work grows with its square.
constexpr Index most_pairs = 2000;

void check_options(const EigenOptions& options, Index order) {
    if (options.count < 1 || options.count > std::min(order, most_pairs)) {
        throw InvalidInput(fmt::format("count is {}, but must be from 1 to {}, and the matrix has {} rows",
                                       options.count, most_pairs, order));
    }
    if (options.near && !std::isfinite(*options.near))
        throw InvalidInput(fmt::format("near must be finite, but is {}", *options.near));
    if (options.near && options.method == EigenMethod::lobpcg)
        throw InvalidInput("lobpcg finds the lowest eigenvalues; for those near a value, choose lanczos");
    if (to_string(options.method).empty()) throw InvalidInput("the method is unknown");
    validate(Stop{options.tolerance, {}, options.max_iterations, options.time_limit});
    validate(options.preconditioner);
}

std::string advice_for(const EigenResult& result) {
    const bool is_lobpcg = result.method == EigenMethod::lobpcg;
    const auto is_unresolved = [](const Eigenvalue& pair) { return pair.relative_residual > 1e-3; };
    if (result.status == Status::stagnated && std::ranges::any_of(result.eigenvalues, is_unresolved)) {
        return is_lobpcg
                   ? "the residuals stay large; choose lanczos, or if all these eigenvalues are zero, ask "
                     "for more"
                   : "the matrices are too ill-conditioned for their precision to resolve these eigenvalues";
    }
    switch (result.status) {
        case Status::converged:
            return "";
        case Status::time_limit:
            return "the time ran out";
        case Status::non_finite:
            return "a product or the preconditioner gave a NaN or an infinity";
        case Status::max_iterations:
            return is_lobpcg
                       ? "the iterations ran out; raise max_iterations, or use a stronger preconditioner"
                       : "the iterations ran out; raise max_iterations";
        default:
            return is_lobpcg ? "the residuals no longer fall; loosen the tolerance, or choose lanczos"
                             : "rounding keeps the residuals above the tolerance; loosen it";
    }
}

}  // namespace

template <class T>
class EigensolverState {
    using Source = OperatorPointer<T>;

public:
    EigensolverState(const Executor& exec, const Source& stiffness, const Source& mass, EigenOptions options)
        : options_(std::move(options)), sources_{stiffness, mass} {
        if (!is_square(*stiffness)) throw InvalidInput("K must be square");
        if (mass) {
            require_size(mass->size(), stiffness->size(), "M");
            require_partition(mass->partitions().rows, stiffness->partitions().rows, "M");
            if (mass->communicator() != stiffness->communicator())
                throw InvalidInput("K and M must both be whole, or both distributed over one communicator");
        }
        const auto hold = [&](const Source& source) {
            return source ? std::make_shared<System<T>>(exec, source, Packing::automatic, Values::checked,
                                                        TransferListener{})
                          : nullptr;
        };
        stiffness_ = hold(stiffness);
        mass_ = hold(mass);
        const Ranks ranks = stiffness_->ranks();
        check_options(options_, ranks.total(stiffness->size().rows));
        require_same_options(ranks, exec,
                             Cg{{options_.tolerance, {}, options_.max_iterations, options_.time_limit},
                                options_.preconditioner});
        ranks.require_same(options_.count, "their options");
        if (!needs_factors()) return;
        stiffness_->require_whole("lanczos");
        if (mass_) mass_->require_whole("lanczos");
    }

    EigenResult solve(const Dense<Public<T>>& vectors) {
        const Deadline deadline(options_.time_limit);
        Backend& backend = stiffness_->backend();
        Claims claims;
        EigenResult result;
        stiffness_->ranks().together([&] {
            in_use_.claim(claims);
            for (const Source& source : sources_) {
                if (source) source->claim(claims);
            }
            require_size(vectors.size(), {stiffness_->size().rows, options_.count}, "the block of vectors");
            const MultiVectorView<T> here = staged_.write(backend, vectors, false, "vectors", {});
            const MatrixSummary summary = follow(*stiffness_, "K");
            if (const MatrixSummary of_mass = mass_ ? follow(*mass_, "M") : MatrixSummary{};
                of_mass.entries && of_mass.full_diagonal && !of_mass.one_sign)
                throw InvalidInput("M is not positive definite: its diagonal has both signs");
            Pencil<T> pencil(stiffness_, mass_);
            pencil.dense().fill(here, T{0});
            result.eigenvalues.assign(options_.count, {.relative_residual = 1});
            const PairTest test{StopRule::of<T>({options_.tolerance}).tolerance,
                                options_.tolerance.has_value()};
            try {
                choose_and_run({pencil, test, options_.near, options_.max_iterations, here}, summary, result);
            } catch (const SetupFailed&) {
                if (!Deadline::ends_set_ups(pencil.ranks())) throw;
                result.status = Status::time_limit;
            }
            staged_.write_back(backend, vectors, "vectors", {});
            vectors.executor().synchronize();
        });
        if (result.message.empty()) result.message = advice_for(result);
        result.seconds = deadline.clock().seconds();
        return result;
    }

private:
    [[nodiscard]] bool needs_factors() const {
        return options_.near || options_.method == EigenMethod::lanczos;
    }

    /// Takes the matrix's present values, and checks them.
    static MatrixSummary follow(System<T>& system, const char* name) {
        if (system.ranks().any(system.is_stale())) system.update();
        const MatrixSummary summary = summary_of(system, system);
        if (!summary.finite) throw InvalidInput(fmt::format("{} has an entry that is not finite", name));
        if (!summary.hermitian) throw InvalidInput(fmt::format("{} is not symmetric or Hermitian", name));
        return summary;
    }

    /// LOBPCG takes about thirty iterations with multigrid. Lanczos takes two factorisations, and a few
    /// solves for each eigenvalue.
    [[nodiscard]] bool prefers_factors(const CostModel& costs) const {
        const auto block = static_cast<double>(lobpcg_block(options_.count));
        const double lobpcg = costs.seconds({110 + 30 * 3 * block, 2000 + 30 * (100 + 10 * block)});
        return costs.factors_beat(lobpcg, 0.5 * (4 * static_cast<double>(options_.count) + 60), 2);
    }

    void choose_and_run(EigenTask<T> task, const MatrixSummary& summary, EigenResult& result) {
        if (needs_factors()) return run_lanczos(task, result);
        const auto* hints = options_.preconditioner.get_if<Auto>();
        const bool is_free = options_.method == EigenMethod::automatic && hints != nullptr &&
                             hints->preconditioner.get_if<None>() != nullptr && summary.entries &&
                             !summary.is_distributed && (!mass_ || mass_->stored() != nullptr);
        if (!is_free) return run_lobpcg(task, *preconditioner(summary), result);
        const CostModel costs = cost_model_of(*stiffness_, summary, hints->memory_budget);
        const auto try_lanczos = [&] {
            try {
                run_lanczos(task, result);
                return true;
            } catch (const OutOfMemory&) {
                return false;
            }
        };
        if ((!summary.one_sign || prefers_factors(costs)) && try_lanczos()) return;
        constexpr Index lobpcg_budget = 100;
        EigenTask<T> first_try = task;
        first_try.max_iterations = std::min(task.max_iterations, lobpcg_budget);
        const bool has_factors_left = summary.one_sign && costs.room_for_factors() >= 1;
        run_lobpcg(has_factors_left ? first_try : task, *preconditioner(summary), result);
        if (!has_factors_left || result.converged() || result.status == Status::time_limit ||
            result.iterations >= task.max_iterations)
            return;
        if (!try_lanczos()) run_lobpcg(task, *preconditioner(summary), result);
    }

    [[nodiscard]] OperatorPointer<T> preconditioner(const MatrixSummary& summary) const {
        BuiltPointer<T> built;
        const auto build = [&](const Preconditioner& options) {
            if (!Deadline::run_set_up(stiffness_->ranks(),
                                      [&] { built = build_preconditioner(stiffness_, options); }))
                throw SetupFailed("the time ran out");
        };
        const auto* hints = options_.preconditioner.get_if<Auto>();
        if (hints == nullptr) {
            build(options_.preconditioner);
        } else if (hints->preconditioner.get_if<None>() == nullptr) {
            build(with_hints(hints->preconditioner, *hints));
        } else if (summary.entries ? summary.one_sign : summary.has_diagonal) {
            // Without one, LOBPCG is only slower.
            failure_of(stiffness_->ranks(),
                       [&] { build(summary.entries ? with_hints(Amg{}, *hints) : Jacobi{}); });
        }
        return or_identity(built, *stiffness_);
    }

    EigenOptions options_;
    std::array<Source, 2> sources_;
    SystemPointer<T> stiffness_;
    SystemPointer<T> mass_;
    StagedArgument<T> staged_;
    ExclusiveUse in_use_;
};

}  // namespace detail

std::string_view to_string(EigenMethod method) {
    return method == EigenMethod::automatic ? "automatic"
           : method == EigenMethod::lobpcg  ? "lobpcg"
           : method == EigenMethod::lanczos ? "lanczos"
                                            : "";
}

std::ostream& operator<<(std::ostream& out, const EigenResult& result) {
    const detail::HeldTraps held;
    out << fmt::format("{} after {} iterations of {}{}{}", to_string(result.status), result.iterations,
                       to_string(result.method),
                       result.is_confirmed ? ", and the inertia shows none missing" : "",
                       result.message.empty() ? "" : ": " + result.message);
    Index number = 0;
    for (const Eigenvalue& pair : result.eigenvalues) {
        out << fmt::format("\n{:>5}  {:>19.12e}  residual {:.1e}{}", ++number, pair.value,
                           pair.relative_residual, pair.converged ? "" : ", not converged");
    }
    return out;
}

template <Value V>
EigenResult Eigensolver<V>::solve(const Dense<V>& vectors) const {
    if (!state_) detail::refuse_empty_handle();
    return state_->solve(vectors);
}

template <Value V>
Eigensolver<V> make_eigensolver(const Executor& exec, const LinOp<V>& stiffness,
                                const std::type_identity_t<std::optional<LinOp<V>>>& mass,
                                const EigenOptions& options) {
    using detail::Access;
    using State = detail::EigensolverState<detail::Native<V>>;
    std::shared_ptr<State> state;
    Access::implementation(stiffness)->ranks().together([&] {
        state = std::make_shared<State>(exec, Access::implementation(stiffness),
                                        mass ? Access::implementation(*mass) : nullptr, options);
    });
    return Access::handle<Eigensolver<V>>(state);
}

HB_INSTANTIATE_PUBLIC(Eigensolver);
#define HB_MAKE_EIGENSOLVER(V)                                                 \
    template Eigensolver<V> make_eigensolver(const Executor&, const LinOp<V>&, \
                                             const std::optional<LinOp<V>>&, const EigenOptions&)
HB_FOR_EACH_VALUE(HB_MAKE_EIGENSOLVER);

}  // namespace hornbeam
