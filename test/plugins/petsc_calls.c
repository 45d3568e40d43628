// What PETSc's tutorials leave out. Each solve is checked against a known solution, for whichever options are
// given.

#include <petscksp.h>

enum { ROWS = 400 };

/// A path with a drift, and with `reach` above 1 also links to nodes that far away.
static PetscErrorCode fill(Mat A, PetscScalar diagonal, PetscInt reach) {
    PetscInt first = 0;
    PetscInt end = 0;
    PetscCall(MatGetOwnershipRange(A, &first, &end));
    for (PetscInt row = first; row < end; ++row) {
        PetscCall(MatSetValue(A, row, row, diagonal, INSERT_VALUES));
        if (row > 0) PetscCall(MatSetValue(A, row, row - 1, -1.25, INSERT_VALUES));
        if (row + reach < ROWS) PetscCall(MatSetValue(A, row, row + reach, -0.75, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode check_solve(KSP ksp, Mat A, PetscBool is_transposed) {
    Vec expected = NULL;
    Vec b = NULL;
    Vec x = NULL;
    PetscReal error = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscCall(MatCreateVecs(A, &expected, &b));
    PetscCall(VecDuplicate(expected, &x));
    PetscCall(VecSetRandom(expected, NULL));
    PetscCall((is_transposed ? MatMultTranspose : MatMult)(A, expected, b));
    PetscCall((is_transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(VecAXPY(x, -1, expected));
    PetscCall(VecNorm(x, NORM_INFINITY, &error));
    PetscCheck(reason > 0 && error < 1e-6, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "reason %d, error %g",
               (int)reason, (double)error);
    PetscCall(VecDestroy(&expected));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&x);
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec y) {
    Mat A = NULL;
    PetscCall(MatShellGetContext(shell, &A));
    return MatMult(A, x, y);
}

static PetscErrorCode own_test(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason* reason,
                               void* calls) {
    (void)ksp;
    ++*(int*)calls;
    *reason = iteration > 0 && norm < 1e-9 ? KSP_CONVERGED_ATOL : KSP_CONVERGED_ITERATING;
    return 0;
}

/// As a program for Stokes flow does, which configures the solvers of its fields after a set-up.
static PetscErrorCode check_field_split(Mat A) {
    KSP ksp = NULL;
    PC pc = NULL;
    KSP* solvers = NULL;
    PetscInt count = 0;
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetTolerances(ksp, 1e-10, 0, PETSC_DEFAULT, 200));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PCFIELDSPLIT));
    PetscCall(PCFieldSplitSetType(pc, PC_COMPOSITE_SCHUR));
    PetscCall(PCFieldSplitSetBlockSize(pc, 2));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCFieldSplitGetSubKSP(pc, &count, &solvers));
    PetscCheck(count == 2, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "the field split has %d solvers", (int)count);
    PetscCall(PetscFree(solvers));
    PetscCall(check_solve(ksp, A, PETSC_FALSE));
    return KSPDestroy(&ksp);
}

int main(int argc, char** argv) {
    Mat A = NULL;
    Mat shell = NULL;
    KSP ksp = NULL;
    PetscBool is_direct = PETSC_FALSE;
    int calls = 0;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS, 4, NULL, 4, NULL, &A));
    PetscCall(fill(A, 3, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetTolerances(ksp, 1e-10, 0, PETSC_DEFAULT, 200));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(check_solve(ksp, A, PETSC_FALSE));
    PetscCall(check_solve(ksp, A, PETSC_TRUE));

    PetscCall(fill(A, 5, 1));
    PetscCall(check_solve(ksp, A, PETSC_FALSE));
    PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(fill(A, 4, 7));
    PetscCall(check_solve(ksp, A, PETSC_FALSE));

    PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPPREONLY, &is_direct));
    if (!is_direct) {
        PetscCall(check_field_split(A));
        PetscCall(MatCreateShell(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS, A, &shell));
        PetscCall(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply));
        PetscCall(KSPSetOperators(ksp, shell, A));
        PetscCall(check_solve(ksp, A, PETSC_FALSE));
        PetscCall(KSPSetConvergenceTest(ksp, own_test, &calls, NULL));
        PetscCall(check_solve(ksp, A, PETSC_FALSE));
        PetscCheck(calls > 1, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "the program's own test was not called");
    }
    // The program's own preconditioner is still there for another method.
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetType(ksp, KSPGMRES));
    PetscCall(check_solve(ksp, A, PETSC_FALSE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&shell));
    PetscCall(MatDestroy(&A));
    return PetscFinalize();
}
