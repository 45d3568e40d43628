#pragma once

#include <optional>

#include "plugins/options.hpp"
#include "plugins/petsc/mat_copy.hpp"

namespace hornbeam::plugin {

/// Vectors or positions, with a row for each of this rank's unknowns or nodes.
template <class Number>
struct Table {
    std::vector<Number> entries{};
    std::int64_t rows = 0;
    std::int64_t columns = 0;
};

/// What the solver, the preconditioner and the factors have in common: settings, and PETSc's matrices and
/// hints in Hornbeam's form. The handles that are made from it must go before its next follow() that changes
/// the pattern.
class SetUp {
public:
    /// Takes each option of PETSc's database that starts with -PREFIXkind_hornbeam_.
    void read_options(PetscObject object, const char* prefix, const std::string& kind);

    /// Takes the matrices' present values. After Change::pattern, it has started over.
    Change follow(Mat matrix, Mat preconditioner_matrix);
    /// Makes the next follow() start over.
    void forget() { is_current_ = false; }

    /// `chosen` with the hints that its method takes. The nullspace is left out unless it is asked for.
    Options options_with_hints(Settings chosen, bool is_preconditioner, bool with_nullspace);

    [[nodiscard]] const hornbeam_executor* executor() const { return executor_; }
    [[nodiscard]] const hornbeam_executor* host() const { return hornbeam_executor_master(executor_); }
    [[nodiscard]] const hornbeam_matrix* matrix() const { return matrix_->matrix(); }
    /// Null if it is the matrix.
    [[nodiscard]] const hornbeam_matrix* preconditioner_matrix() const {
        return second_ ? second_->matrix() : nullptr;
    }
    [[nodiscard]] bool has_nullspace() const { return nullspace_.columns > 0; }

    /// Prints the executor and, of a solver that is not null, the method in use.
    void view(PetscViewer viewer, hornbeam_solver* solver) const;

    Settings settings;
    Table<PetscReal> coordinates;  ///< By rows.

private:
    bool is_current_ = false;
    Executor executor_;
    std::optional<MatCopy> matrix_;
    std::optional<MatCopy> second_;
    PetscInt block_size_ = 1;
    Table<PetscScalar> nullspace_;  ///< By columns, as is the next.
    Table<PetscScalar> near_nullspace_;
    std::pair<PetscObjectId, PetscObjectId> basis_ids_;
};

/// The SetUp of a PC whose type is "hornbeam".
SetUp& set_up_of(PC pc);

}  // namespace hornbeam::plugin
