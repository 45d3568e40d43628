#include "test/support/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace hornbeam::test {
namespace {

using Columns = std::vector<Index>;

/// A matrix whose row `i` stores the columns that `list(i, columns)` appends.
Matrix pattern(Size size, const std::function<void(Index, Columns&)>& list) {
    Matrix matrix{.columns = size.columns};
    Columns columns;
    for (Index row = 0; row < size.rows; ++row) {
        columns.clear();
        list(row, columns);
        std::sort(columns.begin(), columns.end());
        columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
        for (const Index column : columns) matrix.add(column);
        matrix.end_row();
    }
    return matrix;
}

Random random_for_pair(Index i, Index j) {
    return Random(static_cast<std::uint64_t>(std::min(i, j) * 1'000'003 + std::max(i, j)));
}

Scalar coupling(Index row, Index column, bool complex, Symmetry symmetry) {
    Random random = random_for_pair(row, column);
    const Scalar upper = random.small(complex);
    if (row < column || symmetry == Symmetry::symmetric) return upper;
    return symmetry == Symmetry::hermitian ? std::conj(upper) : random.small(complex);
}

Matrix with_values(Matrix matrix, bool complex, Symmetry symmetry = Symmetry::general) {
    for (Index row = 0; row < matrix.rows(); ++row) {
        Scalar* centre = nullptr;
        double weight = 1;
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            if (matrix.col_idxs[k] == row) {
                centre = &matrix.values[k];
            } else {
                matrix.values[k] = coupling(row, matrix.col_idxs[k], complex, symmetry);
                weight += std::abs(matrix.values[k].real()) + std::abs(matrix.values[k].imag());
            }
        }
        if (centre != nullptr) *centre = {weight, complex && symmetry != Symmetry::hermitian ? 1.0 : 0.0};
    }
    return matrix;
}

Matrix hermitian_on(Matrix matrix, bool complex) {
    return with_values(std::move(matrix), complex, Symmetry::hermitian);
}

/// Lists the nodes that lie one step from `node` in at most `directions` of the three directions.
void add_neighbours(Index node, Index nodes, int directions, Columns& columns) {
    const Index side = static_cast<Index>(std::cbrt(static_cast<double>(nodes))) + 1;
    const Index x = node % side;
    const Index y = node / side % side;
    for (Index dz = -1; dz <= 1; ++dz) {
        for (Index dy = y > 0 ? -1 : 0; dy <= (y + 1 < side ? 1 : 0); ++dy) {
            for (Index dx = x > 0 ? -1 : 0; dx <= (x + 1 < side ? 1 : 0); ++dx) {
                const Index other = node + dx + side * (dy + side * dz);
                if (dx * dx + dy * dy + dz * dz <= directions && other >= 0 && other < nodes)
                    columns.push_back(other);
            }
        }
    }
}

Matrix grid_pattern(Index n, int directions) {
    return pattern({n, n}, [&](Index row, Columns& columns) { add_neighbours(row, n, directions, columns); });
}

/// A grid to whose rows `extend` adds more.
Matrix extended_grid(Index n, const std::function<void(Index, Columns&)>& extend) {
    return pattern({n, n}, [&](Index row, Columns& columns) {
        add_neighbours(row, n, 1, columns);
        extend(row, columns);
    });
}

Matrix block_grid(Index n) {
    Columns nodes;
    return pattern({n, n}, [&](Index row, Columns& columns) {
        nodes.clear();
        add_neighbours(row / 3, (n + 2) / 3, 1, nodes);
        for (const Index node : nodes) {
            for (Index column = 3 * node; column < std::min(3 * node + 3, n); ++column)
                columns.push_back(column);
        }
    });
}

/// Rows of unequal length, numbered so that they lie on no set of diagonals.
Matrix shuffled_mesh(Index n) {
    constexpr Index window = 200;
    Random random(5);
    Columns node_of(n);
    std::iota(node_of.begin(), node_of.end(), 0);
    for (Index i = 0; i < n; ++i) std::swap(node_of[i], node_of[i - random.below(i % window + 1)]);
    Columns number_of(n);
    for (Index i = 0; i < n; ++i) number_of[node_of[i]] = i;
    return pattern({n, n}, [&](Index row, Columns& columns) {
        add_neighbours(node_of[row], n, 2, columns);
        for (Index& column : columns) column = number_of[column];
        std::erase_if(columns, [&](Index j) { return j != row && random_for_pair(row, j).below(5) < 2; });
    });
}

/// Rows of about `length(row)` random columns. A square matrix gets its diagonal too.
Matrix scattered(Size size, const std::function<Index(Index)>& length) {
    Random random(7);
    return pattern(size, [&](Index row, Columns& columns) {
        if (size.rows == size.columns) columns.push_back(row);
        for (Index k = length(row); k > 0; --k) columns.push_back(random.below(size.columns));
    });
}

