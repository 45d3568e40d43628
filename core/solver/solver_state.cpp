#include "core/solver/solver_state.hpp"

#include "core/base/instantiate.hpp"
#include "core/base/options/visit.hpp"
#include "core/runtime/deadline.hpp"
#include "core/runtime/sections.hpp"
#include "core/solver/auto/auto_strategy.hpp"
#include "core/solver/least_squares/fit_strategy.hpp"
#include "core/solver/named_strategy.hpp"

namespace hornbeam::detail {
namespace {

/// Lsmr learns the nullspace from its factors, so those may not lag either.
bool refines(const SolverOptions& options) {
    if (const auto* fit = options.get_if<Lsmr>()) return fit->preconditioner.get_if<Direct>() != nullptr;
    return options.get_if<Ir>() != nullptr || visit_held<Inverses>(options, [](const auto& /*inverse*/) {});
}

}  // namespace

template <class T>
SolverState<T>::Setup::Setup(SolverState& owner, const Source& a, const Source& p)
    : OperatorNode(Sharing::concurrent),
      matrix(a),
      preconditioner_matrix(p),
      matrices(*this,
               std::make_shared<Matrices<T>>(owner.executor(), a, p, owner.options(), owner.listener())) {}

template <class T>
SolverState<T>::SolverState(const Executor& exec, const Source& matrix, const Source& preconditioner_matrix,
                            SolverOptions given)
    : SolverBase<T>(exec, matrix, std::move(given)) {
    if (const auto* automatic = this->options().template get_if<Auto>();
        automatic != nullptr && !is_square(*this))
        check_for_fit(*automatic);
    this->set_up(matrix, preconditioner_matrix);
}

template <class T>
Strategy<T>& SolverState<T>::strategy() const {
    if (!setup_->strategy)
        throw OutOfMemory(
            "this solver lost its set-up for lack of memory; solve() or refresh() makes it again");
    return *setup_->strategy;
}

template <class T>
void SolverState<T>::prepare(Index columns) {
    ensure_set_up();
    setup_->matrices->prepare(columns);
    method().prepare(columns);
}

template <class T>
void SolverState<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
    setup_->matrices->in_order(x, y, false, [this](MultiVectorView<const T> b, MultiVectorView<T> into) {
        method().apply(b, into);
    });
}

template <class T>
void SolverState<T>::prepare_adjoint(Index columns) {
    ensure_set_up();
    setup_->matrices->prepare(columns);
    method().prepare_adjoint(columns);
}

template <class T>
void SolverState<T>::apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) {
    setup_->matrices->in_order(x, y, false, [this](MultiVectorView<const T> b, MultiVectorView<T> into) {
        method().apply_adjoint(b, into);
    });
}

template <class T>
Decision SolverState<T>::decision() {
    Claims claims;
    this->claim_own(claims);
    return strategy().decision();
}

template <class T>
void SolverState<T>::replace_setup(const Source& a, const Source& p) {
    auto fresh = std::make_shared<Setup>(*this, a, p);
    build_strategy(*fresh);
    this->ranks().check();
    setup_.reset(std::move(fresh));
    ranks_disagree_ = false;
}

template <class T>
void SolverState<T>::change(const std::function<void()>& work) {
    try {
        this->ranks().together(work);
    } catch (...) {
        ranks_disagree_ = this->communicator() != nullptr;
        throw;
    }
}

template <class T>
void SolverState<T>::ensure_set_up() {
    if (ranks_disagree_) return replace_setup(setup_->matrix, setup_->preconditioner_matrix);
    if (setup_->readiness != Readiness::unbuilt) return;
    setup_->matrices->update();
    setup_->matrices->update_preconditioner_system();
    build_strategy(*setup_);
}

