#pragma once

#include "core/matrix/csr/for_each_row_of.hpp"
#include "core/runtime/row_launcher.hpp"
#include "core/system/ordering/twin_kernels.hpp"

namespace hornbeam::detail {

template <class On>
class PortableTwins final : public TwinKernels {
    using Team = typename On::RowTeam;

public:
    explicit PortableTwins(On on) : on_(on) {}

    void find_twins(Graph graph, Node* leaders) const override {
        const Buffer<std::uint32_t> buffer(on_.backend(), graph.rows);
        std::uint32_t* hashes = buffer.data();
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Node* columns = graph.targets + graph.begin(row);
            const auto hash =
                team.template fold<std::uint32_t>(graph.length(row), [&](std::uint32_t& sum, Index k) {
                    const std::uint32_t product = static_cast<std::uint32_t>(columns[k]) * 0x9e3779b1U;
                    sum += product ^ (product >> 15U);
                });
            if (team.leads()) hashes[row] = hash;
        });
        // If two hashes are equal by chance, the later rows merely stay on their own.
        for_each_row_of(on_, graph.pattern(), [=] HB_KERNEL(Team team, Index row) {
            const Node* columns = graph.targets + graph.begin(row);
            const int length = graph.length(row);
            const std::uint32_t hash = hashes[row];
            // A hub is not worth the search.
            constexpr int longest_twin = 4096;
            const Node* first = length > longest_twin ? graph.targets + graph.lower_bound(row, row) : columns;
            while (hashes[*first] != hash) ++first;
            const Node* others = graph.targets + graph.begin(*first);
            const bool same = *first != row && graph.length(*first) == length &&
                              team.template fold<int>(length, [&](int& differences, Index k) {
                                  differences |= columns[k] != others[k] ? 1 : 0;
                              }) == 0;
            if (team.leads()) leaders[row] = same ? *first : static_cast<Node>(row);
        });
    }

private:
    On on_;
};

template <class On>
void install_portable_twins(KernelTable& table, const On& on) {
    table.add<PortableTwins<On>>(on);
}

}  // namespace hornbeam::detail
