#pragma once

// Plain host arithmetic that shares no code with the library, and against which the library is judged.

#include <complex>
#include <hornbeam/types.hpp>
#include <initializer_list>
#include <limits>
#include <vector>

namespace hornbeam::test {

/// Holds any of the library's value types exactly.
using Scalar = std::complex<double>;

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Vectors, one after the other.
struct Block {
    Size size;
    std::vector<Scalar> entries;

    Block() = default;
    explicit Block(Size shape, Scalar value = 0);
    /// One column.
    Block(std::initializer_list<Scalar> column);

    Scalar& operator()(Index row, Index column = 0) { return entries[column * size.rows + row]; }
    const Scalar& operator()(Index row, Index column = 0) const { return entries[column * size.rows + row]; }

    [[nodiscard]] Block column(Index column) const;
    void set_column(Index column, const Block& values);
};

/// Compressed rows, in any order and with any duplicates.
struct Matrix {
    Index columns = 0;
    std::vector<Index> row_ptrs{0};
    std::vector<Index> col_idxs{};
    std::vector<Scalar> values{};

    [[nodiscard]] Index rows() const { return static_cast<Index>(row_ptrs.size()) - 1; }
    [[nodiscard]] Size size() const { return {rows(), columns}; }

    /// Appends to the row that is being built.
    void add(Index column, Scalar value = 1);
    void end_row();

    /// The first stored entry at this place. Throws std::out_of_range if there is none.
    Scalar& entry(Index row, Index column);
};

Block operator+(Block left, const Block& right);
Block operator-(const Block& left, const Block& right);
Block operator*(Scalar factor, Block block);
Block operator*(const Matrix& matrix, const Block& x);
Block operator*(const Block& left, const Block& right);
Matrix operator*(Scalar factor, Matrix matrix);

/// Both sort the rows, and keep duplicates apart and in order.
Matrix transpose(const Matrix& matrix);
Matrix adjoint(const Matrix& matrix);

Block diagonal(const Matrix& matrix);
Block divide_rows(Block block, const Block& divisors);
/// The modulus of the largest stored entry in each row.
Block row_maxima(const Matrix& matrix);

/// Over all entries. dot conjugates `left`, and norm neither overflows nor underflows.
Scalar dot(const Block& left, const Block& right);
double norm(const Block& block);
bool is_finite(Scalar value);
bool is_finite(const Block& block);

/// ‖b − Ax‖, summed in extended precision.
double residual_norm(const Matrix& matrix, const Block& b, const Block& x);
/// ‖|b| + |A||x|‖, which times epsilon is about the rounding error of a computed residual.
double residual_scale(const Matrix& matrix, const Block& b, const Block& x);

}  // namespace hornbeam::test
