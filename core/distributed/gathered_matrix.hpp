#pragma once

#include "core/distributed/distributed_matrix.hpp"
#include "core/distributed/rank_group.hpp"

namespace hornbeam::detail {

/// A square distributed matrix, of which each owner holds the rows of its whole group. The members' rows
/// follow each other in the order of their ranks. All calls are collective.
template <class T>
class GatheredMatrix {
public:
    /// Whether the operator is such a matrix, and no group has too many rows or entries for one rank.
    [[nodiscard]] static bool can_gather(const RankGroup& group, const OperatorPointer<T>& source);

    /// Unless it `checks_values`, has_changed() is always false.
    GatheredMatrix(RankGroup& group, const OperatorPointer<T>& source, bool checks_values);

    /// Null except on an owner.
    [[nodiscard]] const OperatorPointer<T>& whole() const { return whole_; }
    [[nodiscard]] const std::vector<Index>& row_starts() const { return row_starts_; }
    /// Of this rank's values.
    [[nodiscard]] const Array<Public<T>>& own_values() const { return source_->local()->values(); }

    [[nodiscard]] bool has_changed() const;
    void fetch_values();

private:
    [[nodiscard]] std::uint64_t fingerprint() const;
    [[nodiscard]] OwnedGraph gather_pattern(std::span<const Node> ghost_columns, Index columns) const;
    [[nodiscard]] RowNames gather_names() const;

    RankGroup& group_;
    std::shared_ptr<DistributedCsr<T>> source_;
    bool checks_values_;
    std::uint64_t fingerprint_ = 0;
    std::vector<Index> row_starts_;
    std::vector<Index> entry_starts_;
    T* whole_values_ = nullptr;
    OperatorPointer<T> whole_;
};

}  // namespace hornbeam::detail
