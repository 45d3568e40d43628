#include "core/solver/auto/matrix_summary.hpp"

#include "core/base/instantiate.hpp"
#include "core/solver/auto/floating_parts.hpp"

namespace hornbeam::detail {
namespace {

bool is_nearly_dominant(const MatrixProperties& properties, Index rows) {
    return properties.weak <= rows / 10;
}

/// Most matrices have dominant rows and no empty one, and are spared this pass.
template <class T>
RowCounts count_rows(System<T>& system, Index rows) {
    if (system.stored() == nullptr) return {};
    const MatrixProperties& properties = system.analysis().properties();
    const bool is_symmetric = properties.hermitian || properties.symmetric;
    const bool may_float = is_symmetric && properties.dominant == 0;
    const bool may_conserve = properties.has_one_sign() && !is_nearly_dominant(properties, rows);
    if (!may_float && !may_conserve && !system.analysis().may_have_empty_rows()) return {};
    const RowCounts own = FloatingKernels<T>::of(system.backend()).count_rows(system.stored()->data());
    const Ranks ranks = system.ranks();
    return {may_float ? ranks.total(own.balanced) : 0, ranks.total(own.empty),
            may_conserve ? ranks.total(own.nearly_balanced) : 0};
}

}  // namespace

template <class T>
MatrixSummary summary_of(System<T>& system, System<T>& preconditioner_system) {
    const Ranks ranks = system.ranks();
    const Index rows = ranks.total(system.size().rows);
    const RowCounts counts = count_rows(system, rows);
    const auto without_empty_rows = [&](System<T>& matrix) {
        MatrixProperties properties = matrix.analysis().properties();
        properties.zero = std::max<Index>(properties.zero - counts.empty, 0);
        return properties;
    };
    const MatrixProperties a = without_empty_rows(system);
    const MatrixProperties p = without_empty_rows(preconditioner_system);
    const CsrMatrix<T>* stored = preconditioner_system.stored();
    const bool hermitian = a.hermitian && p.hermitian;
    const bool may_have_cells =
        stored != nullptr && rows > small_rows && p.finite && !p.hermitian && !p.symmetric;
    return {.rows = rows,
            .entries = stored != nullptr ? std::optional(ranks.total(stored->values().size())) : std::nullopt,
            .value_bytes = sizeof(T),
            .is_complex = is_complex<T>,
            .has_diagonal = preconditioner_system.unpacked().traits().has_diagonal,
            .ranks = ranks.size(),
            .is_distributed = static_cast<bool>(ranks),
            .finite = a.finite && p.finite,
            .hermitian = hermitian,
            .complex_symmetric = !hermitian && a.symmetric && p.symmetric,
            .one_sign = a.has_one_sign() && p.has_one_sign(),
            .full_diagonal = p.zero == 0,
            .is_shuffled = stored != nullptr && !p.hermitian && !p.symmetric && 10 * p.zero > 9 * rows,
            .dominant = p.dominant == rows,
            .nearly_dominant = is_nearly_dominant(p, rows),
            .conserves = 4 * counts.nearly_balanced > 3 * rows,
            .floats = (counts.balanced > 0 && counts.balanced + counts.empty == rows) ||
                      (a.zero > 0 && (a.hermitian || a.symmetric) && FloatingParts<T>::find_pressure(system)),
            .cells = may_have_cells ? physics_of(preconditioner_system) : CellPhysics{}};
}

#define HB_SUMMARY_OF(V) template MatrixSummary summary_of(System<Native<V>>&, System<Native<V>>&)
HB_FOR_EACH_VALUE(HB_SUMMARY_OF);

}  // namespace hornbeam::detail
