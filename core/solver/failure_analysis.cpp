#include "core/solver/failure_analysis.hpp"

#include <fmt/core.h>

#include "core/base/instantiate.hpp"
#include "core/preconditioners/direct/row_dependence.hpp"
#include "core/solver/convergence/convergence_kernels.hpp"
#include "hornbeam/preconditioners.hpp"

namespace hornbeam::detail {

/// Returns the name of the first such row, the same on all ranks.
template <class T>
std::optional<std::string> FailureAnalysis<T>::find_empty_row(const T* b, double negligible) {
    System<T>& system = inner_.system();
    if (!system.analysis().may_have_empty_rows()) return {};
    const Index row =
        ConvergenceKernels<T>::of(system.backend()).find_empty_row(system.stored()->data(), b, negligible);
    const bool found = row < system.size().rows;
    if (!system.distribution()) return found ? std::optional(system.row_name(row)) : std::nullopt;
    const Ranks ranks = system.ranks();
    const Index finder = ranks.size() - ranks.largest(found ? ranks.size() - ranks.rank() : 0);
    if (finder == ranks.size()) return {};
    std::string name = found ? system.row_name(row) : "";
    ranks.communicator().broadcast(name, static_cast<int>(finder));
    return name;
}

template <class T>
void FailureAnalysis<T>::end_if_unsolvable(ConvergenceCheck& check, const T* b, double negligible) {
    const std::optional<std::string> row = check.done() ? std::nullopt : find_empty_row(b, negligible);
    if (!row) return;
    check.end(Status::breakdown);
    check.outcome().is_hopeless = true;
    check.outcome().message = fmt::format(
        "{} of the matrix is all zeros, and b is not zero there, so there is no solution; check the "
        "assembly, or use Lsmr for the least squares",
        *row);
}

template <class T>
void FailureAnalysis<T>::explain(ConvergenceCheck& check, MultiVectorView<const T> b,
                                 MultiVectorView<const T> x, const StopRule& rule) {
    Outcome& outcome = check.outcome();
    if (outcome.nullspace_share > std::max<double>(rule.tolerance, 64 * epsilon<T>)) {
        outcome.warning =
            fmt::format("b is inconsistent: {:.2g} of its norm lies in the nullspace, and was removed",
                        outcome.nullspace_share);
    }
    if (outcome.converged() && outcome.final_residual > check.threshold() && outcome.warning.empty() &&
        !inner_.is_least_squares() && inner_.nullspace() == nullptr && null_pivots() > 0) {
        outcome.warning =
            "the matrix is singular to within the rounding of its values, so x may hold a large null vector";
    }
    if (outcome.converged() || outcome.is_hopeless) return;
    Diagnosis diagnosis{.max_iterations = rule.max_iterations, .needed = inner_.method().matrix};
    if (outcome.status == Status::non_finite) {
        diagnosis.rhs_not_finite = !is_finite(check.rhs_norm());
        diagnosis.guess_not_finite = !is_finite(norms_.norm(x));
    } else if (outcome.status != Status::time_limit &&
               !(outcome.status == Status::stopped && rule.criterion)) {
        diagnosis.null_pivots = null_pivots();
        if (diagnosis.null_pivots > 0 && proves_no_solution(outcome, b)) return;
        const bool needs_symmetry = diagnosis.needed != MatrixKind::square && !inner_.is_least_squares();
        diagnosis.not_symmetric =
            needs_symmetry && outcome.status != Status::stopped && !matrix_is_symmetric();
        diagnosis.doubts_nullspace = inner_.nullspace() != nullptr;
    }
    outcome.message = message_for(outcome, diagnosis);
}

template <class T>
Index FailureAnalysis<T>::null_pivots() const {
    Factors factors;
    inner_.describe({.factors = &factors});
    return factors.factorization ? factors.null_pivots : 0;
}

template <class T>
bool FailureAnalysis<T>::proves_no_solution(Outcome& outcome, MultiVectorView<const T> b) {
    System<T>& system = inner_.system();
    const OperatorPointer<T>& inverse = inner_.operators().preconditioner;
    if (system.stored() == nullptr || system.ranks() || inner_.is_least_squares() || !inverse->has_adjoint())
        return false;
    const auto dependence = RowDependence<T>::find(system, *inverse);
    outcome.has_no_solution = dependence && dependence->contradicts(b);
    inner_.prepare_operators();
    if (!outcome.has_no_solution) return false;
    outcome.message = fmt::format(
        "the matrix is singular: {} depends on other rows, and b does not do so in the same way, so there is "
        "no solution; check the model, or use Lsmr for the least squares",
        dependence->row_name());
    return true;
}

template <class T>
bool FailureAnalysis<T>::matrix_is_symmetric() {
    System<T>& system = inner_.system();
    if (system.stored() != nullptr && symmetry_ && symmetry_->first == system.version())
        return symmetry_->second;
    Symmetries found{};
    inner_.ranks().steadily([&] {
        found =
            system.analysis().probe_symmetry(*system.product(), inner_.d(), inner_.r(), norms_.spare_dots());
    });
    symmetry_ = {system.version(),
                 inner_.method().matrix == MatrixKind::symmetric ? found.symmetric : found.hermitian};
    return symmetry_->second;
}

HB_INSTANTIATE_NATIVE(FailureAnalysis);

}  // namespace hornbeam::detail
