#include "plugins/petsc/set_up.hpp"

#include <petsc/private/petscimpl.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace hornbeam::plugin {
namespace {

Table<PetscScalar> basis_of(const hornbeam_executor* host, MatNullSpace space, Mat mat) {
    if (space == nullptr) return {};
    PetscBool has_constant = PETSC_FALSE;
    PetscInt count = 0;
    const Vec* vectors = nullptr;
    PetscInt rows = 0;
    petsc(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
    petsc(MatGetLocalSize(mat, nullptr, &rows));
    Table<PetscScalar> basis{{}, rows, count + (has_constant == PETSC_TRUE ? 1 : 0)};
    if (has_constant == PETSC_TRUE) basis.entries.assign(rows, 1);
    for (PetscInt k = 0; k < count; ++k) {
        const VecArray vector(host, vectors[k], VecArray::Use::read);
        basis.entries.insert(basis.entries.end(), vector.begin(), vector.end());
    }
    return basis;
}

PetscObjectId id_of(MatNullSpace space) { return space == nullptr ? 0 : as_object(space)->id; }

Executor executor_for(const std::string& name, Mat mat) {
    PetscInt rows = 0;
    petsc(MatGetSize(mat, &rows, nullptr));
    PetscBool has_info = PETSC_FALSE;
    petsc(MatHasOperation(mat, MATOP_GETINFO, &has_info));
    MatInfo info{};
    if (has_info == PETSC_TRUE) petsc(MatGetInfo(mat, MAT_GLOBAL_SUM, &info));
    return plugin::executor_for(name, ranks_of(mat), rows, static_cast<std::int64_t>(info.nz_used));
}

}  // namespace

void SetUp::read_options(PetscObject object, const char* prefix, const std::string& kind) {
    const std::string start = '-' + std::string(prefix == nullptr ? "" : prefix) + kind + "_hornbeam_";
    const std::string before = settings.solver_json() + settings.get("executor");
    char* listed = nullptr;
    petsc(PetscOptionsGetAll(object->options, &listed));
    std::istringstream words(listed);
    petsc(PetscFree(listed));
    for (std::string name; words >> name;) {
        if (strncasecmp(name.c_str(), start.c_str(), start.size()) != 0) continue;
        const char* value = nullptr;
        PetscBool is_set = PETSC_FALSE;
        petsc(PetscOptionsFindPair(object->options, nullptr, name.c_str(), &value, &is_set));
        settings.set(name.substr(start.size()), value == nullptr ? "true" : value);
    }
    if (settings.solver_json() + settings.get("executor") != before) forget();
}

Change SetUp::follow(Mat matrix, Mat preconditioner_matrix) {
    const bool has_second = preconditioner_matrix != matrix;
    MatNullSpace nullspace = nullptr;
    MatNullSpace near_nullspace = nullptr;
    petsc(MatGetNullSpace(matrix, &nullspace));
    petsc(MatGetNearNullSpace(preconditioner_matrix, &near_nullspace));
    if (near_nullspace == nullptr) petsc(MatGetNearNullSpace(matrix, &near_nullspace));
    const std::pair ids{id_of(nullspace), id_of(near_nullspace)};
    if (is_current_ && second_.has_value() == has_second && ids == basis_ids_) {
        const Change first = matrix_->follow(matrix);
        const Change change = second_ ? std::max(first, second_->follow(preconditioner_matrix)) : first;
        if (change != Change::pattern) return change;
    }
    forget();
    executor_ = executor_for(settings.get("executor"), preconditioner_matrix);
    matrix_.emplace(host(), matrix);
    second_.reset();
    if (has_second) second_.emplace(host(), preconditioner_matrix);
    petsc(MatGetBlockSize(preconditioner_matrix, &block_size_));
    nullspace_ = basis_of(host(), nullspace, matrix);
    near_nullspace_ = basis_of(host(), near_nullspace, matrix);
    basis_ids_ = ids;
    is_current_ = true;
    return Change::pattern;
}

Options SetUp::options_with_hints(Settings chosen, bool is_preconditioner, bool with_nullspace) {
    constexpr PetscInt largest_block = 32;
    const auto is = [&](const std::string& path, const char* method) {
        return chosen.get(path) == method || chosen.get(path + ".method") == method;
    };
    chosen.set_default("method", "auto");
    const bool is_outermost = is("method", "auto") || is("method", "amg");
    if (block_size_ > 1 && block_size_ <= largest_block && (is_outermost || is("preconditioner", "amg")))
        chosen.set_default(is_outermost ? "block_size" : "preconditioner.block_size",
                           std::to_string(block_size_));
    const std::string json = is_preconditioner ? chosen.preconditioner_json() : chosen.solver_json();
    Options options = Options::from(hornbeam_options_create, json.c_str());

    // A method that has no such field refuses the array, and goes without.
    const auto offer = [&](const char* field, auto& table, hornbeam_type type, bool is_by_rows) {
        if (table.columns == 0) return false;
        const hornbeam_array array{host(),
                                   table.entries.data(),
                                   type,
                                   1,
                                   table.rows,
                                   table.columns,
                                   is_by_rows ? table.columns : 1,
                                   is_by_rows ? 1 : std::max<std::int64_t>(table.rows, 1)};
        return hornbeam_options_set_array(options, field, array) == HORNBEAM_SUCCESS;
    };
    if (with_nullspace) offer("nullspace", nullspace_, scalar_type, false);
    if (!offer("near_nullspace", near_nullspace_, scalar_type, false) && coordinates.columns > 1)
        offer("coordinates", coordinates, sizeof(PetscReal) == 8 ? HORNBEAM_DOUBLE : HORNBEAM_FLOAT, true);
    return options;
}

void SetUp::view(PetscViewer viewer, hornbeam_solver* solver) const {
    if (!is_ascii(viewer) || !matrix_) return;
    petsc(PetscViewerASCIIPrintf(viewer, "  Hornbeam %s on %s\n", hornbeam_version(),
                                 hornbeam_executor_description(executor_)));
    petsc(PetscViewerASCIIPrintf(
        viewer, "  block size %d, null vectors %d, near-null vectors %d, coordinate axes %d\n",
        static_cast<int>(block_size_), static_cast<int>(nullspace_.columns),
        static_cast<int>(near_nullspace_.columns), static_cast<int>(coordinates.columns)));
    if (solver == nullptr) return;
    const char* text = nullptr;
    check(hornbeam_solver_describe(solver, HORNBEAM_DECISION, &text));
    petsc(PetscViewerASCIIPrintf(viewer, "  %s\n", text));
}

}  // namespace hornbeam::plugin
