#include "c/solver_handles.hpp"
#include "c/together.hpp"
#include "core/base/geometry.hpp"
#include "hornbeam/gradient.hpp"
#include "hornbeam/interrupt.hpp"
#include "hornbeam/json.hpp"
#include "hornbeam/replay.hpp"
#include "hornbeam/schur_complement.hpp"

struct hornbeam_solver {
    hornbeam::c::Any<hornbeam::Solver> typed;
    hornbeam::detail::ExclusiveUse in_use{};
    std::optional<hornbeam::SolveResult> last{};
    std::optional<hornbeam::Profile> profile{};
    std::string description{};
};

namespace hornbeam::c {
namespace {

int tell(hornbeam_iteration_function function, void* context, const Iteration& now) {
    const hornbeam_iteration iteration{now.column, now.number, now.residual_norm, now.relative_residual,
                                       now.seconds};
    return function(context, &iteration);
}

Stop stop_of(const hornbeam_stop* stop) {
    if (stop == nullptr) return {};
    if (stop->time_limit == 0)
        throw InvalidInput(
            "the stop's time_limit is 0; start from hornbeam_default_stop(), and not from zeros");
    // A NaN is passed on, so that the solver refuses it.
    const auto unless_negative = [](auto number) {
        return number < 0 ? std::nullopt : std::optional(number);
    };
    Stop converted{unless_negative(stop->tolerance), unless_negative(stop->absolute_tolerance),
                   unless_negative(stop->max_iterations), unless_negative(stop->time_limit)};
    if (stop->criterion != nullptr)
        converted.criterion = [=](const Iteration& now) {
            return tell(stop->criterion, stop->context, now) != 0;
        };
    return converted;
}

template <Value V>
SolveResult solve_with_monitor(const Solver<V>& solver, const Dense<V>& b, const Dense<V>& x,
                               const hornbeam_stop* stop, bool adjoint) {
    const auto solve = [&] {
        return adjoint ? solver.solve_adjoint(b, x, stop_of(stop)) : solver.solve(b, x, stop_of(stop));
    };
    if (stop == nullptr || stop->monitor == nullptr) return solve();
    const LoggerId id = solver.add_logger({.on_iteration = [=](const Iteration& now) {
        check_callback(tell(stop->monitor, stop->context, now), "monitor");
    }});
    const std::shared_ptr<void> removal(nullptr, [&](void* /*nothing*/) { solver.remove_logger(id); });
    return solve();
}

hornbeam_status solve_either(hornbeam_solver* solver, const hornbeam_array& b, const hornbeam_array& x,
                             const hornbeam_stop* stop, bool adjoint) {
    return keeping_result(solver, [&]<Value V>(const Solver<V>& typed) {
        return together(typed, [&] {
            const Dense<V> rhs = vectors_of<V>(b, "b");
            return solve_with_monitor(typed, rhs, vectors_of<V>(x, "x"), stop, adjoint);
        });
    });
}

const ColumnResult& last_result(const hornbeam_solver& solver, Index column) {
    const SolveResult& last = c::last_result(solver);
    return column == -1 ? last : last.column(column);
}

hornbeam_status create_solver(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                              const hornbeam_matrix* preconditioner_matrix,
                              const std::function<SolverOptions()>& options, hornbeam_solver** solver) {
    return create(solver, on_ranks_of(matrix), [&] {
        return std::visit(
            [&]<Value V>(const LinOp<V>& a) -> Any<Solver> {
                return make_solver(given(executor, "the executor").exec, a,
                                   preconditioner_matrix == nullptr
                                       ? a
                                       : operator_of<V>(preconditioner_matrix, "the preconditioner's matrix"),
                                   options());
            },
            matrix->op);
    });
}

}  // namespace
}  // namespace hornbeam::c

using namespace hornbeam;
using namespace hornbeam::c;

hornbeam_status hornbeam_solver_create(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                                       const char* json, hornbeam_solver** solver) {
    return create_solver(
        executor, matrix, nullptr,
        [&] { return json == nullptr ? SolverOptions() : options_from_json(json); }, solver);
}

