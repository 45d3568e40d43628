#include "core/solver/matrices.hpp"

#include "core/base/instantiate.hpp"
#include "core/base/options/visit.hpp"
#include "core/solver/factory.hpp"
#include "hornbeam/amg.hpp"
#include "hornbeam/preconditioners.hpp"

namespace hornbeam::detail {

template <class T>
Matrices<T>::Matrices(const Executor& exec, const OperatorPointer<T>& matrix,
                      const OperatorPointer<T>& preconditioner_matrix, const SolverOptions& options,
                      const TransferListener& listener)
    : OperatorNode(Sharing::concurrent) {
    Packing packing{};
    Values values{};
    visit_held<Methods>(options, [&](const auto& held) {
        packing = held.packing;
        values = held.values;
    });
    // Refinement takes too few products to repay a packed copy.
    if (options.get_if<Direct>() != nullptr) packing = Packing::none;
    // So does least squares with factors, which Auto mostly takes. But Auto may come to a plain Lsmr.
    const bool fits_by_factors = options.get_if<Lsmr>() != nullptr
                                     ? options.preconditioner().get_if<Direct>() != nullptr
                                     : options.get_if<Auto>() != nullptr &&
                                           matrix->communicator() == nullptr &&
                                           matrix->size().rows != matrix->size().columns;
    if (fits_by_factors && Access::backend(exec).tuning().has_quick_plain_products) packing = Packing::none;
    const Ordering ordering = ordering_of_solve(options);
    const auto take = [&](const OperatorPointer<T>& source) -> Ordered {
        const auto given = std::make_shared<System<T>>(exec, source, packing, values, listener);
        if (ordering == Ordering::natural) return {given};
        given->require_whole("an ordering of the solve");
        if (!order_.rows) order_ = find_transform(*given, {ordering});
        return {given, transformed(given, order_)};
    };
    matrix_ = take(matrix);
    preconditioner_ = preconditioner_matrix == matrix ? matrix_ : take(preconditioner_matrix);
}

template <class T>
void Matrices<T>::Ordered::update() const {
    given->update();
    if (reordered) reordered->refill();
}

template <class T>
void Matrices<T>::update() {
    needs_update_ = true;
    matrix_.update();
    needs_update_ = false;
}

template <class T>
void Matrices<T>::update_preconditioner_system() const {
    if (preconditioner_.given != matrix_.given) preconditioner_.update();
}

template <class T>
void Matrices<T>::prepare(Index columns) {
    if (!order_.rows) return;
    for (MultiVector<T>* vectors : {&b_, &x_})
        reserve(*vectors, given().backend(), {given().size().rows, columns});
}

template <class T>
void Matrices<T>::in_order(
    MultiVectorView<const T> b, MultiVectorView<T> x, bool reads_x,
    const std::function<void(MultiVectorView<const T>, MultiVectorView<T>)>& work) const {
    if (!order_.rows) return work(b, x);
    const TransformKernels<T>& kernels = TransformKernels<T>::of(given().stored()->backend());
    const AxisMap axis = order_.rows->axis();
    kernels.pass({axis, true, false}, b, b_.view());
    if (reads_x) kernels.pass({axis, true, false}, x, x_.view());
    work(b_.view(), x_.view());
    kernels.pass({axis, false, false}, x_.view(), x);
}

HB_INSTANTIATE_NATIVE(Matrices);

}  // namespace hornbeam::detail
