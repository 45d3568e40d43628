#include "plugins/petsc/mat_copy.hpp"

#include <petsc/private/petscimpl.h>

#include <algorithm>
#include <string_view>

namespace hornbeam::plugin {
namespace {

/// These hold entries, but do not give whole rows.
bool needs_conversion(Mat mat) {
    MatType type = nullptr;
    petsc(MatGetType(mat, &type));
    return std::string_view(type).ends_with("sbaij") || has_type(mat, MATNEST) || has_type(mat, MATIS);
}

bool has_entries(Mat mat) {
    if (has_type(mat, MATNEST)) {
        PetscInt rows = 0;
        PetscInt columns = 0;
        Mat** blocks = nullptr;
        petsc(MatNestGetSubMats(mat, &rows, &columns, &blocks));
        const auto is_stored = [](Mat block) { return block == nullptr || has_entries(block); };
        return std::all_of(blocks, blocks + rows,
                           [&](Mat* row) { return std::all_of(row, row + columns, is_stored); });
    }
    PetscBool has_rows = PETSC_FALSE;
    petsc(MatHasOperation(mat, MATOP_GET_ROW, &has_rows));
    return has_rows == PETSC_TRUE || needs_conversion(mat);
}

/// Calls `visit(local row, length, columns, values)`.
template <class Visit>
void for_each_row(Mat mat, Visit visit) {
    std::shared_ptr<_p_Mat> converted;
    if (needs_conversion(mat)) {
        Mat rows = nullptr;
        petsc(MatConvert(mat, MATAIJ, MAT_INITIAL_MATRIX, &rows));
        converted.reset(rows, [](Mat made) { static_cast<void>(MatDestroy(&made)); });
        mat = rows;
    }
    PetscInt first = 0;
    PetscInt end = 0;
    petsc(MatGetOwnershipRange(mat, &first, &end));
    for (PetscInt row = first; row < end; ++row) {
        PetscInt length = 0;
        const PetscInt* columns = nullptr;
        const PetscScalar* values = nullptr;
        petsc(MatGetRow(mat, row, &length, &columns, &values));
        visit(row - first, length, columns, values);
        petsc(MatRestoreRow(mat, row, &length, &columns, &values));
    }
}

std::pair<PetscInt, PetscInt> local_size_of(Mat mat) {
    std::pair<PetscInt, PetscInt> size;
    petsc(MatGetLocalSize(mat, &size.first, &size.second));
    return size;
}

}  // namespace

MPI_Comm ranks_of(Mat mat) {
    MPI_Comm comm = PetscObjectComm(as_object(mat));
    int ranks = 1;
    MPI_Comm_size(comm, &ranks);
    return ranks > 1 ? comm : MPI_COMM_NULL;
}

MatCopy::MatCopy(const hornbeam_executor* host, Mat mat) : mat_(mat), id_(as_object(mat)->id) {
    if (has_entries(mat)) {
        view_rows(host);
    } else {
        call_back(host);
    }
}

void MatCopy::view_rows(const hornbeam_executor* host) {
    if (MatInfo info{}; !needs_conversion(mat_)) {
        petsc(MatGetInfo(mat_, MAT_LOCAL, &info));
        col_idxs_.reserve(static_cast<std::size_t>(info.nz_used));
        values_.reserve(static_cast<std::size_t>(info.nz_used));
    }
    for_each_row(mat_,
                 [&](PetscInt /*row*/, PetscInt length, const PetscInt* columns, const PetscScalar* values) {
                     col_idxs_.insert(col_idxs_.end(), columns, columns + length);
                     values_.insert(values_.end(), values, values + length);
                     row_ptrs_.push_back(std::ssize(values_));
                 });
    const auto array = [&](const auto& vector, hornbeam_type type) {
        return hornbeam_array_of(host, vector.data(), type, 0, std::ssize(vector));
    };
    const hornbeam_array row_ptrs = array(row_ptrs_, HORNBEAM_INT64);
    const hornbeam_array col_idxs = array(col_idxs_, sizeof(PetscInt) == 8 ? HORNBEAM_INT64 : HORNBEAM_INT32);
    const hornbeam_array values = array(values_, scalar_type);
    const auto [rows, columns] = local_size_of(mat_);
    MPI_Comm comm = ranks_of(mat_);
    if (comm == MPI_COMM_NULL) {
        matrix_ = Matrix::from(hornbeam_csr_view, rows, columns, row_ptrs, col_idxs, values, 0);
        return;
    }
    int is_square = rows == columns ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &is_square, 1, MPI_INT, MPI_MIN, comm);
    const auto of_rows = Partition::from(hornbeam_mpi_partition_create, comm, rows);
    const auto of_columns =
        is_square != 0 ? Partition() : Partition::from(hornbeam_mpi_partition_create, comm, columns);
    matrix_ = Matrix::from(hornbeam_mpi_csr_view_with, of_rows, of_columns, row_ptrs, col_idxs, values, 0);
}

