#include "test/support/dense_models.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "test/support/matrices.hpp"
#include "test/support/pde.hpp"

namespace hornbeam::test {
namespace {

using ComplexRows = std::vector<std::map<Index, Scalar>>;

Matrix from_complex_rows(const ComplexRows& rows) {
    Matrix matrix{std::ssize(rows)};
    for (const auto& row : rows) {
        for (const auto& [column, value] : row) matrix.add(column, value);
        matrix.end_row();
    }
    return matrix;
}

}  // namespace

Block identity(Index rows) { return masked(Block({rows, rows}, 1), std::equal_to{}); }

Block whole(const Matrix& matrix) { return matrix * identity(matrix.columns); }

Block masked(Block block, const std::function<bool(Index, Index)>& keeps) {
    for (Index j = 0; j < block.size.columns; ++j) {
        for (Index i = 0; i < block.size.rows; ++i) block(i, j) = keeps(i, j) ? block(i, j) : 0;
    }
    return block;
}

Block inverse_of(Block block) {
    const Index n = block.size.rows;
    Block inverse = identity(n);
    for (Index k = 0; k < n; ++k) {
        Index best = k;
        for (Index i = k; i < n; ++i) best = std::abs(block(i, k)) > std::abs(block(best, k)) ? i : best;
        const Scalar pivot = block(best, k);
        for (Block* side : {&block, &inverse}) {
            for (Index j = 0; j < n; ++j) std::swap((*side)(k, j), (*side)(best, j) /= pivot);
        }
        for (Index i = 0; i < n; ++i) {
            const Scalar factor = i == k ? 0 : block(i, k);
            for (Index j = 0; j < n; ++j) {
                block(i, j) -= factor * block(k, j);
                inverse(i, j) -= factor * inverse(k, j);
            }
        }
    }
    return inverse;
}

IncompleteModel incomplete_lu(const Matrix& matrix, Index level) {
    const Index n = matrix.rows();
    Block a = whole(matrix);
    std::vector<std::vector<Index>> levels(n, std::vector<Index>(n, level + 1));
    for (Index i = 0; i < n; ++i) {
        levels[i][i] = 0;
        for (Index k = matrix.row_ptrs[i]; k < matrix.row_ptrs[i + 1]; ++k) levels[i][matrix.col_idxs[k]] = 0;
    }
    const auto each_update = [&](const std::function<void(Index, Index, Index)>& update) {
        for (Index k = 0; k < n; ++k) {
            for (Index i = k + 1; i < n; ++i) {
                for (Index j = k + 1; j < n; ++j) update(i, k, j);
            }
        }
    };
    each_update([&](Index i, Index k, Index j) {
        levels[i][j] = std::min(levels[i][j], levels[i][k] + levels[k][j] + 1);
    });
    each_update([&](Index i, Index k, Index j) {
        if (levels[i][j] <= level) a(i, j) -= a(i, k) * a(k, j) / a(k, k);
    });
    Index nonzeros = 0;
    for (const auto& row : levels)
        nonzeros += std::ranges::count_if(row, [&](Index own) { return own <= level; });
    return {masked(a, std::greater_equal{}) * inverse_of(masked(a, std::equal_to{})) *
                masked(a, std::less_equal{}),
            nonzeros};
}

Block relaxation_matrix(const Matrix& matrix, double omega, bool symmetric,
                        const std::function<Index(Index)>& rank) {
    const Block a = whole(matrix);
    const Block d = masked(a, std::equal_to{});
    const Block lower = d + omega * masked(a, [&](Index i, Index j) { return rank(i) > rank(j); });
    const Block upper = d + omega * masked(a, [&](Index i, Index j) { return rank(i) < rank(j); });
    return symmetric ? 1 / (omega * (2 - omega)) * (lower * inverse_of(d) * upper) : 1 / omega * lower;
}

Matrix scattered(Index rows, bool complex, bool hermitian, std::uint64_t seed) {
    Random random(seed);
    ComplexRows entries(rows);
    for (Index k = 0; k < 3 * rows; ++k) {
        const Index row = random.below(rows);
        const Index column = random.below(rows);
        entries[row][column] = random.small(complex);
        if (hermitian) entries[column][row] = std::conj(entries[row][column]);
    }
    for (Index row = 0; row < rows; ++row) {
        double sum = 1;
        for (const auto& entry : entries[row]) sum += std::ceil(std::abs(entry.second));
        entries[row][row] = sum;
    }
    return from_complex_rows(entries);
}

std::vector<Index> random_order(Index count, std::uint64_t seed) {
    Random random(seed);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (Index i = 1; i < count; ++i) std::swap(order[i], order[random.below(i + 1)]);
    return order;
}

Matrix permuted(const Matrix& matrix, const std::vector<Index>& rows, const std::vector<Index>& columns) {
    std::vector<Index> place(columns.size());
    for (Index j = 0; j < std::ssize(columns); ++j) place[columns[j]] = j;
    Matrix result{matrix.columns};
    for (const Index row : rows) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k)
            result.add(place[matrix.col_idxs[k]], matrix.values[k]);
        result.end_row();
    }
    return result;
}

Matrix badly_scaled(const Matrix& matrix, int spread, bool symmetrically) {
    const auto exponent = [=](Index seed) {
        return static_cast<int>(Random(seed).below(2 * spread + 1)) - spread;
    };
    return edited(matrix, [&](Index row, Index column, Scalar value) {
        return value *
               std::ldexp(1, exponent(row) + exponent(symmetrically ? column : column + matrix.rows()));
    });
}

Matrix stokes(Index side) {
    const Index cells = side * side;
    const Matrix viscous = laplacian({side, side});
    ComplexRows entries(3 * cells);
    for (const Index axis : {0, 1}) {
        for (Index cell = 0; cell < cells; ++cell) {
            // A velocity lies on the face after its cell.
            const Index face = axis * cells + cell;
            for (Index k = viscous.row_ptrs[cell]; k < viscous.row_ptrs[cell + 1]; ++k)
                entries[face][axis * cells + viscous.col_idxs[k]] = viscous.values[k];
            const auto couple = [&](Index pressure, double sign) {
                entries[face][2 * cells + pressure] = entries[2 * cells + pressure][face] = sign;
            };
            couple(cell, 1);
            if ((axis == 0 ? cell % side : cell / side) + 1 < side) couple(cell + (axis == 0 ? 1 : side), -1);
        }
    }
    return from_complex_rows(entries);
}

}  // namespace hornbeam::test
