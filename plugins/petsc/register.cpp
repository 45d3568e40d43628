#include "plugins/petsc/calls.hpp"

/// PETSc calls this when it loads the library, whose name it must carry.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) PetscErrorCode PetscDLLibraryRegister_hornbeam_petsc() {
    using namespace hornbeam::plugin;
    PetscCall(KSPRegister("hornbeam", create_ksp));
    PetscCall(PCRegister("hornbeam", create_pc));
    // After PETSc's own solvers, since the first that is registered is the default.
    PetscCall(MatInitializePackage());
    for (const char* type :
         {MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ, MATNEST}) {
        for (const MatFactorType kind : {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY})
            PetscCall(MatSolverTypeRegister("hornbeam", type, kind, create_factor));
    }
    return PetscErrorCode{};
}
