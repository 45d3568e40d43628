#include <fmt/core.h>

#include "core/base/instantiate.hpp"
#include "core/base/options/validate.hpp"
#include "core/base/traps.hpp"
#include "core/solver/gathered/gathered.hpp"
#include "core/solver/same_options.hpp"
#include "core/solver/solver_state.hpp"

namespace hornbeam {

using detail::Access;
using detail::Native;
using detail::state_of;

namespace {

template <class Part, Value V>
Part describe(const LinOp<V>& handle, Part* detail::Description::*which) {
    const detail::HeldTraps held;
    detail::Claims claims;
    Access::implementation(handle)->claim(claims);
    Part part;
    detail::Description description;
    description.*which = &part;
    Access::implementation(handle)->describe(description);
    return part;
}

template <Value V>
void require_square(const LinOp<V>& matrix) {
    const Size size = matrix.size();
    if (const auto [rows, columns] = Access::implementation(matrix)->partitions(); rows != columns) {
        throw InvalidInput(
            "the matrix must be square, with one partition for its rows and its columns; only the solvers "
            "Auto and Lsmr take any shape");
    }
    if (size.rows != size.columns) {
        throw InvalidInput(fmt::format(
            "the matrix must be square, but is {} x {}; only the solvers Auto and Lsmr take any shape",
            size.rows, size.columns));
    }
}

}  // namespace

template <Value V>
SolveResult Solver<V>::solve(const Dense<V>& b, const Dense<V>& x, const Stop& stop) const {
    return state_of(*this).solve(b, x, stop, false);
}

template <Value V>
SolveResult Solver<V>::solve_adjoint(const Dense<V>& b, const Dense<V>& x, const Stop& stop) const {
    return state_of(*this).solve(b, x, stop, true);
}

template <Value V>
void Solver<V>::residual(const Dense<V>& b, const Dense<V>& x, const Dense<V>& r) const {
    state_of(*this).residual(b, x, r);
}

template <Value V>
void Solver<V>::values_changed() const {
    state_of(*this).values_changed();
}

template <Value V>
void Solver<V>::refresh() const {
    state_of(*this).refresh();
}

template <Value V>
void Solver<V>::rebuild() const {
    state_of(*this).set_up(nullptr, nullptr);
}

template <Value V>
void Solver<V>::set_matrix(const LinOp<V>& matrix, const LinOp<V>& preconditioner_matrix) const {
    state_of(*this).set_up(Access::implementation(matrix), Access::implementation(preconditioner_matrix));
}

template <Value V>
LoggerId Solver<V>::add_logger(Logger logger) const {
    return state_of(*this).add_logger(std::move(logger));
}

template <Value V>
void Solver<V>::remove_logger(LoggerId id) const {
    state_of(*this).remove_logger(id);
}

template <Value V>
const SolverOptions& Solver<V>::options() const {
    return state_of(*this).settled_options();
}

template <Value V>
SetupReport Solver<V>::setup_report() const {
    return state_of(*this).setup_report();
}

template <Value V>
Hierarchy Solver<V>::hierarchy() const {
    return describe(*this, &detail::Description::hierarchy);
}

template <Value V>
Hierarchy ApproximateInverse<V>::hierarchy() const {
    return describe(*this, &detail::Description::hierarchy);
}

template <Value V>
Factors Solver<V>::factors() const {
    return describe(*this, &detail::Description::factors);
}

template <Value V>
Factors ApproximateInverse<V>::factors() const {
    return describe(*this, &detail::Description::factors);
}

template <Value V>
Decision Solver<V>::decision() const {
    return state_of(*this).decision();
}

template <Value V>
Solver<V> make_solver(const Executor& exec, const LinOp<V>& matrix, const LinOp<V>& preconditioner_matrix,
                      const SolverOptions& options) {
    std::shared_ptr<detail::SolverBase<Native<V>>> state;
    Access::implementation(matrix)->ranks().together([&] {
        if (options.get_if<Auto>() == nullptr && options.get_if<Lsmr>() == nullptr) require_square(matrix);
        const auto& a = Access::implementation(matrix);
        const auto& p = Access::implementation(preconditioner_matrix);
        state = detail::make_gathered_solver(exec, a, p, options);
        if (!state) state = std::make_shared<detail::SolverState<Native<V>>>(exec, a, p, options);
    });
    return Access::wrap<Solver<V>>(state);
}

template <Value V>
void ApproximateInverse<V>::refresh() const {
    detail::Claims claims;
    this->implementation().claim(claims);
    refresh_();
}

template <Value V>
ApproximateInverse<V> make_preconditioner(const Executor& exec, const LinOp<V>& matrix,
                                          const Preconditioner& options) {
    const auto& source = Access::implementation(matrix);
    detail::LoneInverse<Native<V>> made;
    source->ranks().together([&] {
        require_square(matrix);
        detail::validate(options);
        detail::require_same_options(source->ranks(), exec, Cg{.preconditioner = options});
        made = detail::make_gathered_inverse(exec, source, options);
        if (!made.inverse) made = detail::make_lone_inverse(exec, source, options);
    });
    if (source->ranks()) made.inverse->set_partitions(source->partitions());
    return Access::with_refresh(Access::wrap<ApproximateInverse<V>>(made.inverse), made.refresh);
}

HB_INSTANTIATE_PUBLIC(Solver);
HB_INSTANTIATE_PUBLIC(ApproximateInverse);
#define HB_MAKE_SOLVER(V)                                                                                    \
    template Solver<V> make_solver(const Executor&, const LinOp<V>&, const LinOp<V>&, const SolverOptions&); \
    template ApproximateInverse<V> make_preconditioner(const Executor&, const LinOp<V>&,                     \
                                                       const Preconditioner&)
HB_FOR_EACH_VALUE(HB_MAKE_SOLVER);

}  // namespace hornbeam
