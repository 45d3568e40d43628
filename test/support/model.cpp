#include "test/support/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace hornbeam::test {
namespace {

using Wide = std::complex<long double>;

void require(bool shapes_agree) {
    if (!shapes_agree) throw std::logic_error("the test combines shapes that do not agree");
}

long double square(Wide value) { return value.real() * value.real() + value.imag() * value.imag(); }

double modulus_bound(Scalar value) { return std::abs(value.real()) + std::abs(value.imag()); }

}  // namespace

Block::Block(Size shape, Scalar value) : size(shape), entries(shape.rows * shape.columns, value) {}

Block::Block(std::initializer_list<Scalar> column) : size(column.size(), 1), entries(column) {}

Block Block::column(Index column) const {
    Block result(Size{size.rows, 1});
    std::copy_n(entries.begin() + column * size.rows, size.rows, result.entries.begin());
    return result;
}

void Block::set_column(Index column, const Block& values) {
    require(values.size == Size{size.rows, 1});
    std::copy_n(values.entries.begin(), size.rows, entries.begin() + column * size.rows);
}

void Matrix::add(Index column, Scalar value) {
    col_idxs.push_back(column);
    values.push_back(value);
}

void Matrix::end_row() { row_ptrs.push_back(static_cast<Index>(col_idxs.size())); }

Scalar& Matrix::entry(Index row, Index column) {
    for (Index k = row_ptrs.at(row); k < row_ptrs.at(row + 1); ++k) {
        if (col_idxs[k] == column) return values[k];
    }
    throw std::out_of_range("the test names an entry that is not stored");
}

Block operator+(Block left, const Block& right) {
    require(left.size == right.size);
    for (std::size_t k = 0; k < left.entries.size(); ++k) left.entries[k] += right.entries[k];
    return left;
}

Block operator-(const Block& left, const Block& right) { return -1.0 * right + left; }

Block operator*(Scalar factor, Block block) {
    for (Scalar& entry : block.entries) entry *= factor;
    return block;
}

Block operator*(const Matrix& matrix, const Block& x) {
    require(matrix.columns == x.size.rows);
    Block y(Size{matrix.rows(), x.size.columns});
    for (Index column = 0; column < x.size.columns; ++column) {
        for (Index row = 0; row < matrix.rows(); ++row) {
            Scalar sum = 0;
            for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
                sum += matrix.values[k] * x(matrix.col_idxs[k], column);
            }
            y(row, column) = sum;
        }
    }
    return y;
}

Block operator*(const Block& left, const Block& right) {
    require(left.size.columns == right.size.rows);
    Block product(Size{left.size.rows, right.size.columns});
    for (Index j = 0; j < right.size.columns; ++j) {
        for (Index k = 0; k < right.size.rows; ++k) {
            for (Index i = 0; i < left.size.rows; ++i) product(i, j) += left(i, k) * right(k, j);
        }
    }
    return product;
}

Matrix operator*(Scalar factor, Matrix matrix) {
    for (Scalar& value : matrix.values) value *= factor;
    return matrix;
}

Matrix transpose(const Matrix& matrix) {
    Matrix result = matrix;
    result.columns = matrix.rows();
    result.row_ptrs.assign(matrix.columns + 1, 0);
    for (const Index column : matrix.col_idxs) ++result.row_ptrs[column + 1];
    std::partial_sum(result.row_ptrs.begin(), result.row_ptrs.end(), result.row_ptrs.begin());
    std::vector<Index> next = result.row_ptrs;
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            const Index place = next[matrix.col_idxs[k]]++;
            result.col_idxs[place] = row;
            result.values[place] = matrix.values[k];
        }
    }
    return result;
}

Matrix adjoint(const Matrix& matrix) {
    Matrix result = transpose(matrix);
    for (Scalar& value : result.values) value = std::conj(value);
    return result;
}

Block diagonal(const Matrix& matrix) {
    Block result(Size{std::min(matrix.rows(), matrix.columns), 1});
    for (Index row = 0; row < result.size.rows; ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            if (matrix.col_idxs[k] == row) result(row) += matrix.values[k];
        }
    }
    return result;
}

Block divide_rows(Block block, const Block& divisors) {
    require(block.size.rows == divisors.size.rows);
    for (Index column = 0; column < block.size.columns; ++column) {
        for (Index row = 0; row < block.size.rows; ++row) block(row, column) /= divisors(row);
    }
    return block;
}

Block row_maxima(const Matrix& matrix) {
    Block result(Size{matrix.rows(), 1});
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            result(row) = std::max(result(row).real(), std::abs(matrix.values[k]));
        }
    }
    return result;
}

Scalar dot(const Block& left, const Block& right) {
    require(left.size == right.size);
    Scalar sum = 0;
    for (std::size_t k = 0; k < left.entries.size(); ++k)
        sum += std::conj(left.entries[k]) * right.entries[k];
    return sum;
}

double norm(const Block& block) {
    long double squares = 0;
    for (const Scalar entry : block.entries) squares += square(entry);
    return static_cast<double>(std::sqrt(squares));
}

bool is_finite(Scalar value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

bool is_finite(const Block& block) {
    return std::all_of(block.entries.begin(), block.entries.end(), [](Scalar x) { return is_finite(x); });
}

double residual_norm(const Matrix& matrix, const Block& b, const Block& x) {
    require(b.size == Size{matrix.rows(), 1} && x.size == Size{matrix.columns, 1});
    long double squares = 0;
    for (Index row = 0; row < matrix.rows(); ++row) {
        Wide remainder = b(row);
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            remainder -= Wide(matrix.values[k]) * Wide(x(matrix.col_idxs[k]));
        }
        squares += square(remainder);
    }
    return static_cast<double>(std::sqrt(squares));
}

double residual_scale(const Matrix& matrix, const Block& b, const Block& x) {
    Block sums(b.size);
    for (Index row = 0; row < matrix.rows(); ++row) {
        sums(row) = modulus_bound(b(row));
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            sums(row) += modulus_bound(matrix.values[k]) * modulus_bound(x(matrix.col_idxs[k]));
        }
    }
    return norm(sums);
}

}  // namespace hornbeam::test
