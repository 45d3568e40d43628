#pragma once

// The library's handles with their value type chosen at run time, so that a test is compiled once and not
// four times. A member does what the library's member of that name does.

#include <array>
#include <hornbeam/dense.hpp>
#include <memory>
#include <optional>

#include "test/support/value_type.hpp"

namespace hornbeam::test {

/// How a test lays its vectors out in memory.
enum class Arrangement { column_major, row_major, framed_columns, framed_rows };

inline constexpr std::array arrangements{Arrangement::column_major, Arrangement::row_major,
                                         Arrangement::framed_columns, Arrangement::framed_rows};

class AnyDense {
public:
    /// Owns a copy of `block`. A framed one lies inside a larger block, off any alignment.
    AnyDense(const Executor& exec, ValueType type, const Block& block,
             Arrangement arrangement = Arrangement::column_major);

    template <Value V>
    AnyDense(const Dense<V>& dense) : type_(type_of<V>), dense_(std::make_shared<Dense<V>>(dense)) {}

    template <Value V>
    [[nodiscard]] const Dense<V>& as() const {
        check_type(type_of<V>);
        return *static_cast<const Dense<V>*>(dense_.get());
    }

    /// Throws std::logic_error if something has written to the frame.
    [[nodiscard]] Block read() const;
    void write(const Block& block) const;

    [[nodiscard]] ValueType type() const { return type_; }
    [[nodiscard]] Executor executor() const;
    [[nodiscard]] Strides strides() const;
    [[nodiscard]] AnyDense clone(const Executor& exec, ValueType type) const;

    void fill(Scalar value) const;
    void copy_from(const AnyDense& source) const;
    void scale(Scalar alpha) const;
    void add(Scalar alpha, const AnyDense& x) const;
    [[nodiscard]] Scalar dot(const AnyDense& other) const;
    [[nodiscard]] std::vector<Scalar> column_dots(const AnyDense& other) const;
    [[nodiscard]] double norm() const;
    [[nodiscard]] std::vector<Scalar> column_norms() const;
    void apply(Scalar alpha, const AnyDense& x, Scalar beta, const AnyDense& y) const;

private:
    void check_type(ValueType wanted) const;

    ValueType type_;
    std::shared_ptr<const void> dense_;
    std::shared_ptr<const AnyDense> frame_;
};

/// An output that shows whether it was read, or left unwritten.
AnyDense poisoned(const Executor& exec, ValueType type, Size size,
                  Arrangement arrangement = Arrangement::column_major);

/// Short forms for tests in double.
Dense<double> dense(const Executor& exec, const Block& block);
Block read(const Dense<double>& dense);

}  // namespace hornbeam::test