Matrix power_law(Index n) {
    Random random(11);
    return scattered({n, n}, [&](Index) { return std::min<Index>(n / (1 + random.below(n)), 20'000); });
}

Matrix grid_with_dense_rows(Index n) {
    const Columns dense{n / 3, n - 1};
    return extended_grid(n, [&](Index row, Columns& columns) {
        for (const Index hub : dense) {
            if (row % 8 == 0) columns.push_back(hub);
            for (Index column = 0; row == hub && column < n; column += 8) columns.push_back(column);
        }
    });
}

/// Adds up to `most` random columns to every `period`-th row of a pattern.
Matrix with_odd_rows(const Matrix& regular, Index period, Index most) {
    Random random(13);
    return pattern(regular.size(), [&](Index row, Columns& columns) {
        columns.assign(regular.col_idxs.begin() + regular.row_ptrs[row],
                       regular.col_idxs.begin() + regular.row_ptrs[row + 1]);
        for (Index k = row % period == 5 ? random.below(most) : -1; k >= 0; --k)
            columns.push_back(random.below(regular.columns));
    });
}

Matrix random_columns(Index n) {
    return scattered({n, n}, [](Index) { return 6; });
}

/// A symmetric grid with a few symmetric pairs of entries far from its diagonals.
Matrix grid_with_links(Index n) {
    return extended_grid(n, [&](Index row, Columns& columns) {
        if (std::min(row, n - 1 - row) % 1013 == 3) columns.push_back(n - 1 - row);
    });
}

Matrix band(Size size, const Columns& offsets, bool wraps = false) {
    return pattern(size, [&](Index row, Columns& columns) {
        for (const Index offset : offsets) {
            const Index column = wraps ? (row + offset + size.columns) % size.columns : row + offset;
            if (column >= 0 && column < size.columns) columns.push_back(column);
        }
    });
}

using Entries = std::vector<std::pair<Index, Scalar>>;

Matrix edit_rows(const Matrix& matrix, const std::function<void(Index, Entries&)>& edit) {
    Matrix result{.columns = matrix.columns};
    Entries entries;
    for (Index row = 0; row < matrix.rows(); ++row) {
        entries.clear();
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            entries.emplace_back(matrix.col_idxs[k], matrix.values[k]);
        }
        edit(row, entries);
        for (const auto& [column, value] : entries) result.add(column, value);
        result.end_row();
    }
    return result;
}

Matrix with_empty_rows(const Matrix& matrix) {
    const Index n = matrix.rows();
    return edit_rows(matrix, [&](Index row, Entries& entries) {
        if (row % 7 == 0 || (row > n / 2 && row < n * 3 / 4) || row == n - 1) entries.clear();
    });
}

/// Splits one entry of every `period`-th row in two.
Matrix with_duplicates(const Matrix& matrix, Index period) {
    return edit_rows(matrix, [&](Index row, Entries& entries) {
        if (row % period != 0) return;
        auto& split = entries[row / period % std::ssize(entries)];
        split.second -= 9;
        entries.emplace_back(Index{split.first}, 9);
    });
}

Matrix with_diagonal_first(const Matrix& matrix) {
    return edit_rows(matrix, [](Index row, Entries& entries) {
        for (auto& entry : entries) {
            if (entry.first == row) std::swap(entry, entries.front());
        }
    });
}

Matrix with_shuffled_rows(const Matrix& matrix) {
    Random random(17);
    return edit_rows(matrix, [&](Index, Entries& entries) {
        for (Index k = 1; k < std::ssize(entries); ++k) std::swap(entries[k], entries[random.below(k + 1)]);
    });
}

/// Symmetric as numbers, but not as bits.
Matrix with_signed_zeros(const Matrix& matrix) {
    return edit_rows(matrix, [](Index row, Entries& entries) {
        for (auto& [column, value] : entries) {
            if (column != row && (row + column) % 3 == 0) value = column < row ? -0.0 : 0.0;
        }
    });
}

}  // namespace

Block random_block(Size size, bool complex, std::uint64_t seed) {
    Random random(seed);
    Block block(size);
    for (Scalar& entry : block.entries) entry = random.small(complex);
    return block;
}

Matrix from_rows(const std::vector<std::vector<Scalar>>& rows) {
    Matrix matrix{.columns = std::ssize(rows.at(0))};
    for (const auto& row : rows) {
        for (Index column = 0; column < matrix.columns; ++column) {
            if (row.at(column) != 0.0) matrix.add(column, row[column]);
        }
        matrix.end_row();
    }
    return matrix;
}

Matrix tridiagonal(Index rows, double centre) {
    return edit_rows(band({rows, rows}, {-1, 0, 1}), [&](Index row, Entries& entries) {
        for (auto& [column, value] : entries) value = column == row ? centre : -1;
    });
}

Matrix grid(Index rows, bool complex, Symmetry symmetry) {
    return with_values(grid_pattern(rows, 1), complex, symmetry);
}

std::vector<Family> families() {
    using enum Family::Kind;
    using enum Symmetry;
    // clang-format off
    return {
        {"hermitian_grid", definite, [](Index n, bool c) { return grid(n, c); }, true},
        {"symmetric_grid", dominant, [](Index n, bool c) { return grid(n, c, symmetric); }},
        {"general_grid", dominant, [](Index n, bool c) { return grid(n, c, general); }, true},
        {"grid_of_27_points", definite, [](Index n, bool c) { return hermitian_on(grid_pattern(n, 3), c); }},
        {"hermitian_blocks", definite, [](Index n, bool c) { return hermitian_on(block_grid(n), c); }},
        {"general_blocks", dominant, [](Index n, bool c) { return with_values(block_grid(n), c); }, true},
        {"ring", definite, [](Index n, bool c) { return hermitian_on(band({n, n}, {-1, 0, 1}, true), c); }},
        {"upper_band", dominant, [](Index n, bool c) { return with_values(band({n, n}, {0, 1, 37}), c); }},
        {"diagonal", definite, [](Index n, bool c) { return hermitian_on(band({n, n}, {0}), c); }},
        {"shuffled_mesh", definite, [](Index n, bool c) { return hermitian_on(shuffled_mesh(n), c); }, true},
        {"random_columns", dominant, [](Index n, bool c) { return with_values(random_columns(n), c); }, true},
        {"power_law", dominant, [](Index n, bool c) { return with_values(power_law(n), c); }, true},
        {"dense_rows", definite,
         [](Index n, bool c) { return hermitian_on(grid_with_dense_rows(n), c); }, true},
        {"far_links", definite, [](Index n, bool c) { return hermitian_on(grid_with_links(n), c); }},
        {"grid_with_odd_rows", dominant,
         [](Index n, bool c) { return with_values(with_odd_rows(grid_pattern(n, 1), 997, 40), c); }},
        {"blocks_with_long_rows", dominant,
         [](Index n, bool c) { return with_values(with_odd_rows(block_grid(n), 997, 500), c); }},
        {"blocks_with_many_patterns", dominant,
         [](Index n, bool c) { return with_values(with_odd_rows(block_grid(n), 11, 1), c); }},
        {"mesh_with_long_rows", dominant,
         [](Index n, bool c) { return with_values(with_odd_rows(shuffled_mesh(n), 4999, 300), c); }},
        {"random_with_long_rows", dominant,
         [](Index n, bool c) { return with_values(with_odd_rows(random_columns(n), 997, 500), c); }},
        {"many_duplicates", definite, [](Index n, bool c) { return with_duplicates(grid(n, c), 1); }},
        {"few_duplicates", definite, [](Index n, bool c) { return with_duplicates(grid(n, c), 499); }},
        {"mesh_with_duplicates", definite,
         [](Index n, bool c) { return with_duplicates(hermitian_on(shuffled_mesh(n), c), 3); }},
        {"diagonal_first", definite, [](Index n, bool c) { return with_diagonal_first(grid(n, c)); }},
        {"unsorted_rows", definite, [](Index n, bool c) { return with_shuffled_rows(grid(n, c)); }},
        {"signed_zeros", definite, [](Index n, bool c) { return with_signed_zeros(grid(n, c)); }},
        {"empty_rows", unsolvable, [](Index n, bool c) { return with_empty_rows(grid(n, c)); }},
        {"empty_random_rows", unsolvable,
         [](Index n, bool c) { return with_shuffled_rows(with_empty_rows(with_values(random_columns(n), c))); }},
        {"empty_skewed_rows", unsolvable,
         [](Index n, bool c) { return with_empty_rows(with_values(power_law(n), c)); }},
        {"no_entries", unsolvable, [](Index n, bool) { return band({n, n}, {}); }},
        {"few_long_rows", unsolvable,
         [](Index n, bool c) { return with_values(scattered({5, n}, [&](Index) { return n / 5 + 1; }), c); },
         true},
        {"tall", unsolvable,
         [](Index n, bool c) { return with_values(scattered({n, n / 9 + 2}, [](Index) { return 3; }), c); }},
        {"wide", unsolvable,
         [](Index n, bool c) { return with_values(scattered({n, 3 * n}, [](Index) { return 5; }), c); }},
        {"tall_band", unsolvable,
         [](Index n, bool c) { return hermitian_on(band({n + 19, n}, {-9, -1, 0, 1, 9}), c); }},
        {"wide_band", unsolvable,
         [](Index n, bool c) { return hermitian_on(band({n, n + 5}, {-9, -1, 0, 1, 9}), c); }},
    };
    // clang-format on
}

std::vector<Family> solvable_families() {
    std::vector<Family> all = families();
    std::erase_if(all, [](const Family& family) { return family.kind == Family::Kind::unsolvable; });
    return all;
}

std::vector<Family> typical(std::vector<Family> some) {
    std::erase_if(some, [](const Family& family) { return !family.is_typical; });
    return some;
}

}  // namespace hornbeam::test