hornbeam_status hornbeam_solver_create_with(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                                            const hornbeam_matrix* preconditioner_matrix,
                                            const hornbeam_options* options, hornbeam_solver** solver) {
    return create_solver(
        executor, matrix, preconditioner_matrix,
        [&] { return options == nullptr ? SolverOptions() : options->options; }, solver);
}

void hornbeam_solver_destroy(hornbeam_solver* solver) { delete solver; }

hornbeam_stop hornbeam_default_stop(void) { return {-1, -1, -1, -1, nullptr, nullptr, nullptr}; }

hornbeam_status hornbeam_solve(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                               const hornbeam_stop* stop) {
    return solve_either(solver, b, x, stop, false);
}

hornbeam_status hornbeam_solve_adjoint(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                                       const hornbeam_stop* stop) {
    return solve_either(solver, b, x, stop, true);
}

hornbeam_status hornbeam_values_gradient(const hornbeam_matrix* matrix, hornbeam_array x,
                                         hornbeam_array b_gradient, hornbeam_array gradient) {
    return guarded([&] {
        std::visit(
            [&]<Value V>(const LinOp<V>& op) {
                write_values_gradient(op, vectors_of<V>(x, "x"),
                                      vectors_of<V>(b_gradient, "the gradient of b"),
                                      values_of<V>(gradient, "the gradient of the values"));
            },
            given(matrix, "the matrix").op);
    });
}

hornbeam_status hornbeam_solver_result(hornbeam_solver* solver, int64_t column, hornbeam_result* result) {
    return with_solver(solver, [&](const auto& typed) {
        const ColumnResult& one = last_result(*solver, column);
        const SolveResult& all = *solver->last;
        given(result, "the place for the result") = {to_string(one.status).data(),
                                                     one.iterations,
                                                     one.initial_residual,
                                                     one.final_residual,
                                                     one.relative_residual,
                                                     one.message.c_str(),
                                                     one.warning.c_str(),
                                                     one.condition_estimate.value_or(0),
                                                     all.seconds,
                                                     all.transferred_bytes,
                                                     all.transfer_seconds,
                                                     all.value_check_seconds,
                                                     typed.setup_report().seconds};
    });
}

hornbeam_status hornbeam_solver_nullspace_share(hornbeam_solver* solver, int64_t column, double* share) {
    return with_solver(solver, [&](const auto& /*typed*/) {
        given(share, "the place for the share") = last_result(*solver, column).nullspace_share;
    });
}

void hornbeam_set_interrupt_check(int (*check)(void* context), void* context) {
    thread_local std::optional<InterruptCheck> held;
    held.reset();
    if (check != nullptr) held.emplace([=] { check_callback(check(context), "interrupt check"); });
}

hornbeam_status hornbeam_solver_residual(hornbeam_solver* solver, hornbeam_array b, hornbeam_array x,
                                         hornbeam_array r) {
    return with_solver(solver, [&]<Value V>(const Solver<V>& typed) {
        typed.residual(vectors_of<V>(b, "b"), vectors_of<V>(x, "x"), vectors_of<V>(r, "r"));
    });
}

hornbeam_status hornbeam_solver_values_changed(hornbeam_solver* solver) {
    return with_solver(solver, [](const auto& typed) { typed.values_changed(); });
}

hornbeam_status hornbeam_solver_refresh(hornbeam_solver* solver) {
    return with_solver(solver, [](const auto& typed) { typed.refresh(); });
}

hornbeam_status hornbeam_solver_rebuild(hornbeam_solver* solver) {
    return with_solver(solver, [](const auto& typed) { typed.rebuild(); });
}

hornbeam_status hornbeam_solver_set_matrix(hornbeam_solver* solver, const hornbeam_matrix* matrix,
                                           const hornbeam_matrix* preconditioner_matrix) {
    return with_solver(solver, [&]<Value V>(const Solver<V>& typed) {
        together(typed, [&] {
            const LinOp<V>& a = operator_of<V>(matrix, "the matrix");
            typed.set_matrix(a, preconditioner_matrix == nullptr
                                    ? a
                                    : operator_of<V>(preconditioner_matrix, "the preconditioner's matrix"));
        });
    });
}

hornbeam_status hornbeam_solver_start_profile(hornbeam_solver* solver) {
    return with_solver(solver, [&](const auto& typed) {
        if (!solver->profile) typed.add_logger(solver->profile.emplace());
    });
}

