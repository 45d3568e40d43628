#include "core/distributed/gathered_matrix.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/instantiate.hpp"
#include "core/matrix/sparse/patterns.hpp"

namespace hornbeam::detail {
namespace {

/// The columns of a group's matrix: its own rows, and then its ghosts.
struct GroupColumns {
    std::shared_ptr<const Numbering> numbering;  ///< Null except on an owner.
    Index count;
    /// The column for each ghost of this rank.
    std::vector<Node> of_ghosts;
};

/// The owners number the rows anew, since the ranks of a group need not follow each other.
GroupColumns columns_of_group(const RankGroup& group, const Numbering& own) {
    const Ownership& before = *own.ownership();
    const std::vector<int>& owner_of = group.owner_of();
    const auto rows_of = [&](int rank) { return before.first_of(rank + 1) - before.first_of(rank); };
    std::vector<int> ranks(owner_of.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::stable_sort(ranks, {}, [&](int rank) { return owner_of[rank]; });
    std::vector<Index> new_first(ranks.size());
    std::vector<Index> rows_of_owners;
    Index next = 0;
    Index group_rows = 0;
    const int owner = owner_of[group.all().rank()];
    for (const int rank : ranks) {
        new_first[rank] = std::exchange(next, next + rows_of(rank));
        if (owner_of[rank] == rank) rows_of_owners.push_back(0);
        rows_of_owners.back() += rows_of(rank);
        if (owner_of[rank] == owner) group_rows += rows_of(rank);
    }

    const auto is_inside = [&](Index row) {
        return row >= new_first[owner] && row < new_first[owner] + group_rows;
    };
    std::vector<Index> ghosts = own.ghosts();
    std::vector<Index> outside;
    for (Index& ghost : ghosts) {
        const int rank = before.owner_of(ghost);
        ghost += new_first[rank] - before.first_of(rank);
        if (!is_inside(ghost)) outside.push_back(ghost);
    }
    group.all().check();
    const ListsByRank lists = group.members().deliver({{0, std::exchange(outside, {})}});
    for (const auto& [member, list] : lists) outside.insert(outside.end(), list.begin(), list.end());
    std::ranges::sort(outside);
    outside.erase(std::ranges::unique(outside).begin(), outside.end());
    group.share(outside);

    GroupColumns columns{{}, group_rows + std::ssize(outside), {}};
    for (const Index ghost : ghosts) {
        columns.of_ghosts.push_back(static_cast<Node>(
            is_inside(ghost) ? ghost - new_first[owner]
                             : group_rows + (std::ranges::lower_bound(outside, ghost) - outside.begin())));
    }
    if (group.is_owner()) {
        columns.numbering = std::make_shared<Numbering>(
            std::make_shared<Ownership>(group.owners(), rows_of_owners), std::move(outside));
    }
    return columns;
}

}  // namespace

template <class T>
bool GatheredMatrix<T>::can_gather(const RankGroup& group, const OperatorPointer<T>& source) {
    const auto* matrix = dynamic_cast<const DistributedCsr<T>*>(source.get());
    if (group.all().any(matrix == nullptr || source->partitions().rows != source->partitions().columns))
        return false;
    const Index columns = group.starts_of(matrix->local()->size().columns).back();
    const Index entries = group.starts_of(matrix->local()->values().size()).back();
    return !group.all().any(!std::in_range<Node>(columns) || !std::in_range<Position>(entries));
}

template <class T>
GatheredMatrix<T>::GatheredMatrix(RankGroup& group, const OperatorPointer<T>& source, bool checks_values)
    : group_(group),
      source_(std::static_pointer_cast<DistributedCsr<T>>(source)),
      checks_values_(checks_values) {
    group.all().check();
    row_starts_ = group.starts_of(source_->size().rows);
    entry_starts_ = group.starts_of(own_values().size());
    const GroupColumns columns = columns_of_group(group, *source_->distribution().columns);
    OwnedGraph pattern = gather_pattern(columns.of_ghosts, columns.count);
    RowNames names = gather_names();
    if (group.is_owner()) {
        const Executor exec = Access::executor(group.all().backend());
        const auto values = uninitialized_array<Public<T>>(exec, pattern.entries);
        whole_values_ = native(values.mutable_data());
        whole_ = std::make_shared<DistributedCsr<T>>(
            std::make_shared<CsrMatrix<T>>(structure_of(exec, std::move(pattern)), values),
            Distribution{columns.numbering->ownership(), columns.numbering}, std::move(names));
    }
    fetch_values();
}

/// Each member renumbers its indices on their way.
template <class T>
OwnedGraph GatheredMatrix<T>::gather_pattern(std::span<const Node> ghost_columns, Index columns) const {
    const Graph own = graph_of(*source_->local());
    Backend& home = source_->backend();
    const int member = group_.members().rank();
    OwnedGraph whole;
    if (group_.is_owner()) {
        whole = allocate_graph(group_.all().backend(), {row_starts_.back(), columns}, entry_starts_.back());
        whole.own_starts.upload(std::array{static_cast<Position>(whole.entries)}, whole.rows);
    }
    const auto renumbered = [&]<class Item>(const Item* items, auto renumber) {
        return [=, &home](void* to, Index first, Index bytes) {
            const std::span chunk(static_cast<Item*>(to), bytes / sizeof(Item));
            home.download(to, items + first / Index{sizeof(Item)}, bytes);
            std::ranges::transform(chunk, chunk.begin(), renumber);
        };
    };
    const auto first_entry = static_cast<Position>(entry_starts_[member]);
    const auto first_row = static_cast<Node>(row_starts_[member]);
    group_.gather(row_starts_, sizeof(Position),
                  renumbered(own.starts, [=](Position start) { return start + first_entry; }),
                  whole.own_starts.data());
    group_.gather(entry_starts_, sizeof(Node),
                  renumbered(own.targets,
                             [=](Node column) {
                                 return column < own.rows ? column + first_row
                                                          : ghost_columns[column - own.rows];
                             }),
                  whole.own_targets.data());
    return whole;
}

/// Errors name the caller's rows. Those mostly come in runs, so only the start of each is kept.
template <class T>
RowNames GatheredMatrix<T>::gather_names() const {
    const RowNames& own = source_->names();
    std::vector<Index> rows_and_names;
    for (Index row = 0, expected = -1; row < source_->size().rows; ++row, ++expected) {
        const Index name = own.number(row);
        if (std::exchange(expected, name) != name)
            rows_and_names.insert(rows_and_names.end(), {row_starts_[group_.members().rank()] + row, name});
    }
    group_.all().check();
    const auto runs = std::make_shared<std::vector<std::pair<Index, Index>>>();
    for (const auto& [member, list] : group_.members().deliver({{0, std::move(rows_and_names)}})) {
        for (std::size_t k = 0; k < list.size(); k += 2) runs->emplace_back(list[k], list[k + 1]);
    }
    return {[runs](Index row) {
                const auto [first, name] =
                    *std::prev(std::ranges::upper_bound(*runs, row, {}, &std::pair<Index, Index>::first));
                return name + row - first;
            },
            own.base};
}

template <class T>
std::uint64_t GatheredMatrix<T>::fingerprint() const {
    return source_->dense().fingerprint(native(own_values().data()), own_values().size());
}

template <class T>
bool GatheredMatrix<T>::has_changed() const {
    return checks_values_ && group_.all().any(fingerprint() != fingerprint_);
}

template <class T>
void GatheredMatrix<T>::fetch_values() {
    fingerprint_ = 0;
    group_.gather(entry_starts_, sizeof(T), source_->backend(), own_values().data(), whole_values_);
    if (checks_values_) fingerprint_ = fingerprint();
}

HB_INSTANTIATE_NATIVE(GatheredMatrix);

}  // namespace hornbeam::detail
