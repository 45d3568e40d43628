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
OwnedScaling<T> scale_finest(Backend& backend, Blocks<const T> matrix, bool l1, int base) {
    const Index rows = matrix.graph.rows;
    OwnedScaling<T> scaling(backend, rows);
    const Index row = backend.kernels<T>().cycle->find_scaling(matrix, l1, scaling.view());
    if (row == rows) return scaling;
    backend.kernels<T>().csr->diagonal({matrix.graph.pattern(), matrix.values}, scaling.left.data());
    const T diagonal = scaling.left.read(row);

    if (is_finite(diagonal) && !is_finite(T{1} / diagonal)) {
        throw SetupFailed(
            fmt::format("multigrid divides by the diagonal, which is {} in row {} (counted from {}); choose "
                        "another preconditioner",
                        diagonal == T{0} ? "zero or missing" : "too small to invert", row + base, base));
    }
    throw SetupFailed(fmt::format(
        "row {} (counted from {}) has an entry, or a sum of entries, that is not finite", row + base, base));
}

template <class T>
Buffer<Wide<T>> invert_level(Backend& backend, const ScaledLevel<T>& level) {
    const Graph& graph = level.whole.graph;
    const Index rows = graph.rows;
    const auto starts = on_host(backend, graph.starts, rows + 1);
    const auto targets = on_host(backend, graph.targets, graph.entries);
    const auto values = on_host(backend, level.whole.values, graph.entries);
    auto left = on_host(backend, level.scaling.left, rows);
    const Scaling<T> scaling{left.data(), nullptr};
    const auto mass = level.mass.to_vector();

    std::vector<Wide<T>> dense(rows * rows, Wide<T>{0});
    double noise = 0;
    for (Index row = 0; row < rows; ++row) {
        for (Position k = starts[row]; k < starts[row + 1]; ++k)
            dense[row * rows + targets[k]] =
                widened(left[row]) * double{scaling.right(targets[k])} * widened(values[k]);
        noise += 4 * epsilon<T> * (mass.empty() ? 1.0 : double{mass[row]} * squared(widened(left[row])));
    }
    invert_with_pins<Wide<T>>(dense, rows, std::min(noise, 1e-3));
    return {backend, dense};
}

#define HB_SCALED_LEVEL(V)                                                                       \
    template OwnedScaling<Native<V>> scale_finest(Backend&, Blocks<const Native<V>>, bool, int); \
    template Buffer<Wide<Native<V>>> invert_level(Backend&, const ScaledLevel<Native<V>>&)
HB_FOR_EACH_VALUE(HB_SCALED_LEVEL);

}  // namespace hornbeam::detail