template <class T>
void SolverState<T>::build_strategy(Setup& setup) {
    const Auto* automatic = options().template get_if<Auto>();
    std::unique_ptr<Strategy<T>> strategy;
    const bool in_time = Deadline::run_set_up(this->ranks(), [&] {
        strategy = automatic == nullptr ? make_named_strategy(*setup.matrices, options())
                   : is_square(*this)   ? make_auto_strategy(*setup.matrices, *automatic)
                                        : make_fit_strategy(*setup.matrices, *automatic);
    });
    if (!in_time) return use_placeholder(setup);
    setup.strategy.reset(std::move(strategy));
    setup.readiness = Readiness::ready;
}

/// A method without a set-up. It holds next to no memory, and lets a solve that is out of time report its
/// residual.
template <class T>
void SolverState<T>::use_placeholder(Setup& setup) {
    const auto* fit = options().template get_if<Lsmr>();
    SolverOptions plain = Bicgstab{options().stop()};
    if (fit != nullptr || !is_square(*this))
        plain = Lsmr{.stop = options().stop(), .damping = fit != nullptr ? fit->damping : 0};
    std::unique_ptr<Strategy<T>> strategy;
    this->ranks().together([&] { strategy = std::make_unique<Strategy<T>>(*setup.matrices, plain); });
    setup.strategy.reset(std::move(strategy));
    setup.readiness = Readiness::unbuilt;
}

template <class T>
void SolverState<T>::refresh_preconditioner() {
    setup_->readiness = Readiness::half_refreshed;
    try {
        const bool in_time = Deadline::run_set_up(this->ranks(), [&] {
            in_section(this->backend(), "preconditioner", [&] { setup_->strategy->refresh(); });
        });
        if (in_time) setup_->readiness = Readiness::ready;
    } catch (const SetupFailed&) {
        setup_->readiness = Readiness::refresh_failed;
        throw;
    }
}

template <class T>
void SolverState<T>::values_changed() {
    Claims claims;
    this->claim_own(claims);
    setup_->matrices->mark_stale();
}

template <class T>
void SolverState<T>::refresh() {
    Claims claims;
    this->claim(claims);
    this->ranks().require_same("refresh", "their calls of a solver");
    change([&] {
        this->time_setup("refresh", [&] {
            if (ranks_disagree_ || setup_->readiness == Readiness::unbuilt) return ensure_set_up();
            this->invalidate_callbacks();
            in_section(this->backend(), "new values", [&] { setup_->matrices->update(); });
            static_cast<void>(setup_->matrices->system()->analysis().weights());
            refresh_preconditioner();
        });
    });
}

/// Returns the seconds spent on looking.
template <class T>
double SolverState<T>::follow_values() {
    const Stopwatch stopwatch;
    Matrices<T>& matrices = *setup_->matrices;
    const bool stale = in_section(this->backend(), "value check", [&] { return matrices.is_stale(); });
    const double seconds = matrices.given().checks_values() ? stopwatch.seconds() : 0;
    if (stale) in_section(this->backend(), "new values", [&] { matrices.update(); });
    if (stale || matrices.given().values() == Values::checked) this->invalidate_callbacks();
    // A refresh that ended early may have left half of the work. Refinement has only its preconditioner to
    // solve with, so that may not lag.
    const Readiness readiness = setup_->readiness;
    if (readiness == Readiness::unbuilt) return seconds;
    if (refines(options())) {
        if (stale || readiness != Readiness::ready) refresh_preconditioner();
    } else if (readiness == Readiness::half_refreshed || (stale && readiness == Readiness::refresh_failed)) {
        try {
            refresh_preconditioner();
        } catch (const SetupFailed&) {
            // The method may still get there, with what is left of the old preconditioner.
        }
    }
    return seconds;
}

