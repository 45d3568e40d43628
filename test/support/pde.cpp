#include "test/support/pde.hpp"

#include <cmath>
#include <map>

namespace hornbeam::test {
namespace {

using SparseRows = std::vector<std::map<Index, double>>;

Matrix compressed(const SparseRows& rows) {
    Matrix matrix{.columns = std::ssize(rows)};
    for (const auto& row : rows) {
        for (const auto& [column, value] : row) matrix.add(column, value);
        matrix.end_row();
    }
    return matrix;
}

/// How far apart the numbers of neighbours along `axis` are. One past the last axis, it is the count of
/// nodes.
Index stride(const Sides& sides, Index axis) {
    return axis == 0 ? 1 : sides[axis - 1] * stride(sides, axis - 1);
}

Index place(const Sides& sides, Index node, Index axis) { return node / stride(sides, axis) % sides[axis]; }

/// Unequal, so that a mix-up of axes shows.
double spacing(Index axis) { return 1 + 0.125 * static_cast<double>(axis); }

bool is_upper(Index corner, Index axis) { return (corner >> axis & 1) != 0; }

/// The integral over an element of one corner's shape function, differentiated along `along`, times
/// another's, differentiated along `across`. It is a product of integrals over the edges.
double gradient_product(Index axes, Index corner, Index along, Index other, Index across) {
    double product = 1;
    for (Index axis = 0; axis < axes; ++axis) {
        const double h = spacing(axis);
        const bool same_end = is_upper(corner, axis) == is_upper(other, axis);
        if (axis == along && axis == across) {
            product *= (same_end ? 1 : -1) / h;
        } else if (axis == along || axis == across) {
            product *= is_upper(axis == along ? corner : other, axis) ? 0.5 : -0.5;
        } else {
            product *= h / (same_end ? 3 : 6);
        }
    }
    return product;
}

/// With Lamé's constants 1.5 and 1, and so a Poisson ratio of 0.3.
double element_stiffness(Index axes, Index corner, Index along, Index other, Index across) {
    double sum = 1.5 * gradient_product(axes, corner, along, other, across) +
                 gradient_product(axes, corner, across, other, along);
    for (Index axis = 0; along == across && axis < axes; ++axis) {
        sum += gradient_product(axes, corner, axis, other, axis);
    }
    return sum;
}

void add_element(const Sides& sides, Index first_node, SparseRows& rows) {
    const Index axes = std::ssize(sides);
    const auto unknown = [&](Index local) {
        Index node = first_node;
        for (Index axis = 0; axis < axes; ++axis)
            node += is_upper(local / axes, axis) ? stride(sides, axis) : 0;
        return node * axes + local % axes;
    };
    for (Index i = 0; i < axes << axes; ++i) {
        for (Index j = 0; j < axes << axes; ++j) {
            rows[unknown(i)][unknown(j)] += element_stiffness(axes, i / axes, i % axes, j / axes, j % axes);
        }
    }
}

}  // namespace

Matrix diffusion(const Sides& sides, const Conductance& conductance, Boundary boundary) {
    SparseRows rows(stride(sides, std::ssize(sides)));
    for (Index node = 0; node < std::ssize(rows); ++node) {
        for (Index axis = 0; axis < std::ssize(sides); ++axis) {
            const double weight = conductance(node, axis);
            const bool is_last = place(sides, node, axis) + 1 == sides[axis];
            if (boundary == Boundary::dirichlet && (is_last || place(sides, node, axis) == 0))
                rows[node][node] += weight;
            if (is_last) continue;
            const Index next = node + stride(sides, axis);
            rows[node][node] += weight;
            rows[next][next] += weight;
            rows[node][next] = rows[next][node] = -weight;
        }
    }
    return compressed(rows);
}

Matrix laplacian(const Sides& sides, Boundary boundary) {
    return diffusion(
        sides, [](Index, Index) { return 1.0; }, boundary);
}

Matrix circulation(Index side, double speed) {
    const Sides sides{side, side};
    return edited(laplacian(sides), [&](Index row, Index column, Scalar value) {
        const auto offset = [&](Index axis) {
            return static_cast<double>(2 * place(sides, row, axis) + 1 - side) / static_cast<double>(side);
        };
        for (const Index axis : {0, 1}) {
            const double flow = speed * (axis == 0 ? -offset(1) : offset(0));
            if (column == row) value += std::abs(flow);
            if (column == row - (flow > 0 ? 1 : -1) * stride(sides, axis)) value -= std::abs(flow);
        }
        return value;
    });
}

Body elastic_body(const Sides& sides, Boundary boundary) {
    const Index axes = std::ssize(sides);
    const Index nodes = stride(sides, axes);
    SparseRows rows(nodes * axes);
    Block coordinates(Size{nodes, axes});
    for (Index node = 0; node < nodes; ++node) {
        bool starts_element = true;
        for (Index axis = 0; axis < axes; ++axis) {
            coordinates(node, axis) = spacing(axis) * static_cast<double>(place(sides, node, axis));
            starts_element = starts_element && place(sides, node, axis) + 1 < sides[axis];
            if (boundary == Boundary::dirichlet && place(sides, node, 0) == 0) {
                rows[node * axes + axis][node * axes + axis] += 2;
            }
        }
        if (starts_element) add_element(sides, node, rows);
    }
    return {compressed(rows), coordinates};
}

Matrix edited(Matrix matrix, const std::function<Scalar(Index, Index, Scalar)>& edit) {
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = matrix.row_ptrs[row]; k < matrix.row_ptrs[row + 1]; ++k) {
            matrix.values[k] = edit(row, matrix.col_idxs[k], matrix.values[k]);
        }
    }
    return matrix;
}

Matrix shifted(const Matrix& matrix, Scalar shift) {
    return edited(
        matrix, [&](Index row, Index column, Scalar value) { return row == column ? value + shift : value; });
}

Matrix side_by_side(Matrix first, const Matrix& second) {
    for (Index row = 0; row < second.rows(); ++row) {
        for (Index k = second.row_ptrs[row]; k < second.row_ptrs[row + 1]; ++k) {
            first.add(first.columns + second.col_idxs[k], second.values[k]);
        }
        first.end_row();
    }
    first.columns += second.columns;
    return first;
}

}  // namespace hornbeam::test
