#pragma once

#include <optional>

#include "core/batch/batch_pattern.hpp"

namespace hornbeam::detail {

/// The order and the pattern of LU factors, which come from the matrix's pattern alone.
class EliminationPlan {
public:
    /// In the order of minimum degree. Unset if that takes more than so many multiply-adds.
    static std::optional<EliminationPlan> complete(const BatchPattern& pattern, Backend& host,
                                                   Index most_multiply_adds);
    /// In the caller's order, and without fill.
    static EliminationPlan incomplete(const BatchPattern& pattern);

    [[nodiscard]] Index multiply_adds() const { return multiply_adds_; }
    [[nodiscard]] int factor_slots() const { return head_slots() + tail_ * tail_pitch(); }

    /// Writes the programs.
    [[nodiscard]] EliminationView upload(const BatchPattern& pattern, Backend& backend,
                                         UploadedArrays& arrays) const;

private:
    [[nodiscard]] int head() const { return factors_.rows() - tail_; }
    [[nodiscard]] int head_slots() const { return static_cast<int>(factors_.entries()); }
    /// It is odd, so that the workers of a GPU read a column from different banks.
    [[nodiscard]] int tail_pitch() const { return tail_ | 1; }
    /// −1 if the factors have no such entry.
    [[nodiscard]] int slot_of(int row, int column) const;
    void split_off_tail();

    std::vector<int> row_places_;
    std::vector<int> column_places_;
    /// L + U, in the order of elimination, without the dense tail. An entry's position is its slot.
    HostGraph factors_;
    int tail_ = 0;
    Index multiply_adds_ = 0;
};

}  // namespace hornbeam::detail
