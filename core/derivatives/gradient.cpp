#include "hornbeam/gradient.hpp"

#include <fmt/core.h>

#include "core/assembly/assembly_kernels.hpp"
#include "core/assembly/local.hpp"
#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/base/traps.hpp"
#include "core/distributed/distributed_matrix.hpp"
#include "core/matrix/packed/packed_matrix.hpp"
#include "core/solver/solver_base.hpp"

namespace hornbeam {
namespace detail {
namespace {

template <Value V>
std::shared_ptr<StoredMatrix<Native<V>>> checked_for_gradient(
    const std::shared_ptr<Operator<Native<V>>>& source, const Dense<V>& x, const Dense<V>& b_gradient,
    const Array<V>& gradient) {
    if (dynamic_cast<const DistributedCsr<Native<V>>*>(source.get()) != nullptr)
        throw Unsupported("there is no gradient with respect to the values of a distributed matrix");
    const auto matrix = stored_matrix_of(source);
    if (!matrix) throw Unsupported("this operator stores no values to take a gradient with respect to");
    if (matrix->value_parts().size() > 1)
        throw Unsupported("a gradient needs the values in one array, and an LDU view has three");
    if (matrix->size().rows != matrix->size().columns)
        throw Unsupported("a gradient through a solve needs a square matrix");
    require_size(x.size(), {matrix->size().columns, x.columns()}, "x");
    require_size(b_gradient.size(), x.size(), "the gradient of b");
    if (gradient.size() != matrix->values().size()) {
        throw InvalidInput(fmt::format("the matrix has {} values, but their gradient has room for {}",
                                       matrix->values().size(), gradient.size()));
    }
    static_cast<void>(gradient.mutable_data());
    for (const Dense<V>& other : {x, b_gradient, Dense<V>(matrix->values())})
        require_apart(Dense<V>(gradient), other, "the gradient of the values and another argument");
    return matrix;
}

template <Value V>
void write_gradient(const StoredMatrix<Native<V>>& matrix, const Dense<V>& x, const Dense<V>& b_gradient,
                    const Array<V>& gradient) {
    const HeldTraps held;
    const Executor& exec = matrix.executor();
    const Local right(exec, x);
    const Local left(exec, b_gradient);
    const Local result(exec, gradient, Intent::update);
    const ValueMap* map = matrix.map();
    const Buffer<Native<V>> entries(matrix.backend(), map != nullptr ? map->entries : 0);
    const AssemblyKernels<Native<V>>& kernels = AssemblyKernels<Native<V>>::of(matrix.backend());
    Native<V>* values = native(result->mutable_data());
    kernels.outer_product(matrix.structure().view(), read_view(*left), read_view(*right),
                          map != nullptr ? entries.data() : values);
    if (map != nullptr) kernels.spread(*map, entries.data(), values);
    exec.synchronize();
}

}  // namespace
}  // namespace detail

template <Value V>
SolveResult solve_gradient(const Solver<V>& solver, const Dense<V>& x, const Dense<V>& x_gradient,
                           const Dense<V>& b_gradient,
                           const std::type_identity_t<std::optional<Array<V>>>& values_gradient,
                           const Stop& stop) {
    using namespace detail;
    require_size(x_gradient.size(), {solver.rows(), x.columns()}, "the gradient of x");
    require_size(b_gradient.size(), {solver.columns(), x.columns()}, "the gradient of b");
    require_apart(b_gradient, x_gradient, "the gradients of b and x");
    require_apart(b_gradient, x, "the gradient of b, and x");
    const auto source = state_of(solver).sources().first;
    const auto matrix =
        values_gradient ? checked_for_gradient(source, x, b_gradient, *values_gradient) : nullptr;
    b_gradient.fill(V{0});
    Stop own = stop;
    own.absolute_tolerance = stop.absolute_tolerance.value_or(0);
    SolveResult result = solver.solve_adjoint(x_gradient, b_gradient, own);
    if (matrix) write_gradient(*matrix, x, b_gradient, *values_gradient);
    return result;
}

template <Value V>
void write_values_gradient(const LinOp<V>& matrix, const Dense<V>& x, const Dense<V>& b_gradient,
                           const Array<V>& values_gradient) {
    using namespace detail;
    write_gradient(*checked_for_gradient(Access::implementation(matrix), x, b_gradient, values_gradient), x,
                   b_gradient, values_gradient);
}

#define HB_GRADIENTS(V)                                                                                      \
    template SolveResult solve_gradient(const Solver<V>&, const Dense<V>&, const Dense<V>&, const Dense<V>&, \
                                        const std::optional<Array<V>>&, const Stop&);                        \
    template void write_values_gradient(const LinOp<V>&, const Dense<V>&, const Dense<V>&, const Array<V>&)
HB_FOR_EACH_VALUE(HB_GRADIENTS);

}  // namespace hornbeam