void MatCopy::call_back(const hornbeam_executor* host) {
    Vec x = nullptr;
    Vec y = nullptr;
    petsc(MatCreateVecs(mat_, &x, &y));
    x_ = owned(x);
    y_ = owned(y);
    PetscBool has_transpose = PETSC_FALSE;
    petsc(MatHasOperation(mat_, MATOP_MULT_TRANSPOSE, &has_transpose));
    hornbeam_callbacks callbacks{};
    callbacks.context = this;
    callbacks.apply = [](void* self, const hornbeam_array* in, const hornbeam_array* out) {
        return static_cast<MatCopy*>(self)->multiply(*in, *out, false);
    };
    if (has_transpose == PETSC_TRUE) {
        callbacks.apply_adjoint = [](void* self, const hornbeam_array* in, const hornbeam_array* out) {
            return static_cast<MatCopy*>(self)->multiply(*in, *out, true);
        };
    }
    const auto [rows, columns] = local_size_of(mat_);
    matrix_ = Matrix::from(hornbeam_operator_create, host, scalar_type, rows, columns, &callbacks);
    if (MPI_Comm comm = ranks_of(mat_); comm != MPI_COMM_NULL)
        matrix_ = Matrix::from(hornbeam_mpi_operator_create,
                               Partition::from(hornbeam_mpi_partition_create, comm, rows), matrix_);
}

int MatCopy::multiply(const hornbeam_array& x, const hornbeam_array& y, bool adjoint) const {
    Vec in = (adjoint ? y_ : x_).get();
    Vec out = (adjoint ? x_ : y_).get();
    return for_petsc(mat_, [&] {
        check(hornbeam_copy(x, VecArray(x.where, in, VecArray::Use::write)));
        petsc(adjoint ? MatMultHermitianTranspose(mat_, in, out) : MatMult(mat_, in, out));
        check(hornbeam_copy(VecArray(y.where, out, VecArray::Use::read), y));
    });
}

// PETSc's count of changes misses those in a nest's blocks, and in arrays that the program owns. So the
// entries are compared.
Change MatCopy::follow(Mat mat) {
    const bool is_same_object = std::exchange(id_, as_object(mat)->id) == as_object(mat)->id;
    mat_ = mat;
    if (x_ || !has_entries(mat)) return is_same_object && x_ ? Change::none : Change::pattern;

    Change change = local_size_of(mat).first + 1 == std::ssize(row_ptrs_) ? Change::none : Change::pattern;
    for_each_row(mat, [&](PetscInt row, PetscInt length, const PetscInt* columns, const PetscScalar* values) {
        if (change == Change::pattern) return;
        PetscScalar* own = values_.data() + row_ptrs_[row];
        if (!std::equal(columns, columns + length, col_idxs_.data() + row_ptrs_[row],
                        col_idxs_.data() + row_ptrs_[row + 1])) {
            change = Change::pattern;
        } else if (change == Change::values || !std::equal(values, values + length, own)) {
            change = Change::values;
            std::copy_n(values, length, own);
        }
    });
    int greatest = static_cast<int>(change);
    MPI_Allreduce(MPI_IN_PLACE, &greatest, 1, MPI_INT, MPI_MAX, PetscObjectComm(as_object(mat)));
    return static_cast<Change>(greatest);
}

}  // namespace hornbeam::plugin
