// -ksp_type hornbeam

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include <string_view>

#include "plugins/petsc/set_up.hpp"

namespace hornbeam::plugin {
namespace {

struct KspState {
    SetUp set_up;
    Solver solver;
    bool declares_nullspace = false;
    /// The program's own PC, while the KSP has one of type "none" in its place.
    PC set_aside = nullptr;
    /// Monitors run one iteration behind, so that the last call sees the solution and its true residual.
    std::optional<hornbeam_iteration> unreported;
};

KspState& state_of(KSP ksp) { return *static_cast<KspState*>(ksp->data); }

bool has_own_test(KSP ksp) { return ksp->converged != KSPConvergedDefault; }

void make_solver(KspState& state, bool with_nullspace) {
    SetUp& set_up = state.set_up;
    Settings chosen = set_up.settings;
    chosen.set("values", "on_refresh");
    state.solver = {};
    state.declares_nullspace = with_nullspace && set_up.has_nullspace();
    state.solver = Solver::from(hornbeam_solver_create_with, set_up.executor(), set_up.matrix(),
                                set_up.preconditioner_matrix(),
                                set_up.options_with_hints(chosen, false, with_nullspace));
}

/// Hornbeam's nullspace is that of the transpose too, and PETSc's need not be. So a refusal leads to a try
/// without.
template <class Work>
void with_or_without_nullspace(KspState& state, Work work) {
    try {
        work();
    } catch (const Failure& failure) {
        if (failure.status() != HORNBEAM_INVALID_INPUT || !state.declares_nullspace) throw;
        make_solver(state, false);
        work();
    }
}

/// Gives a PC another's operators, and returns it.
PC with_operators_of(PC other, PC pc) {
    petsc(PCSetOperators(pc, other->mat, other->pmat));
    return pc;
}

/// PETSc would set up the program's PC, which nothing applies. It is kept whole, since the program may still
/// use it. A field split stays in place, since programs ask for its solvers, which only a set-up makes.
void set_pc_aside(KSP ksp) {
    KspState& state = state_of(ksp);
    if (has_type(ksp->pc, PCNONE) || has_type(ksp->pc, PCFIELDSPLIT)) return;
    if (has_type(ksp->pc, "hornbeam") && set_up_of(ksp->pc).coordinates.columns > 0) {
        state.set_up.coordinates = set_up_of(ksp->pc).coordinates;
        state.set_up.forget();
    }
    PC none = nullptr;
    petsc(PCCreate(PetscObjectComm(as_object(ksp)), &none));
    petsc(PCSetType(none, PCNONE));
    petsc(PCSetReusePreconditioner(none, ksp->pc->reusepreconditioner));
    petsc(PCDestroy(&state.set_aside));
    state.set_aside = std::exchange(ksp->pc, with_operators_of(ksp->pc, none));
}

/// While a KSP is destroyed, it may have no PC.
void put_pc_back(KSP ksp) {
    PC& own = state_of(ksp).set_aside;
    if (own == nullptr || ksp->pc == nullptr) return;
    std::swap(ksp->pc, own);
    if (own->mat != nullptr) with_operators_of(own, ksp->pc);
    petsc(PCDestroy(&own));
}

void follow_operators(KSP ksp) {
    KspState& state = state_of(ksp);
    set_pc_aside(ksp);
    Mat matrix = nullptr;
    Mat preconditioner_matrix = nullptr;
    petsc(KSPGetOperators(ksp, &matrix, &preconditioner_matrix));
    const Change change = state.set_up.follow(matrix, preconditioner_matrix);
    if (change == Change::pattern || state.solver == nullptr) {
        state.solver = {};
        with_or_without_nullspace(state, [&] {
            if (state.solver == nullptr) make_solver(state, true);
        });
    } else if (change == Change::values) {
        const bool may_lag =
            ksp->pc->reusepreconditioner == PETSC_TRUE || state.set_up.settings.renews_by_itself();
        check(may_lag ? hornbeam_solver_values_changed(state.solver) : hornbeam_solver_refresh(state.solver));
    }
}

void report(KSP ksp, std::int64_t iteration, double norm) {
    ksp->its = static_cast<PetscInt>(iteration);
    ksp->rnorm = static_cast<PetscReal>(norm);
    petsc(KSPLogResidualHistory(ksp, ksp->rnorm));
    petsc(KSPMonitor(ksp, ksp->its, ksp->rnorm));
}

void apply_own_test(KSP ksp, std::int64_t iteration, double norm) {
    if (has_own_test(ksp) && ksp->reason == KSP_CONVERGED_ITERATING)
        petsc(ksp->converged(ksp, static_cast<PetscInt>(iteration), static_cast<PetscReal>(norm),
                             &ksp->reason, ksp->cnvP));
}

hornbeam_stop stop_of(KSP ksp) {
    hornbeam_stop stop = hornbeam_default_stop();
    stop.context = ksp;
    stop.max_iterations = ksp->max_it;
    stop.tolerance = has_own_test(ksp) ? PETSC_MACHINE_EPSILON : ksp->rtol;
    stop.absolute_tolerance = has_own_test(ksp) ? 0 : ksp->abstol;
    // Hornbeam's own options come before the program's limits.
    const Settings& settings = state_of(ksp).set_up.settings;
    if (!settings.get("stop.max_iterations").empty()) stop.max_iterations = -1;
    if (!settings.get("stop.tolerance").empty()) stop.tolerance = -1;
    if (!settings.get("stop.absolute_tolerance").empty()) stop.absolute_tolerance = -1;
    if (has_own_test(ksp)) {
        stop.criterion = [](void* context, const hornbeam_iteration* /*now*/) {
            return static_cast<KSP>(context)->reason != KSP_CONVERGED_ITERATING ? 1 : 0;
        };
    }
    stop.monitor = [](void* context, const hornbeam_iteration* now) -> int {
        KSP own = static_cast<KSP>(context);
        return for_petsc(own, [&] {
            if (const auto before = std::exchange(state_of(own).unreported, *now))
                report(own, before->number, before->residual_norm);
            apply_own_test(own, now->number, now->residual_norm);
        });
    };
    return stop;
}

KSPConvergedReason reason_of(KSP ksp, const hornbeam_result& result) {
    const std::string_view status = result.status;
    if (status == "converged")
        return result.final_residual < ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    if (status == "max_iterations" || status == "time_limit") return KSP_DIVERGED_ITS;
    if (status == "non_finite") return KSP_DIVERGED_NANORINF;
    return status == "diverged" ? KSP_DIVERGED_DTOL : KSP_DIVERGED_BREAKDOWN;
}

void solve_system(KSP ksp) {
    KspState& state = state_of(ksp);
    ksp->its = 0;
    ksp->reason = KSP_CONVERGED_ITERATING;
    follow_operators(ksp);
    const hornbeam_stop stop = stop_of(ksp);
    const bool is_transposed = ksp->transpose_solve == PETSC_TRUE;
    with_or_without_nullspace(state, [&] {
        state.unreported.reset();
        map_vectors(
            state.set_up.host(), ksp->vec_rhs, ksp->vec_sol, is_transposed,
            [&](hornbeam_array b, hornbeam_array x) {
                check((is_transposed ? hornbeam_solve_adjoint : hornbeam_solve)(state.solver, b, x, &stop));
            });
    });
    hornbeam_result result{};
    check(hornbeam_solver_result(state.solver, -1, &result));
    report(ksp, result.iterations, result.final_residual);
    apply_own_test(ksp, result.iterations, result.final_residual);
    if (ksp->reason == KSP_CONVERGED_ITERATING) ksp->reason = reason_of(ksp, result);
    if (*result.message != 0 || *result.warning != 0)
        petsc(PetscInfo(ksp, "Hornbeam: %s%s\n", result.message, result.warning));
}

/// A set-up that fails is a reason to PETSc, and no error.
template <void (*Work)(KSP)>
PetscErrorCode unless_set_up_fails(KSP ksp) {
    return for_petsc(ksp, [&] {
        try {
            Work(ksp);
        } catch (const Failure& failure) {
            state_of(ksp).solver = {};
            if (failure.status() != HORNBEAM_SETUP_FAILED || ksp->errorifnotconverged == PETSC_TRUE) throw;
            petsc(PetscInfo(ksp, "Hornbeam: %s\n", failure.what()));
            ksp->reason = KSP_DIVERGED_PC_FAILED;
        }
    });
}

}  // namespace

PetscErrorCode create_ksp(KSP made) {
    KSPOps ops = made->ops;
    ops->setup = unless_set_up_fails<follow_operators>;
    ops->solve = unless_set_up_fails<solve_system>;
    ops->buildsolution = KSPBuildSolutionDefault;
    ops->buildresidual = KSPBuildResidualDefault;
    ops->setfromoptions = [](KSP ksp, auto /*items*/) {
        return for_petsc(
            ksp, [&] { state_of(ksp).set_up.read_options(as_object(ksp), as_object(ksp)->prefix, "ksp"); });
    };
    ops->view = [](KSP ksp, PetscViewer viewer) {
        return for_petsc(ksp, [&] { state_of(ksp).set_up.view(viewer, state_of(ksp).solver); });
    };
    ops->reset = [](KSP ksp) {
        return for_petsc(ksp, [&] {
            state_of(ksp).solver = {};
            state_of(ksp).set_up.coordinates = {};
            put_pc_back(ksp);
        });
    };
    ops->destroy = [](KSP ksp) {
        return for_petsc(ksp, [&] {
            put_pc_back(ksp);
            delete static_cast<KspState*>(std::exchange(ksp->data, nullptr));
        });
    };
    return for_petsc(made, [&] {
        made->data = new KspState;
        // Whichever norm a program asks for, it gets the true residual's.
        for (const KSPNormType norm :
             {KSP_NORM_NONE, KSP_NORM_PRECONDITIONED, KSP_NORM_UNPRECONDITIONED, KSP_NORM_NATURAL}) {
            for (const PCSide side : {PC_LEFT, PC_RIGHT})
                petsc(KSPSetSupportedNorm(made, norm, side, norm == KSP_NORM_UNPRECONDITIONED ? 3 : 1));
        }
        // Our PC receives the program's PCSetCoordinates(). Programs reach into factors and field splits, so
        // those stay.
        PC pc = nullptr;
        petsc(KSPGetPC(made, &pc));
        if (!has_type(pc, PCLU) && !has_type(pc, PCCHOLESKY) && !has_type(pc, PCFIELDSPLIT))
            petsc(PCSetType(pc, "hornbeam"));
    });
}

}  // namespace hornbeam::plugin
