#pragma once

#include "core/system/ordering/elimination_tree.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

inline bool reduces_fill(Ordering ordering) {
    return ordering == Ordering::amd || ordering == Ordering::nested_dissection;
}

/// Which method Ordering::nested_dissection tries first on a large graph.
enum class FirstOrder {
    by_shape,        ///< Minimum degree for a network, and dissection for a mesh.
    minimum_degree,  ///< For a graph that is known not to be a mesh.
    dissection,      ///< It runs on all threads, and gives a shallow tree.
};

/// For an ordering that reduces_fill(). Dense rows come last.
EliminationTree fill_reducing_tree(Backend& host, const WeightedGraph& graph, Ordering ordering,
                                   FirstOrder first = FirstOrder::by_shape);

}  // namespace hornbeam::detail
