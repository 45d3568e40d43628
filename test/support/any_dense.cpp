#include "test/support/any_dense.hpp"

#include <stdexcept>

namespace hornbeam::test {
namespace {

constexpr double frame_value = 7777;

template <Value V>
Dense<V> upload(const Executor& exec, const Block& block, Order order, Index margin) {
    const Size size{block.size.rows + 2 * margin, block.size.columns + 2 * margin};
    const Strides strides = strides_of(size, order);
    std::vector<V> entries(size.rows * size.columns, V(frame_value));
    for (Index j = 0; j < block.size.columns; ++j) {
        for (Index i = 0; i < block.size.rows; ++i) {
            entries[(i + margin) * strides.row + (j + margin) * strides.column] = narrow<V>(block(i, j));
        }
    }
    return {Array<V>(exec, entries), size, strides};
}

Block inside_of_frame(const Block& whole) {
    Block inside(Size{whole.size.rows - 2, whole.size.columns - 2});
    for (Index j = 0; j < whole.size.columns; ++j) {
        for (Index i = 0; i < whole.size.rows; ++i) {
            if (i > 0 && j > 0 && i <= inside.size.rows && j <= inside.size.columns) {
                inside(i - 1, j - 1) = whole(i, j);
            } else if (whole(i, j) != frame_value) {
                throw std::logic_error("something wrote outside a strided block");
            }
        }
    }
    return inside;
}

}  // namespace

Block ValueType::rounded(Block block) const {
    block.entries = visit([&]<class V>() { return widen(narrow<V>(block.entries)); });
    return block;
}

Matrix ValueType::rounded(Matrix matrix) const {
    matrix.values = visit([&]<class V>() { return widen(narrow<V>(matrix.values)); });
    return matrix;
}

AnyDense::AnyDense(const Executor& exec, ValueType type, const Block& block, Arrangement arrangement) {
    using enum Arrangement;
    const bool framed = arrangement == framed_columns || arrangement == framed_rows;
    const bool by_rows = arrangement == row_major || arrangement == framed_rows;
    const AnyDense whole = type.visit([&]<class V>() -> AnyDense {
        return upload<V>(exec, block, by_rows ? Order::row_major : Order::column_major, framed ? 1 : 0);
    });
    *this = whole;
    if (!framed) return;
    *this = type.visit([&]<class V>() -> AnyDense { return whole.as<V>().block(1, 1, block.size); });
    frame_ = std::make_shared<AnyDense>(whole);
}

void AnyDense::check_type(ValueType wanted) const {
    if (wanted != type_) throw std::logic_error("the test mixes " + type_.name() + " and " + wanted.name());
}

Block AnyDense::read() const {
    const AnyDense& whole = frame_ ? *frame_ : *this;
    Block block;
    type_.visit([&]<class V>() {
        block.size = whole.as<V>().size();
        block.entries = widen(whole.as<V>().to_vector());
    });
    return frame_ ? inside_of_frame(block) : block;
}

void AnyDense::write(const Block& block) const { copy_from({executor().master(), type_, block}); }

Executor AnyDense::executor() const {
    return type_.visit([&]<class V>() { return as<V>().executor(); });
}

Strides AnyDense::strides() const {
    return type_.visit([&]<class V>() { return as<V>().strides(); });
}

AnyDense AnyDense::clone(const Executor& exec, ValueType type) const {
    return type_.visit([&]<class From>() {
        return type.visit([&]<class To>() -> AnyDense {
            if constexpr (detail::ClonableAs<To, From>) return hornbeam::clone<To>(exec, as<From>());
            throw std::logic_error("the test clones complex values to real ones");
        });
    });
}

void AnyDense::fill(Scalar value) const {
    type_.visit([&]<class V>() { as<V>().fill(narrow<V>(value)); });
}

void AnyDense::copy_from(const AnyDense& source) const {
    type_.visit([&]<class V>() { as<V>().copy_from(source.as<V>()); });
}

void AnyDense::scale(Scalar alpha) const {
    type_.visit([&]<class V>() { as<V>().scale(narrow<V>(alpha)); });
}

void AnyDense::add(Scalar alpha, const AnyDense& x) const {
    type_.visit([&]<class V>() { as<V>().add(narrow<V>(alpha), x.as<V>()); });
}

Scalar AnyDense::dot(const AnyDense& other) const {
    return type_.visit([&]<class V>() -> Scalar { return as<V>().dot(other.as<V>()); });
}

std::vector<Scalar> AnyDense::column_dots(const AnyDense& other) const {
    return type_.visit([&]<class V>() { return widen(as<V>().column_dots(other.as<V>())); });
}

double AnyDense::norm() const {
    return type_.visit([&]<class V>() -> double { return as<V>().norm(); });
}

std::vector<Scalar> AnyDense::column_norms() const {
    return type_.visit([&]<class V>() { return widen(as<V>().column_norms()); });
}

void AnyDense::apply(Scalar alpha, const AnyDense& x, Scalar beta, const AnyDense& y) const {
    type_.visit([&]<class V>() { as<V>().apply(narrow<V>(alpha), x.as<V>(), narrow<V>(beta), y.as<V>()); });
}

AnyDense poisoned(const Executor& exec, ValueType type, Size size, Arrangement arrangement) {
    return {exec, type, Block(size, {nan, nan}), arrangement};
}

Dense<double> dense(const Executor& exec, const Block& block) {
    return AnyDense(exec, real_double, block).as<double>();
}

Block read(const Dense<double>& dense) { return AnyDense(dense).read(); }

}  // namespace hornbeam::test