hornbeam_status hornbeam_solver_describe(hornbeam_solver* solver, hornbeam_topic topic, const char** text) {
    return with_solver(solver, [&](const auto& typed) {
        given(text, "the place for the text") = "";
        if (topic == HORNBEAM_DECISION) {
            solver->description = to_json(typed.decision());
        } else if (topic == HORNBEAM_HIERARCHY) {
            solver->description = text_of(typed.hierarchy());
        } else if (topic == HORNBEAM_FACTORS) {
            solver->description = to_json(typed.factors());
        } else if (topic == HORNBEAM_PROFILE && solver->profile) {
            solver->description = text_of(*solver->profile);
        } else {
            throw InvalidInput(topic == HORNBEAM_PROFILE ? "no profile has been started"
                                                         : "the topic is unknown");
        }
        *text = solver->description.c_str();
    });
}

hornbeam_status hornbeam_solver_inertia(hornbeam_solver* solver, int64_t* positive, int64_t* negative,
                                        int64_t* zero) {
    return with_solver(solver, [&](const auto& typed) {
        const std::optional<Inertia> inertia = typed.factors().inertia;
        if (!inertia) {
            throw Unsupported(
                "the inertia needs direct's Cholesky or LDL factors of the whole matrix, which must be real "
                "symmetric or Hermitian");
        }
        given(positive, "the place for the positive count") = inertia->positive;
        given(negative, "the place for the negative count") = inertia->negative;
        given(zero, "the place for the zero count") = inertia->zero;
    });
}

hornbeam_status hornbeam_solver_determinant(hornbeam_solver* solver, double sign[2], double* log_abs) {
    return with_solver(solver, [&](const auto& typed) {
        const std::optional<Determinant> determinant = typed.factors().determinant;
        if (!determinant) throw Unsupported("the determinant needs direct's factors of the whole matrix");
        require(sign, "the place for the sign");
        given(log_abs, "the place for the logarithm") = determinant->log_abs;
        sign[0] = determinant->sign.real();
        sign[1] = determinant->sign.imag();
    });
}

hornbeam_status hornbeam_schur_complement(const hornbeam_executor* executor, const hornbeam_matrix* matrix,
                                          hornbeam_array rows, hornbeam_array complement) {
    return guarded([&] {
        std::visit(
            [&]<Value V>(const LinOp<V>& a) {
                const IndexArray chosen = indices_of(rows, "the list of rows");
                const Dense<V> result = vectors_of<V>(complement, "the complement");
                detail::require_size(result.size(), {chosen.size(), chosen.size()}, "the complement");
                result.copy_from(schur_complement(given(executor, "the executor").exec, a, chosen));
            },
            given(matrix, "the matrix").op);
    });
}

hornbeam_status hornbeam_write_replay(const char* folder, hornbeam_solver* solver, hornbeam_array b,
                                      const hornbeam_array* guess, const hornbeam_stop* stop) {
    return with_solver(solver, [&]<Value V>(const Solver<V>& typed) {
        require(folder, "the folder");
        write_replay(folder, typed, vectors_of<V>(b, "b"),
                     guess == nullptr ? std::nullopt : std::optional(vectors_of<V>(*guess, "the guess")),
                     stop_of(stop));
    });
}

hornbeam_status hornbeam_preconditioner_create(const hornbeam_executor* executor,
                                               const hornbeam_matrix* matrix, const hornbeam_options* options,
                                               hornbeam_matrix** preconditioner) {
    return create(preconditioner, on_ranks_of(matrix), [&] {
        return std::visit(
            [&](const auto& a) {
                const auto inverse =
                    make_preconditioner(given(executor, "the executor").exec, a,
                                        given(options, "the options' handle").options.preconditioner());
                hornbeam_matrix made(inverse);
                made.refresh = [inverse] { inverse.refresh(); };
                return made;
            },
            given(matrix, "the matrix").op);
    });
}

hornbeam_status hornbeam_preconditioner_refresh(const hornbeam_matrix* preconditioner) {
    return guarded([&] {
        if (!given(preconditioner, "the preconditioner").refresh)
            throw InvalidInput("this matrix is not from hornbeam_preconditioner_create");
        preconditioner->refresh();
    });
}
