#include "core/amg/scaled_level.hpp"

#include <fmt/core.h>

#include "core/amg/small_problems.hpp"
#include "core/instantiate.hpp"

namespace hornbeam::detail {
namespace {

template <class Element>
std::vector<Element> on_host(Backend& backend, const Element* elements, Index count) {
    std::vector<Element> copy(count);
    if (count > 0) backend.download(copy.data(), elements, count * Index{sizeof(Element)});
    return copy;
}

}  // namespace

template <class T>
OwnedScaling<T> scale_finest(Backend& backend, CsrData<T> matrix, bool l1) {
    const Index rows = matrix.pattern.size.rows;
    OwnedScaling<T> scaling(backend, rows);
    const Index row = backend.kernels<T>().cycle->find_scaling(matrix, l1, scaling.view());
    if (row == rows) return scaling;
    backend.kernels<T>().csr->diagonal(matrix, scaling.left.data());
    const T diagonal = scaling.left.read(row);
    const int base = matrix.pattern.row_ptrs.base;
    if (is_finite(diagonal) && !is_finite(T{1} / diagonal)) {
        throw SetupFailed(fmt::format(
            "multigrid divides by the diagonal, which is {} in row {} (counted from {}); choose another preconditioner",
            diagonal == T{0} ? "zero or missing" : "too small to invert", row + base, base));
    }
    throw SetupFailed(fmt::format("row {} (counted from {}) has an entry, or a sum of entries, that is not finite", row + base, base));
}

template <class T>
Buffer<Wide<T>> invert_level(Backend& backend, const ScaledLevel<T>& level) {
    const Index rows = level.whole.pattern.size.rows;
    const auto starts = on_host(backend, level.blocks.graph.starts, Index{level.blocks.graph.rows} + 1);
    const auto targets = on_host(backend, level.blocks.graph.targets, level.blocks.graph.entries);
    const auto values = on_host(backend, level.blocks.values, level.blocks.count());
    const auto left = on_host(backend, level.scaling.left, rows);
    const auto right = on_host(backend, level.scaling.right, rows);
    const auto mass = level.mass.to_vector();
    Blocks<const T> a = level.blocks;
    a.graph.starts = starts.data();
    a.values = values.data();

    const auto widen = [](T value) { return from_parts<Wide<T>>(real(value), imag(value)); };
    std::vector<Wide<T>> dense(rows * rows, Wide<T>{0});
    double noise = 0;
    for (Index row = 0; row < rows; ++row) {
        const Index node = row / a.height;
        const T* line = a.line(node, static_cast<int>(row % a.height));
        for (Index k = 0; k < Index{a.graph.length(node)} * a.width; ++k) {
            const Index column = Index{targets[starts[node] + k / a.width]} * a.width + k % a.width;
            dense[row * rows + column] = widen(left[row]) * double{right[column]} * widen(line[k]);
        }
        noise += 4 * epsilon<T> * (mass.empty() ? 1.0 : double{mass[row]} * right[row] * right[row]);
    }
    invert_with_pins<Wide<T>>(dense, rows, std::min(noise, 1e-3));
    return {backend, dense};
}

#define HB_SCALED_LEVEL(V)                                                                \
    template OwnedScaling<Native<V>> scale_finest(Backend&, CsrData<Native<V>>, bool); \
    template Buffer<Wide<Native<V>>> invert_level(Backend&, const ScaledLevel<Native<V>>&)
HB_FOR_EACH_VALUE(HB_SCALED_LEVEL);

}  // namespace hornbeam::detail
