#pragma once

#include <vector>

#include "plugins/petsc/calls.hpp"

namespace hornbeam::plugin {

/// In rising order.
enum class Change { none, values, pattern };

/// The communicator of a Mat, or MPI_COMM_NULL if it has one rank.
MPI_Comm ranks_of(Mat mat);

/// A Mat as one of Hornbeam's matrices: a copy of this rank's rows, or if it has no entries a callback.
class MatCopy {
public:
    MatCopy(const hornbeam_executor* host, Mat mat);
    MatCopy(const MatCopy&) = delete;
    MatCopy& operator=(const MatCopy&) = delete;
    ~MatCopy() = default;

    /// Takes the values of `mat`, which may be another Mat. After Change::pattern, this copy is of no use.
    Change follow(Mat mat);

    [[nodiscard]] const hornbeam_matrix* matrix() const { return matrix_; }

private:
    void view_rows(const hornbeam_executor* host);
    void call_back(const hornbeam_executor* host);
    int multiply(const hornbeam_array& x, const hornbeam_array& y, bool adjoint) const;

    Mat mat_;
    PetscObjectId id_ = 0;
    std::vector<std::int64_t> row_ptrs_{0};
    std::vector<PetscInt> col_idxs_;
    std::vector<PetscScalar> values_;
    OwnedVec x_, y_;  ///< For the callback.
    Matrix matrix_;
};

}  // namespace hornbeam::plugin