template <class T>
void SolverState<T>::solve_current(const Dense<Public<T>>& b, const Dense<Public<T>>& x,
                                   const Request& request, SolveResult& result) {
    try {
        this->ranks().together([&] {
            result.value_check_seconds = follow_values();
            result.columns = solve_here(b, x, request);
        });
    } catch (const OutOfMemory&) {
        if (setup_->readiness != Readiness::half_refreshed) throw;
        // A refresh holds the old preconditioner beside the new. A set-up from nothing has fitted before.
        setup_->strategy.reset();
        setup_->readiness = Readiness::unbuilt;
        std::shared_ptr<Setup> fresh;
        this->ranks().together(
            [&] { fresh = std::make_shared<Setup>(*this, setup_->matrix, setup_->preconditioner_matrix); });
        setup_.reset(std::move(fresh));
        build_strategy(*setup_);
        result.columns = solve_here(b, x, request);
    }
}

template <class T>
Request SolverState<T>::request_for(const Stop& stop, bool adjoint, const Stopwatch& clock) {
    const Ranks ranks = this->ranks();
    Request request{.rule = StopRule::of<T>(stop), .clock = clock, .is_adjoint = adjoint, .ranks = ranks};
    const auto forward = [this](auto event) -> std::function<void(const Iteration&)> {
        if (!this->any_listens(event)) return {};
        return [=, this](const Iteration& iteration) { this->notify(event, iteration); };
    };
    request.on_iteration = forward(&Logger::on_iteration);
    request.on_true_residual = forward(&Logger::on_true_residual);
    if (request.rule.criterion) {
        request.rule.criterion = [ranks, own = request.rule.criterion](const Iteration& iteration) {
            bool stops = true;
            ranks.run_callback([&] { stops = own(iteration); });
            return ranks.any(stops);
        };
    }
    return request;
}

template <class T>
void SolverState<T>::residual(const Dense<Public<T>>& b, const Dense<Public<T>>& x,
                              const Dense<Public<T>>& r) {
    Claims claims;
    this->ranks().together([&] {
        this->require_fit(b, x, "b");
        this->require_fit(r, x, "r");
        this->claim(claims);
        this->ranks().require_same(b.columns(), "the number of columns");
        Backend& backend = this->backend();
        if (r.data() != b.data()) r.copy_from(b);
        const MultiVectorView<const T> solution = x_.read(backend, x, "x", listener());
        setup_->matrices->given_product().apply_scaled(T{-1}, solution, T{1},
                                                       b_.write(backend, r, true, "r", listener()));
        b_.write_back(backend, r, "r", listener());
        r.executor().synchronize();
    });
}

template <class T>
SolveResult SolverState<T>::solve(const Dense<Public<T>>& b, const Dense<Public<T>>& x, const Stop& stop,
                                  bool adjoint) {
    const Stop whole_stop = merged(options().stop(), stop);
    const Deadline deadline(whole_stop.time_limit);
    Claims claims;
    this->begin_solve(b, x, stop, adjoint, claims);
    SolveResult result;
    change([&] {
        ensure_set_up();
        const Request request = request_for(whole_stop, adjoint, deadline.clock());
        result = this->time_solve(b.size(), adjoint, deadline.clock(),
                                  [&](SolveResult& outcome) { solve_current(b, x, request, outcome); });
    });
    return result;
}

/// Brings the vectors to the executor and into the solver's order, and x back.
template <class T>
std::vector<ColumnResult> SolverState<T>::solve_here(const Dense<Public<T>>& b, const Dense<Public<T>>& x,
                                                     const Request& request) {
    Backend& backend = this->backend();
    const MultiVectorView<const T> local_b = b_.read(backend, b, "b", listener());
    setup_->matrices->prepare(b.columns());
    std::vector<ColumnResult> results;
    setup_->matrices->in_order(local_b, x_.write(backend, x, true, "x", listener()), true,
                               [&](MultiVectorView<const T> rhs, MultiVectorView<T> solution) {
                                   const std::vector<Outcome> outcomes =
                                       setup_->strategy->solve(rhs, solution, request);
                                   results.assign(outcomes.begin(), outcomes.end());
                               });
    x_.write_back(backend, x, "x", listener());
    x.executor().synchronize();
    return results;
}

HB_INSTANTIATE_NATIVE(SolverState);

}  // namespace hornbeam::detail
