#pragma once

// PETSc reports errors by codes, and the plug-in by exceptions. These translate, both ways.

#include <petscksp.h>

#include "plugins/handles.hpp"

namespace hornbeam::plugin {

#ifdef PETSC_USE_COMPLEX
inline constexpr hornbeam_type scalar_type =
    sizeof(PetscReal) == 8 ? HORNBEAM_COMPLEX_DOUBLE : HORNBEAM_COMPLEX_FLOAT;
#else
inline constexpr hornbeam_type scalar_type = sizeof(PetscReal) == 8 ? HORNBEAM_DOUBLE : HORNBEAM_FLOAT;
#endif
static_assert(sizeof(PetscReal) == 8 || sizeof(PetscReal) == 4,
              "PETSc must be of single or double precision");

struct PetscFailure {
    PetscErrorCode code;
};

/// For each call into PETSc.
inline void petsc(PetscErrorCode code) {
    if (code != 0) throw PetscFailure{code};
}

template <class Object>
PetscObject as_object(Object object) {
    return reinterpret_cast<PetscObject>(object);
}

/// For each call from PETSc.
template <class Object, class Work>
PetscErrorCode for_petsc(Object object, Work work) noexcept {
    try {
        work();
        return PetscErrorCode{};
    } catch (const PetscFailure& failure) {
        return failure.code;
    } catch (const std::exception& error) {
        return PetscError(PetscObjectComm(as_object(object)), __LINE__, "hornbeam", __FILE__, PETSC_ERR_LIB,
                          PETSC_ERROR_INITIAL, "Hornbeam: %s", error.what());
    }
}

template <class Object>
bool has_type(Object object, const char* type) {
    PetscBool same = PETSC_FALSE;
    petsc(PetscObjectTypeCompare(as_object(object), type, &same));
    return same == PETSC_TRUE;
}

inline bool is_ascii(PetscViewer viewer) { return has_type(viewer, PETSCVIEWERASCII); }

/// This rank's entries of a Vec, for as long as it lives.
class VecArray {
public:
    enum class Use { read, write };

    VecArray(const hornbeam_executor* host, Vec vec, Use use) : vec_(vec), use_(use) {
        PetscInt size = 0;
        petsc(VecGetLocalSize(vec, &size));
        petsc(use == Use::read ? VecGetArrayRead(vec, const_cast<const PetscScalar**>(&data_))
                               : VecGetArray(vec, &data_));
        array_ = hornbeam_array_of(host, data_, scalar_type, use == Use::read ? 1 : 0, size);
    }
    VecArray(const VecArray&) = delete;
    VecArray& operator=(const VecArray&) = delete;
    ~VecArray() {
        static_cast<void>(use_ == Use::read
                              ? VecRestoreArrayRead(vec_, const_cast<const PetscScalar**>(&data_))
                              : VecRestoreArray(vec_, &data_));
    }

    operator hornbeam_array() const { return array_; }
    [[nodiscard]] PetscScalar* begin() const { return data_; }
    [[nodiscard]] PetscScalar* end() const { return data_ + array_.rows; }

private:
    Vec vec_;
    Use use_;
    PetscScalar* data_ = nullptr;
    hornbeam_array array_{};
};

using OwnedVec = std::shared_ptr<_p_Vec>;

inline OwnedVec owned(Vec vec) {
    return {vec, [](Vec made) { static_cast<void>(VecDestroy(&made)); }};
}

/// Calls `map(in, out)` on the arrays of two vectors. PETSc's transpose is the conjugate of an adjoint.
template <class Map>
void map_vectors(const hornbeam_executor* host, Vec in, Vec out, bool is_transposed, Map map) {
    const bool conjugates = is_transposed && scalar_type >= HORNBEAM_COMPLEX_FLOAT;
    OwnedVec conjugate;
    if (conjugates) {
        Vec copy = nullptr;
        petsc(VecDuplicate(in, &copy));
        conjugate = owned(copy);
        petsc(VecCopy(in, copy));
        petsc(VecConjugate(copy));
        petsc(VecConjugate(out));
        in = copy;
    }
    map(VecArray(host, in, VecArray::Use::read), VecArray(host, out, VecArray::Use::write));
    if (conjugates) petsc(VecConjugate(out));
}

PetscErrorCode create_ksp(KSP ksp);
PetscErrorCode create_pc(PC pc);
PetscErrorCode create_factor(Mat matrix, MatFactorType kind, Mat* factor);

}  // namespace hornbeam::plugin
