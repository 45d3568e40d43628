// -pc_factor_mat_solver_type hornbeam

#include <petsc/private/matimpl.h>

#include <algorithm>
#include <string_view>

#include "plugins/petsc/set_up.hpp"

namespace hornbeam::plugin {
namespace {

struct FactorState {
    SetUp set_up;
    Solver solver;
};

FactorState& state_of(Mat factor) { return *static_cast<FactorState*>(factor->data); }

void factorize(Mat factor, Mat matrix) {
    FactorState& state = state_of(factor);
    SetUp& set_up = state.set_up;
    set_up.read_options(as_object(factor), as_object(factor)->prefix, "mat");
    const Change change = set_up.follow(matrix, matrix);
    factor->factorerrortype = MAT_FACTOR_NOERROR;
    try {
        if (change == Change::pattern || state.solver == nullptr) {
            Settings chosen = set_up.settings;
            chosen.set("method", "direct");
            chosen.set_default("precision", "working");
            chosen.set("values", "on_refresh");
            state.solver = {};
            state.solver = Solver::from(hornbeam_solver_create_with, set_up.executor(), set_up.matrix(),
                                        nullptr, set_up.options_with_hints(chosen, false, true));
        } else if (change == Change::values) {
            check(hornbeam_solver_refresh(state.solver));
        }
    } catch (const Failure& failure) {
        state.solver = {};
        if (failure.status() != HORNBEAM_SETUP_FAILED || matrix->erroriffailure == PETSC_TRUE) throw;
        petsc(PetscInfo(factor, "Hornbeam: %s\n", failure.what()));
        factor->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
    }
}

template <bool IsTransposed>
PetscErrorCode solve_with_factors(Mat factor, Vec rhs, Vec solution) {
    return for_petsc(factor, [&] {
        const FactorState& state = state_of(factor);
        map_vectors(
            state.set_up.host(), rhs, solution, IsTransposed, [&](hornbeam_array b, const VecArray& x) {
                std::fill(x.begin(), x.end(), 0);
                const hornbeam_status status =
                    (IsTransposed ? hornbeam_solve_adjoint : hornbeam_solve)(state.solver, b, x, nullptr);
                check(status);
                if (status == HORNBEAM_SUCCESS) return;
                petsc(PetscInfo(factor, "Hornbeam: %s\n", hornbeam_last_error()));
                hornbeam_result result{};
                check(hornbeam_solver_result(state.solver, -1, &result));
                // MatSolve() promises no tolerance, and has no status. PETSc's own solvers mark a failure
                // with infinities.
                if (std::string_view(result.status) == "stagnated" && result.relative_residual < 0.5) return;
                std::fill(x.begin(), x.end(), std::numeric_limits<PetscReal>::infinity());
            });
    });
}

PetscErrorCode count_signs(Mat factor, PetscInt* negative, PetscInt* zero, PetscInt* positive) {
    return for_petsc(factor, [&] {
        std::int64_t above = 0;
        std::int64_t below = 0;
        std::int64_t at = 0;
        check(hornbeam_solver_inertia(state_of(factor).solver, &above, &below, &at));
        for (const auto& [place, count] : {std::pair{negative, below}, {zero, at}, {positive, above}}) {
            if (place != nullptr) *place = static_cast<PetscInt>(count);
        }
    });
}

PetscErrorCode name_solver_type(Mat /*factor*/, MatSolverType* type) {
    *type = "hornbeam";
    return PetscErrorCode{};
}

void fill_operations(MatOps ops) {
    // The pattern is analysed with the first values, which guide the pivots.
    ops->lufactorsymbolic = [](Mat, Mat, IS, IS, const MatFactorInfo*) { return PetscErrorCode{}; };
    ops->choleskyfactorsymbolic = [](Mat, Mat, IS, const MatFactorInfo*) { return PetscErrorCode{}; };
    ops->lufactornumeric = [](Mat factor, Mat matrix, const MatFactorInfo*) {
        return for_petsc(factor, [&] { factorize(factor, matrix); });
    };
    ops->choleskyfactornumeric = ops->lufactornumeric;
    ops->solve = solve_with_factors<false>;
    ops->solvetranspose = solve_with_factors<true>;
    ops->getinertia = count_signs;
    ops->getinfo = [](Mat, MatInfoType, MatInfo* info) {
        *info = {};
        return PetscErrorCode{};
    };
    ops->view = [](Mat factor, PetscViewer viewer) {
        return for_petsc(factor, [&] { state_of(factor).set_up.view(viewer, state_of(factor).solver); });
    };
    ops->destroy = [](Mat factor) {
        delete static_cast<FactorState*>(std::exchange(factor->data, nullptr));
        return PetscObjectComposeFunction(as_object(factor), "MatFactorGetSolverType_C", nullptr);
    };
}

}  // namespace

PetscErrorCode create_factor(Mat matrix, MatFactorType kind, Mat* factor) {
    return for_petsc(matrix, [&] {
        petsc(MatCreate(PetscObjectComm(as_object(matrix)), factor));
        Mat made = *factor;
        petsc(MatSetSizes(made, matrix->rmap->n, matrix->cmap->n, matrix->rmap->N, matrix->cmap->N));
        petsc(PetscObjectChangeTypeName(as_object(made), "hornbeam"));
        petsc(MatSetUp(made));
        fill_operations(made->ops);
        made->data = new FactorState;
        made->factortype = kind;
        made->assembled = PETSC_TRUE;
        made->canuseordering = PETSC_FALSE;
        petsc(PetscFree(made->solvertype));
        petsc(PetscStrallocpy("hornbeam", &made->solvertype));
        petsc(PetscObjectComposeFunction(as_object(made), "MatFactorGetSolverType_C", name_solver_type));
    });
}

}  // namespace hornbeam::plugin
