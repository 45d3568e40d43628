#pragma once

// Operators with their value type chosen at run time, as AnyDense is for vectors.

#include <functional>
#include <hornbeam/solver.hpp>
#include <memory>

#include "test/support/any_dense.hpp"

namespace hornbeam::test {

class AnyOperator {
public:
    template <class Handle>
        requires std::derived_from<Handle, LinOp<typename Handle::value_type>>
    AnyOperator(const Handle& handle)
        : type_(type_of<typename Handle::value_type>),
          handle_(std::shared_ptr<LinOp<typename Handle::value_type>>(std::make_shared<Handle>(handle))) {}

    /// `Handle` is LinOp<V>, or the class that this was made from.
    template <class Handle>
    [[nodiscard]] const Handle& as() const {
        check_type(type_of<typename Handle::value_type>);
        return *static_cast<const Handle*>(
            static_cast<const LinOp<typename Handle::value_type>*>(handle_.get()));
    }

    [[nodiscard]] ValueType type() const { return type_; }
    [[nodiscard]] Executor executor() const;
    [[nodiscard]] Size size() const;

    void apply(Scalar alpha, const AnyDense& x, Scalar beta, const AnyDense& y) const;
    [[nodiscard]] Block diagonal() const;

    /// Both send `x` to the executor, apply into a poisoned output, and bring that back.
    [[nodiscard]] Block times(const Block& x, Arrangement arrangement = Arrangement::column_major) const;
    [[nodiscard]] Block adjoint_times(const Block& x,
                                      Arrangement arrangement = Arrangement::column_major) const;

    [[nodiscard]] Preconditioner as_preconditioner() const;

private:
    void check_type(ValueType wanted) const;

    ValueType type_;
    std::shared_ptr<const void> handle_;
};

struct IndexFormat {
    IndexType pointers = IndexType::int32;
    IndexType columns = IndexType::int32;
    int base = 0;

    [[nodiscard]] std::string name() const;

    friend bool operator==(const IndexFormat&, const IndexFormat&) = default;
};

/// Every pair of index types, with either base.
std::vector<IndexFormat> index_formats();

class AnyCsr : public AnyOperator {
public:
    /// Owns a copy of `matrix`, which need not be valid.
    AnyCsr(const Executor& exec, ValueType type, const Matrix& matrix, IndexFormat format = {});
    template <Value V>
    AnyCsr(const Csr<V>& matrix) : AnyOperator(matrix) {}

    /// With indices from zero.
    [[nodiscard]] Matrix read() const;
    [[nodiscard]] IndexFormat format() const;
    /// Overwrites the values in place, and tells nobody.
    void write_values(const Matrix& matrix) const;

    [[nodiscard]] AnyCsr clone(const Executor& exec, ValueType type) const;
    [[nodiscard]] AnyCsr transpose() const;
    [[nodiscard]] AnyCsr adjoint() const;
};

class AnyPacked : public AnyOperator {
public:
    AnyPacked(const Executor& exec, const AnyCsr& matrix, Packing packing = Packing::automatic);

    [[nodiscard]] Layout layout() const;
    [[nodiscard]] Index bytes() const;
    void refresh() const;
};

struct Solution {
    SolveResult result;
    Block x;
};

class AnySolver : public AnyOperator {
public:
    AnySolver(const Executor& exec, const AnyOperator& matrix, const SolverOptions& options);

    SolveResult solve(const AnyDense& b, const AnyDense& x, const Stop& stop = {}) const;
    /// With the vectors on the solver's executor.
    [[nodiscard]] Solution solve_from(const Block& guess, const Block& b, const Stop& stop = {}) const;
    [[nodiscard]] Solution solve(const Block& b, const Stop& stop = {}) const;

    void refresh() const;
    void rebuild() const;
    void set_matrix(const AnyOperator& matrix) const;
    void add_logger(const Logger& logger) const;
};

AnyOperator any_preconditioner(const Executor& exec, const AnyOperator& matrix,
                               const Preconditioner& options);

/// A callback operator on `where` that computes `function` of its input, and has the parts that are given.
AnyOperator callback(const Executor& where, ValueType type, Size size,
                     const std::function<Block(const Block&)>& function,
                     const std::optional<Block>& diagonal = {},
                     const std::function<Block(const Block&)>& adjoint = {});
/// `matrix` without its storage showing.
AnyOperator matrix_free(const Executor& where, ValueType type, const Matrix& matrix);

/// The short form for tests in double.
Csr<double> csr(const Executor& exec, const Matrix& matrix);

}  // namespace hornbeam::test
