#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/base/traps.hpp"
#include "core/matrix/operator/as_complex.hpp"

namespace hornbeam {

void detail::require_partition(PartitionKey given, PartitionKey wanted, std::string_view what) {
    if (given == 0 || wanted == 0 || given == wanted) return;
    throw InvalidInput(std::string(what) +
                       " has another partition than it needs here, so its rows would be taken for others");
}

void detail::refuse_empty_handle() {
    throw InvalidInput("this handle is empty, or was moved from; assign it a value, as from make_solver()");
}

namespace {

template <Value V>
bool is_ready_for(const detail::Backend& backend, const Dense<V>& argument) {
    return &detail::backend_of(argument.executor()) == &backend &&
           detail::has_contiguous_columns(argument.size(), argument.strides());
}

/// Checks a user's x and y for the operator or its adjoint, and runs `work` on them where the operator lives.
template <class T, Value V, class Work>
void with_arguments(detail::Operator<T>& op, bool adjoint, const Dense<V>& x, const Dense<V>& y, bool reads_y,
                    Work work) {
    const Size size = adjoint ? Size{op.size().columns, op.size().rows} : op.size();
    const detail::PartitionKeys partitions = adjoint ? op.partitions().transposed() : op.partitions();
    detail::require_partition(detail::Access::partition_key(x), partitions.columns, "x");
    detail::require_partition(detail::Access::partition_key(y), partitions.rows, "y");
    detail::require_size(x.size(), {size.columns, x.columns()}, "x");
    detail::require_size(y.size(), {size.rows, x.columns()}, "y");
    detail::require_apart(x, y, "x and y");
    op.ranks().require_same(2 * x.columns() + (adjoint ? 1 : 0), "their products or the number of columns");
    detail::Claims claims;
    op.claim(claims);
    detail::Backend& backend = op.backend();
    // The stages would do no more than this, at a cost that a small product notices.
    if (x.columns() > 0 && is_ready_for(backend, x) && is_ready_for(backend, y)) {
        work(detail::MultiVectorView<const T>{detail::native(x.data()), x.size(), x.strides().column},
             detail::MultiVectorView<T>{detail::native(y.mutable_data()), y.size(), y.strides().column});
        return;
    }
    op.arguments().with_one([&](auto& stages) {
        const detail::MultiVectorView<T> output = stages.y.write(backend, y, reads_y, "y", {});
        if (x.columns() == 0) return;
        work(stages.x.read(backend, x, "x", {}), output);
        stages.y.write_back(backend, y, "y", {});
        detail::hand_over(backend, detail::backend_of(x.executor()));
    });
}

}  // namespace

template <Value V>
const Executor& LinOp<V>::executor() const {
    return implementation().executor();
}

template <Value V>
Size LinOp<V>::size() const {
    return implementation().size();
}

template <Value V>
void LinOp<V>::apply(V alpha, const Dense<V>& x, V beta, const Dense<V>& y) const {
    const auto work = [&](auto input, auto output) {
        implementation().apply_scaled(detail::to_native(alpha), input, detail::to_native(beta), output);
    };
    const auto call = [&] { with_arguments(implementation(), false, x, y, beta != V{0}, work); };
    implementation().ranks().together(std::cref(call));
}

template <Value V>
bool LinOp<V>::has_adjoint() const {
    return implementation().has_adjoint();
}

template <Value V>
void LinOp<V>::apply_adjoint(const Dense<V>& x, const Dense<V>& y) const {
    if (!has_adjoint()) {
        throw Unsupported(
            "this operator has no adjoint; a Csr has one, and make_operator takes .apply_adjoint");
    }
    const detail::Ranks ranks = implementation().ranks();
    ranks.together([&] {
        with_arguments(implementation(), true, x, y, false, [&](auto input, auto output) {
            implementation().prepare_adjoint(x.columns());
            ranks.steadily([&] { implementation().apply_adjoint(input, output); });
        });
    });
}

template <Value V>
bool LinOp<V>::has_diagonal() const {
    return implementation().traits().has_diagonal;
}

template <Value V>
Dense<V> LinOp<V>::diagonal() const {
    const detail::HeldTraps held;
    if (!has_diagonal()) {
        throw Unsupported(
            "this operator has no diagonal; a Csr has one, unless its rows and columns have different "
            "partitions, and make_operator takes .diagonal");
    }
    const Array<V> entries = detail::uninitialized_array<V>(executor(), std::min(rows(), columns()));
    implementation().write_diagonal(detail::native(entries.mutable_data()));
    return Dense<V>(entries);
}

template <Value R>
    requires std::floating_point<R>
LinOp<std::complex<R>> as_complex(const LinOp<R>& real_operator) {
    return detail::Access::wrap<LinOp<std::complex<R>>>(
        std::make_shared<detail::AsComplex<R>>(detail::Access::implementation(real_operator)));
}

HB_INSTANTIATE_PUBLIC(LinOp);
template LinOp<std::complex<float>> as_complex(const LinOp<float>&);
template LinOp<std::complex<double>> as_complex(const LinOp<double>&);

}  // namespace hornbeam
