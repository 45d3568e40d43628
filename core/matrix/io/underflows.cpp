#include "core/matrix/io/underflows.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hornbeam::detail::io {

// A Csr with a single column or a single row is treated as a vector too.
Underflows::Underflows(const MatrixMarketFile& file, Target target)
    : file_(file),
      counts_rows_(target == Target::csr && file.header.size.columns > 1),
      counts_columns_(!counts_rows_ || file.header.size.rows > 1) {}

void Underflows::note(FilePosition position, Index block, Index entry) {
    const std::pair here{block, entry};
    const auto suspect = [&](Index key) {
        auto& first = suspects_.try_emplace(key, Suspect{here}).first->second.block_and_entry;
        first = std::min(first, here);
    };
    const auto suspect_both = [&](Index row, Index column) {
        if (counts_rows_) suspect(~row);
        if (counts_columns_) suspect(column);
    };
    const std::lock_guard lock(mutex_);
    suspect_both(position.row, position.column);
    if (file_.header.symmetry != Symmetry::general) suspect_both(position.column, position.row);
}

std::uint64_t Underflows::fingerprint() const {
    std::uint64_t sum = 0;
    for (const auto& [key, suspect] : suspects_) sum += mix(key, 1);
    return sum;
}

void Underflows::mark_normal(FilePosition position) {
    for (const Index key : {~position.row, position.column}) {
        if (const auto found = suspects_.find(key); found != suspects_.end())
            found->second.has_normal_value = true;
    }
}

void Underflows::check(const Body& body, const Ranks& ranks, std::string_view precision) const {
    std::vector<Index> keys;
    keys.reserve(suspects_.size());
    for (const auto& [key, suspect] : suspects_) keys.push_back(key);
    std::ranges::sort(keys);
    std::vector<double> ranks_with_normal_value(keys.size());
    std::ranges::transform(keys, ranks_with_normal_value.begin(),
                           [&](Index key) { return suspects_.at(key).has_normal_value; });
    ranks.add_up(ranks_with_normal_value);

    std::optional<std::pair<Index, Index>> first;
    for (std::size_t k = 0; k < keys.size(); ++k) {
        if (ranks_with_normal_value[k] > 0) continue;
        const auto [block, entry] = suspects_.at(keys[k]).block_and_entry;
        const std::pair line_and_key{body.line_of(block, entry), keys[k]};
        first = std::min(first.value_or(line_and_key), line_and_key);
    }
    if (!first) return;
    const auto [line, key] = *first;
    file_.refuse(line, fmt::format("the value is too small for {}, and so is all of {} {}", precision,
                                   key < 0 ? "row" : "column", (key < 0 ? ~key : key) + 1));
}

}  // namespace hornbeam::detail::io
