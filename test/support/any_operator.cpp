#include "test/support/any_operator.hpp"

#include <stdexcept>

namespace hornbeam::test {

void AnyOperator::check_type(ValueType wanted) const {
    if (wanted != type_) throw std::logic_error("the test takes an operator for one of " + wanted.name());
}

Executor AnyOperator::executor() const {
    return type_.visit([&]<class V>() { return as<LinOp<V>>().executor(); });
}

Size AnyOperator::size() const {
    return type_.visit([&]<class V>() { return as<LinOp<V>>().size(); });
}

void AnyOperator::apply(Scalar alpha, const AnyDense& x, Scalar beta, const AnyDense& y) const {
    type_.visit(
        [&]<class V>() { as<LinOp<V>>().apply(narrow<V>(alpha), x.as<V>(), narrow<V>(beta), y.as<V>()); });
}

Block AnyOperator::diagonal() const {
    return type_.visit([&]<class V>() -> AnyDense { return as<LinOp<V>>().diagonal(); }).read();
}

Block AnyOperator::times(const Block& x, Arrangement arrangement) const {
    const AnyDense y = poisoned(executor(), type_, {size().rows, x.size.columns}, arrangement);
    apply(1, {executor(), type_, x, arrangement}, 0, y);
    return y.read();
}

Block AnyOperator::adjoint_times(const Block& x, Arrangement arrangement) const {
    const AnyDense input(executor(), type_, x, arrangement);
    const AnyDense y = poisoned(executor(), type_, {size().columns, x.size.columns}, arrangement);
    type_.visit([&]<class V>() { as<LinOp<V>>().apply_adjoint(input.as<V>(), y.as<V>()); });
    return y.read();
}

Preconditioner AnyOperator::as_preconditioner() const {
    return type_.visit([&]<class V>() -> Preconditioner { return as<LinOp<V>>(); });
}

AnyPacked::AnyPacked(const Executor& exec, const AnyCsr& matrix, Packing packing)
    : AnyOperator(matrix.type().visit(
          [&]<class V>() -> AnyOperator { return pack(exec, matrix.as<Csr<V>>(), packing); })) {}

Layout AnyPacked::layout() const {
    return type().visit([&]<class V>() { return as<Packed<V>>().layout(); });
}

Index AnyPacked::bytes() const {
    return type().visit([&]<class V>() { return as<Packed<V>>().bytes(); });
}

void AnyPacked::refresh() const {
    type().visit([&]<class V>() { as<Packed<V>>().refresh(); });
}

AnySolver::AnySolver(const Executor& exec, const AnyOperator& matrix, const SolverOptions& options)
    : AnyOperator(matrix.type().visit(
          [&]<class V>() -> AnyOperator { return make_solver(exec, matrix.as<LinOp<V>>(), options); })) {}

SolveResult AnySolver::solve(const AnyDense& b, const AnyDense& x, const Stop& stop) const {
    return type().visit([&]<class V>() { return as<Solver<V>>().solve(b.as<V>(), x.as<V>(), stop); });
}

Solution AnySolver::solve_from(const Block& guess, const Block& b, const Stop& stop) const {
    const AnyDense x(executor(), type(), guess);
    SolveResult result = solve({executor(), type(), b}, x, stop);
    return {std::move(result), x.read()};
}

Solution AnySolver::solve(const Block& b, const Stop& stop) const {
    return solve_from(Block(Size{size().rows, b.size.columns}), b, stop);
}

void AnySolver::refresh() const {
    type().visit([&]<class V>() { as<Solver<V>>().refresh(); });
}

void AnySolver::rebuild() const {
    type().visit([&]<class V>() { as<Solver<V>>().rebuild(); });
}

void AnySolver::set_matrix(const AnyOperator& matrix) const {
    type().visit([&]<class V>() { as<Solver<V>>().set_matrix(matrix.as<LinOp<V>>()); });
}

void AnySolver::add_logger(const Logger& logger) const {
    type().visit([&]<class V>() { as<Solver<V>>().add_logger(logger); });
}

AnyOperator any_preconditioner(const Executor& exec, const AnyOperator& matrix,
                               const Preconditioner& options) {
    return matrix.type().visit(
        [&]<class V>() -> AnyOperator { return make_preconditioner(exec, matrix.as<LinOp<V>>(), options); });
}

AnyOperator callback(const Executor& where, ValueType type, Size size,
                     const std::function<Block(const Block&)>& function, const std::optional<Block>& diagonal,
                     const std::function<Block(const Block&)>& adjoint) {
    const auto applying = [](const std::function<Block(const Block&)>& f) {
        return [f](const AnyDense& x, const AnyDense& y) { y.write(f(x.read())); };
    };
    return type.visit([&]<class V>() -> AnyOperator {
        OperatorOptions<V> options;
        if (diagonal) options.diagonal = AnyDense(where, type, *diagonal).as<V>();
        if (adjoint) options.apply_adjoint = applying(adjoint);
        return make_operator<V>(where, size, applying(function), options);
    });
}

AnyOperator matrix_free(const Executor& where, ValueType type, const Matrix& matrix) {
    return callback(
        where, type, matrix.size(), [matrix](const Block& x) { return matrix * x; }, diagonal(matrix),
        [turned = adjoint(matrix)](const Block& x) { return turned * x; });
}

}  // namespace hornbeam::test
