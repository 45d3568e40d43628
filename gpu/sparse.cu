#include "core/matrix/sparse/graphs.hpp"
#include "core/matrix/sparse/spgemm_kernels_impl.hpp"
#include "gpu/block_product.cuh"
#include "gpu/graph_product.cuh"

namespace hornbeam::detail::HB_GPU {
namespace {

class DeviceGraph final : public PortableGraph<Grid> {
public:
    using PortableGraph::PortableGraph;

    void count_product(const GraphProduct& product, Index* lengths) const override {
        ProductSearch(on().device(), product).run({lengths});
    }

    void fill_product(const GraphProduct& product, const OwnedGraph& result) const override {
        ProductSearch(on().device(), product).run({nullptr, result.starts, result.own_targets.data()});
    }

    [[nodiscard]] OwnedGraph multiply(const GraphProduct& product) const override {
        return ProductSearch(on().device(), product).pattern();
    }

    [[nodiscard]] TransposedGraph transpose(Graph graph) const override {
        Device& device = on().device();
        TransposedGraph result{allocate_graph(device, {graph.columns, graph.rows}, graph.entries),
                               {device, graph.entries}};
        Position* starts = result.graph.own_starts.data();
        Node* targets = result.graph.own_targets.data();
        const Position* order = result.order.data();
        // The targets first hold the sorted columns.
        sort_positions(device, graph.targets, graph.entries, graph.columns, targets, result.order.data());
        on().for_each(Index{graph.columns} + 1, [=] __device__(Index column) {
            starts[column] = static_cast<Position>(
                first_where(graph.entries, [&](Index k) { return targets[k] >= column; }));
        });
        const Buffer<Node> buffer(device, graph.entries);
        Node* row_of = buffer.data();
        on().for_each_row_of(graph.pattern(), [=] __device__(LaneTeam team, Index row) {
            team.for_each(graph.length(row),
                          [&](Index k) { row_of[graph.begin(row) + k] = static_cast<Node>(row); });
        });
        on().for_each(graph.entries, [=] __device__(Index k) { targets[k] = row_of[order[k]]; });
        return result;
    }
};

template <class T>
class DeviceSpgemm final : public PortableSpgemm<Grid, T> {
public:
    using PortableSpgemm<Grid, T>::PortableSpgemm;

    void multiply(const Spgemm<T>& product) const override {
        multiply_blocks_on(this->on().device(), product);
    }
};

}  // namespace

void Device::sort(const Index* keys, Index size, Index bound, Index* order) {
    const Buffer<Index> sorted(*this, size);
    sort_positions(*this, keys, size, bound, sorted.data(), order);
}

void install_sparse(KernelTable& table, Device& device) {
    table.add<DeviceGraph>(Grid(device));
    KernelTable::for_each_type([&]<class T>() { table.add<DeviceSpgemm<T>>(Grid(device)); });
}

}  // namespace hornbeam::detail::HB_GPU
